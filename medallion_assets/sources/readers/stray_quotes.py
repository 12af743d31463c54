"""Tells a value with line breaks from rows that two stray quotes happen to enclose."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.sources.readers.header_row import looks_like_value
from medallion_assets.sources.readers.rows import Dialect

WAY_OUT = "Remove the stray quotes, or declare trust_quotes=True if they enclose one value"
_BREAK = re.compile("[\r\n]+")


def encloses_rows(cells: Sequence[str], dialect: Dialect) -> bool:
    """Whether most lines of a record have the fields of a row, with numbers where it has them."""
    mark = dialect.delimiter.decode()
    inside = "".join(filter(_BREAK.search, cells))
    if not inside or dialect.trusts_quotes:
        return False
    spaced = any(cell.startswith(" ") for cell in cells[1:] if not _BREAK.search(cell))
    if dialect.named > 1 and not spaced and inside.count(mark) == inside.count(f"{mark} "):
        return False  # prose has a space after each comma
    text = mark.join(cell if _BREAK.search(cell) else cell.replace(mark, "") for cell in cells)
    lines = [line.split(mark) for line in _BREAK.split(text) if line.strip()]
    numeric = [at for at, cell in enumerate(cells) if looks_like_value(cell.strip())]
    rows = []
    for line in lines:
        alike = [looks_like_value(line[at]) for at in numeric if at < len(line) and line[at]]
        if len(line) >= dialect.named:
            fits = any(alike) or not alike
        else:
            fits = 1 < len(line) < dialect.named and dialect.pads and (any(alike) or not numeric)
        if fits:
            rows.append(all(alike) and len(line) <= dialect.width)
    return len(rows) * 2 > max(len(lines), 2) and any(rows)


def any_encloses_rows(table: pa.Table, dialect: Dialect) -> bool:
    """Arrow first narrows the records to those with a line break and a delimiter in one value."""
    mark = re.escape(dialect.delimiter.decode()) if dialect.named > 1 else ""
    pattern = rf"(?s)[\r\n].*{mark}|{mark}.*[\r\n]"
    for column in filter(_has_line_break, table.columns):
        records = table.filter(pc.match_substring_regex(column, pattern))
        cells = zip(*(each.to_pylist() for each in records.columns), strict=True)
        if any(encloses_rows(each, dialect) for each in cells):
            return True
    return False


def _has_line_break(column: pa.ChunkedArray) -> bool:
    buffers = (chunk.buffers()[2] for chunk in column.chunks)
    return any(np.frombuffer(data, np.uint8).min() <= ord("\r") for data in buffers if data)
