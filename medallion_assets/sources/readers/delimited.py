"""Streams the rows of delimited text. Arrow parses; only a block with a fault is mended first."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from medallion_assets.sources.readers.records import EXCEL_TEXT, mend
from medallion_assets.sources.readers.rows import Dialect, Layout, Rows, Source, without_empty_rows
from medallion_assets.sources.readers.stray_quotes import any_encloses_rows
from medallion_assets.sources.readers.text import utf8_blocks, whole_lines

_QUOTE = ord('"')


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    if not layout.header:
        return
    details = layout.details
    dialect = Dialect(
        details["delimiter"].encode(),
        len(layout.header),
        details["width"],
        details["pads"],
        details["trusts_quotes"],
    )
    number = details["skipped_rows"] + 1
    for table, faults in _tables(source, layout, dialect):
        numbers = np.arange(number, number + table.num_rows)
        number += table.num_rows
        values = table.combine_chunks().to_batches()[0].columns[: dialect.named]
        yield without_empty_rows(Rows(pa.array(numbers), values), layout.header)
        if faults:
            yield Rows(
                pa.array(numbers[list(faults)]),
                values=[],
                faults=pa.array(f"Row {numbers[at]} {fault}" for at, (_, fault) in faults.items()),
                raw_text=pa.array(text for text, _ in faults.values()),
            )


def _tables(
    source: Source, layout: Layout, dialect: Dialect
) -> Iterator[tuple[pa.Table, dict[int, tuple[str, str]]]]:
    """One row for each record, empty and faulty ones included, so that rows can be numbered."""
    unfinished, skip = b"", layout.details["skipped_bytes"]
    blocks = whole_lines(utf8_blocks(source, layout.details["encoding"]))
    for block in chain(blocks, [b""]):  # the empty block settles a record that is left unfinished
        text, skip = unfinished + block[skip:], max(skip - len(block), 0)
        if not text:
            continue
        table, faults, unfinished = _parse_if_well_formed(text, dialect), {}, b""
        if table is None:
            mended = mend(text, dialect, final=not block)
            unfinished, faults = mended.rest, mended.faults
            table = _parse(mended.text, dialect) if mended.text else None
        if table is not None:
            yield _without_text_formulas(table) if b"=" in text else table, faults


def _without_text_formulas(table: pa.Table) -> pa.Table:
    columns = [
        pc.replace_substring_regex(column, EXCEL_TEXT, r"\1")
        if pc.any(pc.starts_with(column, '="')).as_py()
        else column
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names)


def _parse_if_well_formed(text: bytes, dialect: Dialect) -> pa.Table | None:
    has_quotes = b'"' in text
    if has_quotes and not _quotes_enclose_fields(text, dialect.delimiter):
        return None
    try:
        table = _parse(text, dialect)
    except pa.ArrowInvalid:
        return None
    if has_quotes and any_encloses_rows(table, dialect):
        return None
    unnamed = table.columns[dialect.named :]
    return None if any(pc.any(pc.not_equal(each, "")).as_py() for each in unnamed) else table


def _quotes_enclose_fields(text: bytes, delimiter: bytes) -> bool:
    """Arrow accepts a stray quote, and would drop it or swallow the following rows."""
    data = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    borders = np.zeros(256, bool)
    borders[list(delimiter + b'"\r\n')] = True
    # The data ends with a line end, which also serves as the byte before the first.
    return bool(
        len(quotes) % 2 == 0
        and borders[data[quotes[::2] - 1]].all()
        and borders[data[quotes[1::2] + 1]].all()
    )


def _parse(text: bytes, dialect: Dialect) -> pa.Table:
    names = [str(position) for position in range(dialect.width)]
    return arrow_csv.read_csv(
        pa.BufferReader(pa.py_buffer(text)),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
        arrow_csv.ParseOptions(delimiter=dialect.delimiter.decode(), ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
