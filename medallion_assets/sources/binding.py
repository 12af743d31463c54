"""Which bronze column of a file fills each declared column."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from medallion_assets.declarations.columns import Column
from medallion_assets.declarations.names import match_key, nearest
from medallion_assets.sources.ledger import Header

_STEP = r"\.([^.\[\]]+)|\[(\d{1,9})\]"
_NO_KNOWN_HEADING = (
    "has none of the declared columns. If it names them otherwise, declare source=; if it has no "
    "header, header=[...]; if its layout is unusual, header_row= or delimiter=."
)


@dataclass(frozen=True)
class Cell:
    """A bronze column, and the keys and positions that lead to a value in its JSON."""

    column: str
    path: tuple[str | int, ...] = ()

    @property
    def spelt(self) -> str:
        return self.column + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in self.path)

    def __str__(self) -> str:
        """The same however `source=` spells the keys."""
        path = (step if isinstance(step, int) else match_key(step) or step for step in self.path)
        return Cell(self.column, tuple(path)).spelt


@dataclass(frozen=True)
class Binding:
    """
    Attributes:
        sources: For each declared column that the file has, its cells, the preferred one first.
        problem: Why the file is unusable, in words that follow its name.
    """

    sources: dict[str, tuple[Cell, ...]]
    problem: str | None = None

    def cell_names(self, column: Column) -> list[str]:
        """How corrections know a column's cells. One that the file lacks goes by its heading."""
        absent = (f"({heading.casefold()})" for heading in column.headings)
        return [*map(str, self.sources.get(column.name, ())), *absent]


def bind(
    header: Header,
    declared: Sequence[Column],
    required: Sequence[Column],
    *,
    discreet: bool = False,
) -> Binding:
    """A `discreet` problem quotes no heading but the declared ones: it may be a row's value."""
    headings = _Headings(header, declared)
    sources, problems = {}, []
    for column in declared:
        found = [headings.cells_for(each, column) for each in column.headings]
        if several := next((cells for cells in found if len(cells) > 1), None):
            problems.append(_ambiguity(column, several, header))
        elif any(found):
            sources[column.name] = tuple(cell for cells in found for cell in cells)
        elif column in required:
            problems.append(_absence(column, () if discreet else header.headings, declared))
    # With no name found, the headings may be a row's values, and no hint may quote them.
    if not sources and headings.alike.keys().isdisjoint(headings.asked_for):
        return Binding({}, _NO_KNOWN_HEADING)
    more = f" {len(problems) - 1} more declared column(s) fail too." if problems[1:] else ""
    return Binding(sources, problems[0] + more if problems else None)


class _Headings:
    def __init__(self, header: Header, declared: Sequence[Column]) -> None:
        self._columns = header.columns
        self.alike: dict[str, list[tuple[str, str]]] = {}
        for heading, column in zip(header.headings, header.columns, strict=True):
            self.alike.setdefault(match_key(heading), []).append((heading.strip(), column))
        self.asked_for: defaultdict[str, set[str]] = defaultdict(set)
        for heading in (heading for column in declared for heading in column.headings):
            self.asked_for[match_key(heading)].add(symbols(heading))

    def cells_for(self, heading: str, column: Column) -> list[Cell]:
        key = match_key(heading)
        found = self.alike.get(key, [])
        # Where both "Margin" and "Margin %" are declared, the symbol is a part of the name.
        if has_rival := len(self.asked_for[key]) > 1:
            found = [pair for pair in found if symbols(pair[0]) == symbols(heading)]
        exact = [pair for pair in found if pair[0] == heading]
        names = [name for _, name in (exact if exact or not key else found)]
        # A bronze name, such as `amount_2`, tells apart headings that are spelt the same.
        by_bronze_name = (len(names) > 1 and column.source) or not (names or has_rival)
        if by_bronze_name and heading in self._columns:
            names = [heading]
        if not names and column.source:
            return self._picks(heading)
        return list(map(Cell, names))

    def _picks(self, source: str) -> list[Cell]:
        """The cells for a path such as `address.city`, below the longest heading that starts it."""
        for cut in reversed(range(1, len(source))):
            root, rest = source[:cut], source[cut:]
            if re.fullmatch(f"(?:{_STEP})+", rest) and (found := self.alike.get(match_key(root))):
                path = tuple(key or int(at) for key, at in re.findall(_STEP, rest))
                exact = [pair for pair in found if pair[0] == root]
                return [Cell(name, path) for _, name in exact or found]
        return []


def symbols(heading: str) -> str:
    """Its characters such as `%` or `€`: all but words, spaces, brackets, dots and hyphens."""
    return "".join(re.findall(r"[^\w\s.()\[\]\u0300-\u036f-]", heading))


def _ambiguity(column: Column, cells: list[Cell], header: Header) -> str:
    heading_of = dict(zip(header.columns, header.headings, strict=True))
    choices = " or ".join(f'source="{cell.column}"' for cell in cells)
    headings = ", ".join(f'"{heading_of[cell.column]}"' for cell in cells)
    return f'has several columns for "{column.name}": {headings}. Declare {choices}.'


def _absence(column: Column, headings: Sequence[str], declared: Sequence[Column]) -> str:
    claimed = {match_key(heading) for each in declared for heading in each.headings}
    free = (heading for heading in headings if match_key(heading) not in claimed)
    guess = nearest(column.headings[0], free)
    hint = f' (nearest: "{guess}")' if guess else ""
    wanted = " or ".join(f'"{heading}"' for heading in column.headings)
    return (
        f'has no column for {wanted}{hint}. Declare ma.column("{column.type}", '
        f'source="{guess or "..."}"), with a list if files name it differently; '
        'since="YYYY-MM-DD" if only later files have it; or optional=True if files may lack it.'
    )
