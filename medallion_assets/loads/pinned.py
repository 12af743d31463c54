"""The other tables that one load reads, each pinned at one version."""

from collections.abc import Collection
from datetime import date

from pyspark.sql import DataFrame

from medallion_assets.declarations.tables import Gold, RuledTable, Silver, Table
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.compile import no_rows
from medallion_assets.loads.run import Run
from medallion_assets.quality.references import parents_of


class PinnedTables:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._opened: dict[Table, StoredTable] = {}

    def stored(self, table: Table) -> StoredTable:
        if table not in self._opened:
            self._opened[table] = self._run.lakehouse.open(table.asset)
        return self._opened[table]

    def read(self, table: Silver | Gold, load_dates: Collection[date] | None = None) -> DataFrame:
        """A table that has never been loaded has its declared columns and no rows."""
        stored = self.stored(table)
        return stored.read(load_dates) if stored.exists else no_rows(table, self._run)

    def parents(self, table: RuledTable) -> dict[str, DataFrame]:
        return parents_of(table.rules, self.read)

    def revisions(self, tables: Collection[Table]) -> dict[str, int]:
        return {table.asset: self.stored(table).revision for table in tables}
