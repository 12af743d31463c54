"""A first look at delimited text: its encoding, delimiter and header."""

import re
from contextlib import closing

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.header_row import (
    ROWS_EXAMINED,
    extent,
    find_header,
    heads_values,
    looks_like_value,
    usual_length,
)
from medallion_assets.sources.readers.records import EXCEL_TEXT, first_records
from medallion_assets.sources.readers.rows import Dialect, Layout, Source
from medallion_assets.sources.readers.stray_quotes import WAY_OUT, encloses_rows
from medallion_assets.sources.readers.text import find_encoding, utf8_blocks, whole_lines

# Where several fit equally well, the one that is rarest inside values wins.
_DELIMITERS = (b"\t", b";", b"|", b",")
_ONE_COLUMN = b"\x1f"
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n\x80-\xff])"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)
_HEAD_BYTES = 256 << 10
_BYTES_PER_STRAY_NUL = 20


def describe(source: Source, options: ReadOptions) -> Layout:
    encoding = options.encoding or find_encoding(source)
    count = ROWS_EXAMINED + (options.header_row or 0)
    head = _head(source, encoding, count)
    if head.count(b"\0") * _BYTES_PER_STRAY_NUL > len(head):
        raise UnreadableFileError(
            'it holds NUL bytes, so it is not text. If it is UTF-16, declare encoding="utf-16-le".'
        )
    hint = _EXCEL_HINT.match(head)
    offset = hint.end() if hint else 0
    head = head[offset:]
    delimiter = options.delimiter.encode() if options.delimiter else hint and hint[1]
    delimiter = delimiter or _find_delimiter(head, options, count)

    records = first_records(head, delimiter, count)
    rows = [[re.sub(EXCEL_TEXT, r"\1", cell) for cell in cells] for cells, _ in records]
    position = _header_position(rows, options)
    skipped = 0 if position is None else position + 1
    header, width = _columns(rows, position, options)
    limits.require_column_count(width)
    dialect = Dialect(delimiter, len(header), width, options.pad_short_rows, options.trust_quotes)
    if position is not None and encloses_rows(rows[position], dialect):
        raise UnreadableFileError(f"two quotes join its header to what look like rows. {WAY_OUT}.")
    details = {
        "encoding": encoding,
        "delimiter": delimiter.decode(),
        "width": width,
        "pads": dialect.pads,
        "trusts_quotes": dialect.trusts_quotes,
        "skipped_rows": skipped,
        "skipped_bytes": offset + (records[skipped - 1][1] if skipped else 0),
    }
    return Layout("csv", header, details)


def _head(source: Source, encoding: str, count: int) -> bytes:
    """Whole lines from the start: `count` of them where the limit on a row allows."""
    head = b""
    with closing(utf8_blocks(source, encoding, _HEAD_BYTES)) as blocks:
        for block in whole_lines(blocks):
            head += block
            lines = max(head.count(b"\n"), head.count(b"\r"))
            if (lines > count and len(head) >= _HEAD_BYTES // 2) or len(
                head
            ) > 2 * limits.ROW_BYTES:
                break
    return head


def _find_delimiter(head: bytes, options: ReadOptions, count: int) -> bytes:
    def fitness(delimiter: bytes) -> tuple[float, float]:
        rows = [cells for cells, _ in first_records(head, delimiter, count)]
        position = _header_position(rows, options)
        header = options.header or ([] if position is None else rows[position])
        if extent(header) < 2 or all(map(looks_like_value, header)):
            return 0, 0
        filled = [row for row in rows if extent(row)]
        below = [row for row in rows[0 if position is None else position + 1 :] if extent(row)]
        width = max(len(header), usual_length(filled))
        whole = sum(extent(row) <= len(header) <= len(row) <= width for row in filled)
        short = sum(1 < len(row) < len(header) for row in below)
        # A one-column file may have a few values with commas, far below its header.
        is_table = (whole + short) * 2 >= len(filled) or heads_values(header, below)
        if not (is_table or options.header or header is filled[0]):
            return 0, 0
        return (whole + short) / len(filled), whole / len(filled)

    scores = {delimiter: fitness(delimiter) for delimiter in _DELIMITERS if delimiter in head}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best][0]:
        return best
    return b"," if options.header and len(options.header) > 1 else _ONE_COLUMN


def _header_position(rows: list[list[str]], options: ReadOptions) -> int | None:
    if options.header_row is None:
        return None if options.header else find_header(rows)
    if options.header_row <= len(rows):
        return options.header_row - 1
    if any(map(extent, rows)):
        raise UnreadableFileError(f"it has fewer rows than header_row={options.header_row}.")
    return None


def _columns(
    rows: list[list[str]], position: int | None, options: ReadOptions
) -> tuple[list[str], int]:
    """The header without trailing columns that are empty throughout, and the rows' full width."""
    header = list(options.header or ([] if position is None else rows[position]))
    data = [row for row in rows[0 if position is None else position + 1 :] if extent(row)]
    within = [row for row in data if extent(row) <= len(header)]
    named = max(map(extent, [header, *within]))
    # Rows that all end in a delimiter are one field wider than their header.
    padded = len(within) == len(data) or len(within) > 2
    return header[:named], max(len(header), usual_length(within) if padded else 0)
