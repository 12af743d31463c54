"""A binary file, gzipped or not, that can be read from any position."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import BinaryIO

from medallion_assets.sources.readers.rows import Source
from medallion_assets.sources.readers.text import byte_blocks


@contextmanager
def seekable(source: Source) -> Iterator[BinaryIO]:
    with source.open() as file:
        if file.read(2) != b"\x1f\x8b":
            file.seek(0)
            yield file
            return
    with TemporaryFile() as unpacked:
        unpacked.writelines(byte_blocks(source))
        unpacked.seek(0)
        yield unpacked
