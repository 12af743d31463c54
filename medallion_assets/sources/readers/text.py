"""A text file, gzipped or not, as a stream of UTF-8."""

import codecs
import gzip
import zlib
from collections.abc import Generator, Iterator
from itertools import chain

from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.encoding import encoding_of
from medallion_assets.sources.readers.rows import Source

BLOCK_BYTES = 4 * limits.MEGABYTE
_GZIP = b"\x1f\x8b"
_SAMPLE_BYTES = 256 << 10


def byte_blocks(
    source: Source, size: int = BLOCK_BYTES, *, in_lines: bool = False
) -> Iterator[bytes]:
    with source.open() as file:
        zipped = file.read(len(_GZIP)) == _GZIP
        file.seek(0)
        stream = gzip.GzipFile(fileobj=file) if zipped else file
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
