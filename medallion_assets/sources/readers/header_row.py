"""Finds the row of column names, below any titles, in the first rows of a file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence

ROWS_EXAMINED = 100
_VALUE = re.compile(r"[-+($€£ ]*\d[\d\s.,:/T+Z)%€-]*")


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The header's position, or None if every row is empty.

    A wrong answer is never silent: silver then finds none of its declared columns.
    """
    filled = [(position, row) for position, row in enumerate(rows) if extent(row)]
    candidates = [(at, row) for at, row in filled if not _is_remark(row, rows[at + 1 : at + 2])]
    if not candidates:
        return filled[0][0] if filled else None
    usual = _header_of_usual_rows(rows, candidates)
    widest, names = max(candidates, key=lambda each: extent(each[1]))
    above = [row for at, row in candidates if at < widest]
    below = [row for at, row in candidates if at > widest]
    # Rows that leave off their last fields can be as narrow as the lines above their header.
    if widest > usual and heads_values(names, below):
        set_apart = not extent(rows[widest - 1]) or not {*map(_shape, above)} & {
            *map(_shape, below)
        }
        is_second_table = len(above) >= len(below) and heads_values(rows[usual], above[1:])
        if set_apart and not is_second_table:
            return widest
    return usual


def heads_values(names: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether it is three names or more, above rows that mostly have a number or a date."""
    if sum(bool(name.strip()) for name in names) < 3 or any(_shape(names)):
        return False
    return sum(extent(row) > 1 and any(_shape(row)) for row in below) * 2 > len(below)


def _shape(row: Sequence[str]) -> tuple[bool, ...]:
    return tuple(map(looks_like_value, row[: extent(row)]))


def _header_of_usual_rows(
    rows: Sequence[Sequence[str]], candidates: Sequence[tuple[int, Sequence[str]]]
) -> int:
    length = usual_length([row for _, row in candidates])
    width = max(extent(row) for _, row in candidates if len(row) == length)
    names_above = None
    for position, row in candidates:
        cells = [cell for cell in row if cell.strip()]
        has_values = any(map(looks_like_value, cells))
        # Data may be wider than its header, but a wide title is not followed at once by values.
        if has_values and names_above == position - 1 and extent(rows[position - 1]) * 2 > width:
            return position - 1
        if extent(row) >= width and (len(cells) * 2 > width or (width == 2 and row[-1:] != [""])):
            is_data = has_values and names_above is not None and names_above == position - 1
            return position - 1 if is_data else position
        if len(cells) > 1 and not has_values and not cells[0].rstrip().endswith(":"):
            names_above = position
    return candidates[0][0] if names_above is None else names_above


def _is_remark(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A comment or `Account:,123`, but not `# of items,price` right above its values."""
    if not row[0].startswith("# ") and not (extent(row) == 2 and row[0].rstrip().endswith(":")):
        return False
    if any(map(looks_like_value, row)) or extent(row) < 2:
        return True
    if not row[0].startswith("# "):
        return False
    return not any(len(each) == len(row) and any(map(looks_like_value, each)) for each in below)


def extent(row: Sequence[str]) -> int:
    """The row's length without its trailing empty cells."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def usual_length(rows: Sequence[Sequence[str]]) -> int:
    lengths = Counter(map(len, rows))
    return max(lengths, key=lambda length: (lengths[length], length), default=0)


def looks_like_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None
