"""Chooses the reader for a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import delimited, dialect
from medallion_assets.sources.readers.rows import Layout, Rows, Source
from medallion_assets.sources.readers.text import byte_blocks
from medallion_assets.sources.readers.totals import without_totals

# Imported on first use, since every executor loads this module.
_READERS = {
    "json": "json_rows",
    "jsonl": "json_rows",
    "parquet": "parquet",
    "xlsx": "workbook",
    "xls": "workbook",
}
_MAY_HAVE_TOTALS = ("csv", "xlsx", "xls")
_MAGIC = {
    rb"PAR[1E][\x00-\x08\x15-\x1f]": "parquet",
    rb"PK\x03\x04": "xlsx",
    rb"\xd0\xcf\x11\xe0": "xls",
}
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\]\s*\Z')
_HTML_START = re.compile(rb"(?is)\s*(<\?xml.*?>\s*|<!--.*?-->\s*)?<(!doctype\s+html|html)[\s>]")
_HEAD_BYTES = 4096


def describe(source: Source, options: ReadOptions) -> Layout:
    with _refusing_as("data"):
        format = options.format or _recognize(source, options)
    with _refusing_as(format):
        if format in _READERS:
            layout: Layout = _reader(format).describe(source, replace(options, format=format))
        else:
            delimiter = options.delimiter or ("\t" if format == "tsv" else None)
            layout = dialect.describe(source, replace(options, delimiter=delimiter))
    return replace(layout, details=layout.details | {"keeps_totals": options.keep_totals})


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    reader = _reader(layout.format) if layout.format in _READERS else delimited
    with _refusing_as(layout.format):
        if layout.format in _MAY_HAVE_TOTALS and not layout.details["keeps_totals"]:
            yield from without_totals(partial(reader.read, source, layout), layout)
        else:
            yield from reader.read(source, layout)


def _reader(format: str) -> ModuleType:
    return import_module(f"{__package__}.{_READERS[format]}")


def _recognize(source: Source, options: ReadOptions) -> str:
    """Content outranks the name: many an export called .xls is text."""
    head = next(byte_blocks(source, _HEAD_BYTES), b"")
    for magic, format in _MAGIC.items():
        if re.match(magic, head):
            return format
    suffix = source.path.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix in ("jsonl", "ndjson"):
        return "jsonl"
    if suffix in ("json", "parquet") or (suffix == "xlsx" and not head):
        return suffix
    # Without byte-order marks and NULs, the start of UTF-16 looks like ASCII.
    text = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    if suffix in ("xls", "xlsx") and text.lstrip().startswith(b"<"):
        raise UnreadableFileError("it is HTML or XML under a workbook's name. Save it as xlsx.")
    if _HTML_START.match(text):
        raise UnreadableFileError("it is a web page, such as a server's error. Fetch it again.")
    return "json" if _JSON_START.match(text) and not options.delimiter else "csv"


@contextmanager
def _refusing_as(format: str) -> Iterator[None]:
    """Libraries raise almost anything for a damaged file, and only that file may fail."""
    try:
        yield
    except (UnreadableFileError, ImportError):
        raise
    except Exception as error:
        # A fault of the disk or the store is not the file's.
        if isinstance(error, ConnectionError) or (isinstance(error, OSError) and error.errno):
            raise
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        lack = f"it cannot be read as {format}"
        raise UnreadableFileError(f"{lack} ({cause}).", discreet=f"{lack}.") from None
