"""From a file's headings to bronze columns."""

from collections.abc import Sequence
from itertools import count

from medallion_assets.declarations.names import LOAD_DATE, match_key, snake_case
from medallion_assets.sources.ledger import Header


def name_columns(headings: Sequence[str], earlier: Sequence[Header]) -> Header:
    """A heading keeps the column that it, or one spelt alike, had in `earlier` files.

    Any other heading gets a new column, with a number if its name is taken.
    """
    known = [pair for h in earlier for pair in zip(h.headings, h.columns, strict=True) if pair[0]]
    columns: dict[int, str] = {}
    taken = {LOAD_DATE}
    for key in (str, match_key):
        places: dict[str, list[str]] = {}
        for heading, column in dict.fromkeys(known):
            places.setdefault(key(heading), []).append(column)
        for position, heading in enumerate(headings):
            free = [name for name in places.get(key(heading), ()) if name not in taken]
            if free and key(heading) and position not in columns:
                columns[position] = free[0]
                taken.add(free[0])
    taken.update(column for _, column in known)
    for position, heading in enumerate(headings):
        if position not in columns:
            stem = snake_case(heading) or f"column_{position + 1}"
            spellings = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            columns[position] = next(name for name in spellings if name not in taken)
            taken.add(columns[position])
    return Header(
        headings=tuple(headings), columns=tuple(name for _, name in sorted(columns.items()))
    )
