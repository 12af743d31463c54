"""Grades the columns of each table by what they are made from."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from typing import cast

from medallion_assets.declarations import names
from medallion_assets.declarations.columns import NESTED, NUMBERS, Column
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.versions import headings_version
from medallion_assets.engine.plans.lineage import UNKNOWN, Origin
from medallion_assets.errors import DeclarationError, LoadError
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.logic import logic_of, plan_version
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.origins import origins_of
from medallion_assets.loads.sensitive_cells import (
    Spread,
    columns_behind,
    declared_origin,
    places_behind,
    touches_sensitive,
)
from medallion_assets.loads.state import GoldState, SilverState
from medallion_assets.quality.silver_rows import added_columns
from medallion_assets.quality.visibility import EVERYTHING, Grade, Visibility
from medallion_assets.sources.binding import Cell, bind
from medallion_assets.sources.ledger import Ledger


class Grading:
    """What one run has found out. The engine is asked only of functions near a sensitive column."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._ledger = cache(self._read_ledger)
        self._origins = cache(self._find_origins)
        self.cells = cache(self._find_cells)
        self._is_outdated = cache(self._find_if_outdated)
        self.made = cache(self._grade_made)

    @classmethod
    def of(cls, run: Run) -> "Grading":
        if not run.grading:
            run.grading.append(cls(run))
        return cast(Grading, run.grading[0])

    @cached_property
    def spread(self) -> Spread:
        return Spread(self._run.project.tables, self.origin, self._spellings)

    def origin(self, table: Silver | Gold, name: str) -> Origin:
        return self._origins(table).get(name.casefold(), UNKNOWN)

    def arrived(self, table: Silver) -> Visibility:
        """Of the declared columns, before any transform."""
        if not self._reaches(table):
            return EVERYTHING
        grades = {column.name: self._arrival(table, column) for column in table.columns}
        return self._visibility(table, grades)

    def stored(self, table: Silver | Gold) -> Visibility:
        """Of the published rows, which other logic than today's may have made."""
        made = self.made(table)
        if not made.guarded or not self._is_outdated(table):
            return made
        grades = {
            name: grade if table.shows(name) else Grade.HIDDEN
            for name, grade in made.grades.items()
        }
        return self._visibility(table, grades)

    def witnesses(self, table: Silver | Gold, name: str) -> set[tuple[Silver, str]]:
        """The silver columns whose rows can attest a value of this column."""
        if isinstance(table, Silver):
            return set() if self.made(table).grade(name) == Grade.HIDDEN else {(table, name)}
        origin = self.origin(table, name)
        places = places_behind(table, origin) if origin.is_copy else []
        return {found for place in places for found in self.witnesses(*place)}

    def _grade_made(self, table: Silver | Gold) -> Visibility:
        """Of the rows that a load makes today."""
        if not self._reaches(table):
            return EVERYTHING
        # A name that came in is no value, whatever became of its column.
        inputs = table.inputs if isinstance(table, Gold) else ()
        given = (name for each in inputs for name in self.made(each).grades)
        known = {*self._origins(table), *given, *map(str.casefold, table.shown)}
        return self._visibility(table, {name: self._grade(table, name) for name in known})

    def _grade(self, table: Silver | Gold, name: str) -> Grade:
        if self.spread.is_sensitive(table, name):
            return Grade.HIDDEN
        if table.shows(name):
            return Grade.HARMLESS
        origin = self.origin(table, name)
        # What is computed may hold any value that the function was given, if only as a constant.
        behind = origin if origin.is_copy else UNKNOWN
        if isinstance(table, Silver):
            return _worst(self._arrival(table, c) for c in columns_behind(table, behind))
        if origin.is_copy:
            return _worst(self.stored(t).grade(n) for t, n in places_behind(table, origin))
        return _worst(grade for t in table.inputs for grade in self.stored(t).grades.values())

    def _arrival(self, table: Silver, column: Column) -> Grade:
        if self.spread.arrives_sensitive(table, column):
            return Grade.HIDDEN
        filled = [each for each in self._ledger(table.source).deliveries if each.rows]
        if table.shows(column.name) or (filled and all(each.keyed for each in filled)):
            return Grade.HARMLESS
        # A padded row may lack any of its fields, and break no rule.
        return Grade.HIDDEN if table.source.options.pad_short_rows else Grade.DOUBTFUL

    def _visibility(self, table: Silver | Gold, grades: dict[str, Grade]) -> Visibility:
        grades = grades | dict.fromkeys(_our_columns(table), Grade.HARMLESS)
        kinds = {column.kind for _, column in self.spread.marked_above(table)}
        return Visibility(
            guarded=True,
            grades={name.casefold(): grade for name, grade in grades.items()},
            numbers_differ=kinds.isdisjoint((*NUMBERS, *NESTED)),
        )

    def _reaches(self, table: Table) -> bool:
        return touches_sensitive(table, self._run) and self.spread.reaches(table)

    def _find_origins(self, table: Silver | Gold) -> dict[str, Origin]:
        if isinstance(table, Gold):
            return origins_of(table, self._run)
        ours = dict.fromkeys(_our_columns(table), Origin(frozenset(), is_copy=True))
        if table.transform:
            return origins_of(table, self._run) | ours
        declared = (column.name.casefold() for column in table.columns)
        return {name: declared_origin(table, name) for name in declared} | ours

    def _read_ledger(self, source: Bronze) -> Ledger:
        with suppress(LoadError):  # a damaged table is for its own load to report
            return Ledger.of(self._run.lakehouse.open(source.asset))
        return Ledger()

    def _spellings(self, table: Silver, column: Column) -> set[str]:
        """With its bronze columns, since `source=` may name a cell by its heading or by those."""
        return {*column.headings, *(cell.spelt for cell in self.cells(table)[column.name])}

    def _find_cells(self, table: Silver) -> defaultdict[str, set[Cell]]:
        found: defaultdict[str, set[Cell]] = defaultdict(set)
        for header in self._ledger(table.source).headers:
            for name, cells in bind(header, table.columns, []).sources.items():
                found[name].update(cells)
        return found

    def _find_if_outdated(self, table: Silver | Gold) -> bool:
        with suppress(LoadError):
            stored = self._run.lakehouse.open(table.asset, rebuilding=self._run.full_refresh)
            if isinstance(table, Gold):
                logic = GoldState.model_validate(stored.state).logic
                return stored.exists and logic != plan_version(table, self._run)
            plan, headings = logic_of(table, self._run).plan, headings_version(table)
            return any(
                load.plan != plan or load.headings not in ("", headings)
                for load in SilverState.model_validate(stored.state).loads.values()
                if load.live
            )
        return True


