"""Where sensitive values may be: in which cells of the files, and in which columns.

They spread to all that reads such a cell, and both ways along a rule that pairs two columns.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from medallion_assets.declarations.columns import Column
from medallion_assets.declarations.names import match_key
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.engine.plans.lineage import UNKNOWN, Origin
from medallion_assets.loads.run import Run
from medallion_assets.sources.discovery import matches

Place = tuple[Silver | Gold, str]  # a column of a table, by its name in lower case
_ANY = "*"  # the name of every column


def declared_origin(table: Silver | Gold, name: str) -> Origin:
    """As far as is known with no engine."""
    if isinstance(table, Silver) and not table.transform and name != _ANY:
        return Origin(frozenset([(0, name)]), is_copy=True)
    return UNKNOWN


class Spread:
    """
    Args:
        tables: Each with its upstream.
        origin: What a column is made from. The less it knows, the further values spread.
        spellings: Each name of the cells that a declared column reads.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        origin: Callable[[Silver | Gold, str], Origin] = declared_origin,
        spellings: Callable[[Silver, Column], Iterable[str]] = lambda _, column: column.headings,
    ) -> None:
        self._origin, self._spellings = origin, spellings
        silvers = (table for table in tables if isinstance(table, Silver))
        self._marked = {(t, column) for t in silvers for column in t.columns if column.sensitive}
        self._paired: set[Place] = set()
        pairs = [pair for table in tables for pair in paired_columns(table)]
        while found := [pair for pair in pairs if any(self.is_sensitive(*end) for end in pair)]:
            pairs = [pair for pair in pairs if pair not in found]
            for place in (end for pair in found for end in pair):
                self._mark(*place)

    def marked_in(self, source: Bronze) -> list[tuple[Silver, Column]]:
        """The declared columns, of any table, that make cells of these files sensitive."""
        return [each for each in self._marked if _share_files(each[0].source, source)]

    def marked_above(self, table: Table) -> set[tuple[Silver, Column]]:
        bronzes = (each for each in with_upstream([table]) if isinstance(each, Bronze))
        return {marked for each in bronzes for marked in self.marked_in(each)}

    def reaches(self, table: Table) -> bool:
        """Whether its rows are made from files with sensitive cells, or hold such values."""
        if isinstance(table, Gold):
            return self._is_paired(table, _ANY) or any(map(self.reaches, table.inputs))
        source = table.source if isinstance(table, Silver) else table
        return self._is_paired(table, _ANY) or (
            isinstance(source, Bronze) and bool(self.marked_in(source))
        )

    def arrives_sensitive(self, table: Silver, column: Column) -> bool:
        """Whether it reads a sensitive cell, a part of one, or an object that holds one."""
        marked = [_paths(s) for m in self.marked_in(table.source) for s in self._spellings(*m)]
        own = [_paths(each) for each in self._spellings(table, column)] if marked else []
        return any(one[-1] in other or other[-1] in one for one in own for other in marked)

    def is_sensitive(self, table: Silver | Gold, name: str) -> bool:
        """Whether the column may be made from a sensitive value."""
        if not self.reaches(table):
            return False
        if self._is_paired(table, name):
            return True
        origin = self._origin(table, name)
        if table.shows(name) and not origin.is_copy:
            return False
        if isinstance(table, Silver):
            return any(self.arrives_sensitive(table, c) for c in columns_behind(table, origin))
        return any(self.is_sensitive(*place) for place in places_behind(table, origin))

    def _is_paired(self, table: Table, name: str) -> bool:
        return any(t is table and (n == name or _ANY in (n, name)) for t, n in self._paired)

    def _mark(self, table: Silver | Gold, name: str) -> None:
        if (table, name) in self._paired:
            return
        self._paired.add((table, name))
        origin = self._origin(table, name)
        if isinstance(table, Silver):
            self._marked.update((table, column) for column in columns_behind(table, origin))
        else:
            for place in places_behind(table, origin):
                self._mark(*place)


def columns_behind(table: Silver, origin: Origin) -> list[Column]:
    read = {name.casefold() for _, name in origin.reads or ()}
    return [c for c in table.columns if origin.reads is None or c.name.casefold() in read]


def places_behind(table: Gold, origin: Origin) -> list[Place]:
    if origin.reads is None:
        return [(each, _ANY) for each in table.inputs]
    return [(table.inputs[position], name.casefold()) for position, name in origin.reads]


def paired_columns(table: Table) -> Iterator[tuple[Place, Place]]:
    """The columns that a rule of the table expects to hold the same values."""
    if not isinstance(table, Silver | Gold):
        return
    for rule in table.rules:
        other = table if rule.other_table == "self" else rule.other_table
        if isinstance(other, Silver | Gold):
            for ours, theirs in rule.pairs(other):
                yield (table, ours.casefold()), (other, theirs.casefold())


@functools.cache
def _paths(heading: str) -> list[str]:
    """The keys of `a.b[0].c` are those of `a`, `a.b` and `a.b.c`."""
    steps = re.sub(r"\[\d+\]", "", heading).split(".")
    paths = (".".join(steps[: at + 1]) for at in range(len(steps)))
    return [match_key(path) or path for path in paths]


@functools.cache
def _share_files(one: Bronze, other: Bronze) -> bool:
    pairs = ((ours, theirs) for ours in one.files for theirs in other.files)
    return one is other or any(a == b or matches(a, b) or matches(b, a) for a, b in pairs)


@functools.cache
def declared_spread(tables: tuple[Table, ...]) -> Spread:
    """From the declarations alone, and so erring towards more."""
    return Spread(tables)


def touches_sensitive(table: Table, run: Run) -> bool:
    """Whether a load of the table may come across a sensitive value. It needs no engine."""
    return bool(declared_spread(run.project.tables).marked_above(table))


def sensitivity_version(table: Table, run: Run) -> str:
    """Stored with a text that may quote a value, which may be shown only while this is the same.

    It needs no engine, and is "" where nothing is sensitive.
    """
    return _version(table, run.project.tables)


@functools.cache
def _version(table: Table, tables: tuple[Table, ...]) -> str:
    spread = declared_spread(tables)
    if not (marked := spread.marked_above(table)):
        return ""
    pairs = [p for each in tables for p in paired_columns(each) if spread.is_sensitive(*p[0])]
    ends = {end for pair in pairs for end in pair}
    # Along a pair, what is sensitive elsewhere can make more of this table so.
    related = with_upstream([table, *(each for each, _ in ends)] if ends else [table])
    marked = marked.union(*map(spread.marked_above, related))
    functions = (
        each.function if isinstance(each, Gold) else getattr(each, "transform", None)
        for each in with_upstream(each for each, _ in ends)
    )
    return fingerprint(
        {(each.source.files, c.headings, c.kind, c.sensitive) for each, c in marked},
        {(each.asset, name) for each, name in ends},
        {python_logic(each, surroundings=False).digest for each in functions if each},
        {(each.asset, name) for each in related for name in getattr(each, "shown", ())},
    )
