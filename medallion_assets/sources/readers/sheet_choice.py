"""Which sheet holds the table, and which of its rows the names. Both go by a sheet's first rows."""

from collections.abc import Callable
from typing import NamedTuple

from medallion_assets.declarations.names import match_key, suggestion
from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers.cells import Book
from medallion_assets.sources.readers.header_row import find_header


class Row(NamedTuple):
    """`cells` holds each text by its column, and `words` those that are stored as text."""

    number: int
    cells: dict[int, str]
    words: list[str]


def choose_sheets(
    book: Book, declared: str | int | None, first_rows: Callable[[str], list[Row]]
) -> list[str]:
    """The sheet to read, then any others that hold rows and were not ruled out."""
    names = list(book.sheets)
    if isinstance(declared, int):
        if declared > len(names):
            raise UnreadableFileError(f"it has {len(names)} sheet(s), fewer than sheet={declared}.")
        return [names[declared - 1]]
    if declared is not None:
        for name in names:
            if name.strip().casefold() == declared.strip().casefold():
                return [name]
        raise UnreadableFileError(f'it has no sheet "{declared}". {suggestion(declared, names)}')
    starts = {name: first_rows(name) for name in names if not book.sheets[name].hidden}
    filled = [name for name in starts if starts[name]]
    if not filled and (hidden := next(filter(first_rows, names), None)):
        raise UnreadableFileError(f'only its hidden sheets hold rows. Declare sheet="{hidden}".')
    # Beside a wider table, a single column of cells is a cover page or a note.
    tables = [name for name in filled if any(len(row.cells) > 1 for row in starts[name])]
    tables = tables or [name for name in filled if len(starts[name]) > 1]
    headings = [_heading_keys(starts[name]) for name in tables]
    # Under one of the table's own headings, a single column is more rows rather than a note.
    for name in filled:
        if tables and name not in tables and len(starts[name]) > 1:
            keys = _heading_keys(starts[name])
            if keys & headings[0]:
                tables.append(name)
                headings.append(keys)
    # With only one column each, nothing tells a table from a note.
    if any(headings[0] & other or len(other) < 2 for other in headings[1:]):
        choices = " or ".join(f'sheet="{name}"' for name in tables[:10])
        raise UnreadableFileError(f"several of its sheets could be the table. Declare {choices}.")
    return tables or (filled or names)[:1]


def header_of(first: list[Row], options: ReadOptions) -> Row:
    """Its number is 0 if there is none."""
    if options.header_row and first and options.header_row > first[-1].number:
        raise UnreadableFileError(f"it has fewer rows than header_row={options.header_row}.")
    if options.header_row or options.header or not first:
        number = options.header_row or 0
        return next((row for row in first if row.number == number), Row(number, {}, []))
    columns = sorted({column for row in first for column in row.cells})
    # Remarks beside the table lie past its row of names, and do not make it wider.
    worded = (row.cells for row in first if len(row.words) == len(row.cells))
    names = next((cells for cells in worded if len(cells) * 3 > len(columns) * 2), None)
    columns = [column for column in columns if not names or column <= max(names)]
    return first[find_header([[row.cells.get(at, "") for at in columns] for row in first]) or 0]


def _heading_keys(first: list[Row]) -> set[str]:
    return set(map(match_key, header_of(first, ReadOptions()).words))