def _our_columns(table: Silver | Gold) -> list[str]:
    if isinstance(table, Gold):
        return [names.LOAD_DATE]
    return [name.casefold() for name in added_columns(table)]


def _worst(grades: Iterable[Grade]) -> Grade:
    return max(grades, default=Grade.HARMLESS)


def visibility_of(table: Silver | Gold, run: Run) -> Visibility:
    """Of the rows that a load makes today."""
    return Grading.of(run).made(table)


def doubtful_headings(table: Table, stored: StoredTable, run: Run) -> set[str]:
    """The columns of `stored`, the table or its quarantine, whose names may be values.

    In a file with no header, bronze takes a row's values for names, and so does a pivot in gold.
    """
    if isinstance(table, Silver) or not touches_sensitive(table, run):
        return set()
    if isinstance(table, Gold):
        known = visibility_of(table, run).may_name
        return {n for n in stored.schema.names if not known(n)} - {names.RULES, names.REASON}
    assert isinstance(table, Bronze)
    found = (Grading.of(run).cells(each) for each in run.project.readers_of(table))
    read = {cell.column for each in found for cells in each.values() for cell in cells}
    return set(Ledger.of(stored).columns) - read


def require_harmless_shown(table: Silver | Gold, run: Run) -> None:
    for name in table.shown if touches_sensitive(table, run) else ():
        spread = Grading.of(run).spread
        marked = {c.name.casefold() for _, c in spread.marked_above(table) if c.sensitive}
        if name.casefold() in marked or spread.is_sensitive(table, name.casefold()):
            raise DeclarationError(
                f'shown= names "{name}", which holds the values of a sensitive column. Remove it.'
            )
