"""A landed file, gzipped or not: as blocks of bytes, of UTF-8 or of lines, or to seek in."""

import codecs
import gzip
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryFile
from typing import BinaryIO

from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.encoding import encoding_of
from medallion_assets.sources.readers.rows import Source
from medallion_assets.storage.sniffing import is_gzip

BLOCK_BYTES = 4 * limits.MEGABYTE
_SAMPLE_BYTES = 256 << 10


def byte_blocks(
    source: Source, size: int = BLOCK_BYTES, *, in_lines: bool = False
) -> Iterator[bytes]:
    with source.open() as file:
        stream = gzip.GzipFile(fileobj=file) if is_gzip(file) else file
        total = 0
        try:
            while block := stream.read(size) + (
                stream.readline(limits.ROW_BYTES) if in_lines else b""
            ):
                total += len(block)
                limits.require_expansion(total, source.size)
                yield block
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            fault = "its gzip data is cut short or damaged"
            raise UnreadableFileError(f"{fault} ({error}).", discreet=f"{fault}.") from None


@contextmanager
def seekable(source: Source) -> Iterator[BinaryIO]:
    """The file itself, or if it is gzipped, a temporary copy that is unpacked."""
    with source.open() as file:
        if not is_gzip(file):
            yield file
            return
    with TemporaryFile() as unpacked:
        unpacked.writelines(byte_blocks(source))
        unpacked.seek(0)
        yield unpacked


def find_encoding(source: Source) -> str:
    return encoding_of(byte_blocks(source, _SAMPLE_BYTES, in_lines=True))


def utf8_blocks(source: Source, encoding: str, size: int = BLOCK_BYTES) -> Generator[bytes]:
    """Strictly decoded, with no byte-order mark. A block ends on a whole character."""
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    position = 0
    for block in chain(byte_blocks(source, size), [b""]):
        try:
            begun = decoder.getstate()[0]
            if is_utf8 and block.isascii() and not begun:
                text = block
            elif is_utf8:  # decoded only to check it
                decoder.decode(block, final=not block)
                text = (begun + block).removesuffix(decoder.getstate()[0])
            else:
                text = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            place = position + getattr(error, "start", 0)
            raise UnreadableFileError(
                f"near byte {place:,} it is not valid {encoding}. Save all of it in one encoding, "
                "or declare its encoding=."
            ) from None
        if text:
            yield text if position else text.removeprefix(codecs.BOM_UTF8)
        position += len(block)


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same text in blocks that each end with a line end. One is added if the last has none."""
    rest = b""
    for block in blocks:
        # Only a line that began in an earlier block can be longer than a block.
        first_end = re.search(rb"[\r\n]", block)
        limits.require_row_size(len(rest) + (first_end.start() if first_end else len(block)))
        # A CR at the very end may be the first half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + memoryview(block)[:end]  # a view, so that the block is copied only once
            rest = b""
        rest += block[end:]
    if rest:
        yield rest + b"\n"
