"""What every file format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.errors import UnreadableFileError

_BLANKS = " \t\x1a"


@dataclass(frozen=True)
class Source:
    """A landed file. Each call of `open` starts at its first byte."""

    path: str
    size: int
    open: Callable[[], BinaryIO]


@dataclass(frozen=True)
class Layout:
    """What a first look at a file found. `details` are its reader's own, and fit in JSON.

    `numeric` lists the positions of columns that the format itself stores as numbers, whose point
    is therefore a decimal point whatever formats are inferred for text. `mixed` lists those of them
    that may also hold text such as `1.200`. In a workbook a number may be a date, and `date_system`
    is the year from which it then counts: 1900 or 1904.
    """

    format: str
    header: list[str]
    details: dict[str, Any] = field(default_factory=dict)
    numeric: list[int] = field(default_factory=list)
    date_system: int | None = None
    mixed: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Dialect:
    """Rows of text have `width` fields, of which those after the first `named` are empty."""

    delimiter: bytes
    named: int
    width: int
    pads: bool = False
    trusts_quotes: bool = False


@dataclass(frozen=True)
class Rows:
    """Some rows of a file: one array of text for each name in the header.

    `numbers` count as a spreadsheet does, the header included. A malformed row has a `fault`, its
    whole `raw_text`, and NULL values; `values` may be left empty if all rows are malformed.
    """

    numbers: pa.Array
    values: list[pa.Array]
    faults: pa.Array | None = None
    raw_text: pa.Array | None = None

    def filter(self, kept: Any) -> "Rows":
        notes = (each and each.filter(kept) for each in (self.faults, self.raw_text))
        return Rows(self.numbers.filter(kept), [each.filter(kept) for each in self.values], *notes)


def without_empty_rows(rows: Rows, header: Sequence[str]) -> Rows:
    """Drops rows with no value, and the repeated headers of exports that were joined together."""
    if not header:
        return rows
    positions = _blank_or_headings(rows, header)
    if not len(positions):
        return rows
    cells = [_trimmed(values.take(positions)) for values in rows.values]
    empty = np.all([np.asarray(pc.equal(each, "")) for each in cells], axis=0)
    kept = np.ones(len(rows.numbers), bool)
    kept[positions[empty]] = False
    names = [_heading(name) for name in header]
    exact = [name.strip(_BLANKS) for name in header]
    # Headings that are letters or numbers may come again as values, in any order or case.
    has_words = sum(len(name) > 1 and not name.isdigit() for name in names) > 1
    worded = zip(*(each.filter(~empty).to_pylist() for each in cells), strict=True)
    for position, row in zip(positions[~empty], worded, strict=True):
        found = [_heading(cell) for cell in row]
        if found == names and (has_words or list(row) == exact):
            kept[position] = False
        elif has_words and sorted(found) == sorted(names):
            raise UnreadableFileError(
                f"row {rows.numbers[position]} repeats the header in another order. Deliver the "
                "rows from there on as a file of their own."
            )
    return rows.filter(kept)


def _blank_or_headings(rows: Rows, header: Sequence[str]) -> Any:
    """The positions of the rows in which every cell is blank or one of the headings."""
    # In a single column, the heading may just as well be a value.
    names = [name.strip(_BLANKS) for name in header if len(header) > 1]
    cased = {each for name in names for each in (name, name.lower(), name.upper(), name.title())}
    marked = {f"\ufeff{quote}{name}{quote}" for name in cased for quote in ("", '"')}
    spellings = pa.array(["", *cased, *marked])
    positions = None
    for values in rows.values:
        same = pc.is_in(
            _trimmed(values if positions is None else values.take(positions)), spellings
        )
        positions = pc.indices_nonzero(same) if positions is None else positions.filter(same)
        if not len(positions):
            break
    return [] if positions is None else positions.to_numpy()


def _trimmed(values: pa.Array) -> pa.Array:
    return pc.fill_null(pc.ascii_trim(values, _BLANKS), "")


def _heading(cell: str) -> str:
    """Each of the joined exports may have kept its byte-order mark."""
    return cell.strip(_BLANKS + '\ufeff"').casefold()
