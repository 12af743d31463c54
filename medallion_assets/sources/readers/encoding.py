"""Asks chardet for a file's encoding. Only Unicode and Windows-1252 are taken at its word."""

import re
from collections.abc import Iterable

from medallion_assets.errors import UnreadableFileError

_TRUSTED = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# In short files chardet mistakes these for one another, and Western text for them.
_SUGGESTED = [
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "iso8859-2", "cp850", "cp852", "mac-roman"),
]
_ASCII = bytes(range(128))
# These suggest no other code page, and many of them would drown a few letters that do.
_EVERYDAY = re.compile(
    r"(?i)[\0-\x7fäöüßáéíóúàâôãç€£°ºª²½®™©§µ±×\xa0‘’–—…•«»]"
    r"|õe|ê(?:[mn]|s?\b)|ñ[aeiouáéíó]|(?<=m)³\b"
    r"|(?<![a-z])[„“”]|[„“”](?![a-z])|(?<![a-z])[¼¾ø¥¢](?![a-z])"
)
_SELDOM_WESTERN = re.compile("(?i)[ñõðýþ¹¶¯„“”]")  # unless `_EVERYDAY` matches them
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")  # whatever those would be in Windows-1252
_FIELD = re.compile(rb'[^,;\t"\r\n]+')
_UTF8 = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2-\xe8\xf0][\x80-\xbf]{2}")  # as in Ã¶


def encoding_of(blocks: Iterable[bytes]) -> str:
    """`blocks` are all of a file's lines."""
    fields = _fields_beyond_ascii(blocks)
    if not fields:
        return "utf-8"
    import chardet  # slow to import, and most files are ASCII

    telling = [each for each in fields if _is_telling(each)]
    sample = b" ".join(telling or fields).lower() + b"\n"  # it knows few words in capitals
    candidates = _TRUSTED + (_SUGGESTED if telling else [])
    found = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if sample.decode(found or "cp1252", "replace") == _western(sample):
        if _UTF8.search(sample):
            return "utf-8"  # reading stops at the first byte that is not
        found = "cp1250" if _SELDOM_WESTERN.search(_unusual(sample)) else "cp1252"
    if found not in _TRUSTED:
        raise UnreadableFileError(
            "it is not UTF-8, and its code page cannot be told for sure. Save it as UTF-8, or "
            f'declare that of its sender, such as encoding="{found}" or encoding="cp1252".'
        )
    return found.removesuffix("-sig")


def _is_telling(field: bytes) -> bool:
    return bool(_unusual(field) or _OTHER_SCRIPT.search(field) or _UTF8.search(field))


def _unusual(text: bytes) -> str:
    return _EVERYDAY.sub("", _western(text))


def _western(text: bytes) -> str:
    return text.decode("cp1252", "replace")


def _fields_beyond_ascii(blocks: Iterable[bytes]) -> list[bytes]:
    """A sample for chardet, which mostly fails on a whole file.

    It holds the fields that are not ASCII, from each block that has a byte not seen before.
    """
    fields: dict[bytes, None] = {}
    seen = _ASCII
    for block in (each for each in blocks if not each.isascii()):
        beyond = block.translate(None, _ASCII)
        has_utf8 = _UTF8.search(beyond) and _UTF8.search(block)
        if has_utf8 or beyond.translate(None, seen):
            fields |= dict.fromkeys(each for each in _FIELD.findall(block) if not each.isascii())
            seen = bytes({*seen, *beyond})
        if has_utf8:
            break
    return list(fields)
