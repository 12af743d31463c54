"""What the first bytes of a file say about how it is stored."""

import codecs
from typing import BinaryIO


def is_gzip(file: BinaryIO) -> bool:
    """Takes a file at its first byte, and leaves it there."""
    head = file.read(2)
    file.seek(0)
    return head == b"\x1f\x8b"


def unicode_encoding(head: bytes) -> str:
    """UTF-16 if a byte-order mark says so, and otherwise UTF-8."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def decode_unicode(content: bytes, errors: str = "strict") -> str:
    """UTF-8 or UTF-16 as text, without its byte-order mark."""
    return content.decode(unicode_encoding(content), errors).removeprefix("\ufeff")
