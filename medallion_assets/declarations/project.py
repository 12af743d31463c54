"""All the tables of one code location, and the calendar that they share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self
from zoneinfo import ZoneInfo

from medallion_assets.declarations.columns import require_timezone
from medallion_assets.declarations.dashboard import Dashboard
from medallion_assets.declarations.names import suggestion
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.values import require_date
from medallion_assets.errors import DeclarationError, MedallionError


@dataclass(frozen=True)
class Project:
    """`tables` holds each table after those that it reads.

    `storage` gives the object-store credentials that were declared, if any.
    """

    tables: tuple[Table, ...]
    start: date
    timezone: str
    storage: Callable[[], Mapping[str, str]] = dict
    dashboards: tuple[Dashboard, ...] = ()

    @classmethod
    def of(cls, tables: Iterable[Table], *, start: str | date, timezone: str = "UTC") -> Self:
        given = [tables] if isinstance(tables, Table) else list(tables)
        if not given or not all(isinstance(table, Table) for table in given):
            raise DeclarationError(
                "build_definitions takes a list of what ma.bronze, ma.silver and @ma.gold return."
            )
        require_timezone(timezone)
        project = cls(with_upstream(given), require_date(start, "start"), timezone)
        _require_distinct_assets(project.tables)
        return project

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.timezone)).date()

    def has_partition(self, day: date) -> bool:
        return self.start <= day <= self.today()

    def below(self, tables: Iterable[Table]) -> list[Table]:
        """The tables and all that are made from them, in order."""
        found = set(tables)
        for table in self.tables:
            if not found.isdisjoint(table.upstream):
                found.add(table)
        return [table for table in self.tables if table in found]

    def table_named(self, name: str) -> Silver | Gold:
        """By its name or asset key, or its quarantine's. A bare name prefers silver."""
        ruled = [table for table in self.tables if isinstance(table, Silver | Gold)]
        for table in sorted(ruled, key=lambda table: isinstance(table, Gold)):
            if name in (table.name, table.asset, table.quarantine):
                return table
        hint = suggestion(name, [table.name for table in ruled])
        raise MedallionError(f'There is no silver or gold table "{name}". {hint}')

    def silver_named(self, name: str) -> Silver:
        table = self.table_named(name)
        if not isinstance(table, Silver):
            silvers = [each.name for each in with_upstream([table]) if isinstance(each, Silver)]
            raise MedallionError(
                f"{table.asset} is computed, and follows its inputs by itself. "
                f"Name a silver table: {', '.join(silvers)}."
            )
        return table

    def readers_of(self, source: Bronze) -> list[Silver]:
        return [each for each in self.tables if isinstance(each, Silver) and each.source is source]


def with_upstream(tables: Iterable[Table]) -> tuple[Table, ...]:
    """The tables and all that they read, each after its own upstream."""
    ordered: dict[Table, None] = {}

    def visit(table: Table) -> None:
        if table not in ordered:
            for parent in table.upstream:
                visit(parent)
            ordered[table] = None

    for table in tables:
        visit(table)
    return tuple(ordered)


def _require_distinct_assets(tables: Iterable[Table]) -> None:
    owners: dict[str, Table] = {}
    for table in tables:
        for asset in filter(None, (table.asset, table.quarantine)):
            # Folders that differ only in case are one folder on macOS.
            other = owners.setdefault(asset.lower(), table)
            if other is not table:
                raise DeclarationError(
                    f"{asset} is declared twice, by {other.asset} ({other.origin}) and by "
                    f"{table.asset} ({table.origin}). Rename one of them."
                )
