"""Asks chardet for a file's encoding, and trusts only the answers that are safe to act on."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from medallion_assets.errors import UnreadableFileError
from medallion_assets.landing import limits

_TRUSTED = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
# chardet mistakes these for one another in short files, so they are only suggested.
_SUGGESTED = [
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
    *("iso8859-2", "cp850", "cp852", "mac-roman"),
]
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ASCII = bytes(range(128))
# In East Asian encodings, a character's second byte may be ASCII.
_IN_WORDS = bytes(range(ord("@"), 256))
_WORD = re.compile(rb"(?:[A-Za-z]|[\x80-\xff][@-~]?)++")
# What Windows-1252 would show as "Ã¶" or "â€™", or any two such characters in a row.
_UTF8 = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|\xf0\x9f[\x80-\xbf]{2}"
    rb"|(?:[\xc6-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){2}"
)
# A word with only everyday accents and signs. For a few such, chardet names any code page at all.
_EVERYDAY = re.compile(
    r"""(?ix) (?: [„“‘«£€$¥§©°±µ½¼¾×•–—…\xa0]{0,2}+ | [¿¡](?-i:(?=[A-ZÁÉÍÓÚ])) )
    (?: (?=.*[a-z]) (?: [ -~’´–—…®™°\xa0] | ñ(?=[aeiouáéíó]) | ç?õ(?=e) | (?<=a)ï
                      | [äöüßéáíóúàâêôãçåë]{1,2}+(?![à-ðò-þ])
                      | (?<=[b-df-np-z]) (?: [èìòù]\b | è(?=[b-df-hj-np-z]r?e|s\b) ) )++
      | [éèàßø] )?
    [”“’»®™°ºª²€¢…\xa0]{0,2}+ [ -~]*+ | [cdk]?m³"""
)
_RARE_IN_WESTERN = re.compile("(?i)[^ -~à-ÿßœ’\xa0]|[ðþý]|œ(?!u)|[áíé]ø|ø[áíé]")
_EVERYDAY_WORDS_SHOWN = 5
_MOST_SUGGESTIONS = 3


def encoding_of(blocks: Iterator[bytes]) -> str:
    """`blocks` are all of a file's bytes."""
    first = next(blocks, b"")
    marked = first.startswith(_MARKS)
    words = [] if marked else _words(chain([first], blocks))
    if not marked and not words:
        return "utf-8"
    import chardet  # slow to import, and most files are ASCII

    unusual = [word for word in words if not _EVERYDAY.fullmatch(_western(word))]
    # Many everyday words would drown a few telling ones.
    telling = any(map(_RARE_IN_WESTERN.search, map(_western, unusual)))
    shown = dict.fromkeys(unusual + ([] if telling else words[:_EVERYDAY_WORDS_SHOWN]))
    ranking = chardet.detect_all(
        first if marked else b" %b\n" % b" ".join(shown).lower(),  # it knows few words in capitals
        ignore_threshold=True,
        include_encodings=_TRUSTED + (_SUGGESTED if unusual else []),
        compat_names=False,
        no_match_encoding=None if unusual else "cp1252",
    )
    return _trusted([each["encoding"] for each in ranking if each["encoding"]], b" ".join(words))


def _trusted(ranking: list[str], words: bytes) -> str:
    western = _western(words)
    by_reading: dict[str, str] = {}
    for name in ranking:
        reading = words.decode(name, "replace")
        by_reading.setdefault(reading, "cp1252" if words and reading == western else name)
    likely = [*by_reading.values()][:_MOST_SUGGESTIONS]
    in_utf8 = sum(map(len, _UTF8.findall(words)))
    if in_utf8 * 2 > len(words.translate(None, _ASCII)) or (in_utf8 and likely[:1] == ["cp1252"]):
        return "utf-8"  # reading then stops at the first byte that is not
    if likely and likely[0] in _TRUSTED:
        return likely[0].removesuffix("-sig")
    names = dict.fromkeys(likely + ["cp1252"] * ("\ufffd" not in western))
    options = " or ".join(f'encoding="{name}"' for name in names)
    raise UnreadableFileError(
        "it is not UTF-8, and its code page cannot be told for sure. Save it as UTF-8, or declare "
        + (f"the one that its sender uses, likeliest first: {options}." if names else "encoding=.")
    )


def _western(text: bytes) -> str:
    return text.decode("cp1252", "replace")


def _words(blocks: Iterator[bytes]) -> list[bytes]:
    """Words that are not ASCII: those of the first such block, then those that bring news."""
    words: dict[bytes, None] = {}
    seen, rest = b"", b""
    for block in chain(blocks, [b""]):
        text = rest + block
        end = len(text.rstrip(_IN_WORDS)) if block else len(text)
        text, rest = text[:end], text[end:]
        limits.require_row_size(len(rest))
        if text.isascii():
            continue
        data = np.frombuffer(text, np.uint8)
        high = data[data > 127].tobytes()
        has_utf8 = _UTF8.search(high) and _UTF8.search(text)
        if has_utf8 or high.translate(None, seen):
            found = dict.fromkeys(_WORD.findall(text))
            known = _ASCII + seen
            words |= {w: None for w in found if w.translate(None, known) or _UTF8.search(w)}
            seen += bytes(set(high) - set(seen))
        if has_utf8:  # so it is UTF-8 throughout, or is refused
            break
    return list(words)
