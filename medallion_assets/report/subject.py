"""A silver or gold table as the quality report reads it, and what may be shown of it."""

from datetime import date
from functools import cached_property

from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.conditions import Reconciles
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.declarations.versions import declared_version
from medallion_assets.layers.blocks import Blocks
from medallion_assets.layers.bronze.ledger import Ledger
from medallion_assets.layers.run import Run
from medallion_assets.layers.sensitive import hidden_as_arrived, touches_sensitive
from medallion_assets.layers.silver.state import Load, SilverState
from medallion_assets.report.open_rows import OpenRows, count_gold, count_silver


class Subject:
    """
    Attributes:
        hidden: The columns that are declared sensitive, or refer to one that may be.
        guarded: Whether its stored texts may hold a sensitive value.
    """

    def __init__(self, table: Silver | Gold, run: Run) -> None:
        self.table = table
        self.checks = {check.name: check for check in checks_of(table)}
        self.rules = {rule.name: rule for rule in table.rules}
        self.stored = run.lakehouse.open(table.asset)
        self.quarantine = run.lakehouse.open(table.quarantine) if table.quarantine else None
        self.blocks = Blocks(run.lakehouse, table.asset).read()
        self.hidden: frozenset[str] = frozenset()
        self.ledger = Ledger()
        self.loads: dict[date, Load] = {}
        if isinstance(table, Silver):
            self.hidden = hidden_as_arrived(table)
            self.ledger = Ledger.of(run.lakehouse.open(table.source.asset))
            self.loads = SilverState.model_validate(self.stored.document.state).loads
        borrows = isinstance(table, Gold) or any(map(self.compares, self.rules))
        self.guarded = bool(self.hidden) or (borrows and touches_sensitive(table))

    @property
    def name(self) -> str:
        """As commands take it. A bare name prefers silver."""
        return self.table.name if isinstance(self.table, Silver) else self.table.asset

    @cached_property
    def open(self) -> OpenRows:
        if self.quarantine is None:
            return OpenRows()
        if isinstance(self.table, Silver):
            return count_silver(self.quarantine, {column.name for column in self.table.columns})
        return count_gold(self.quarantine)

    def compares(self, check: str) -> bool:
        """Whether the check's samples hold another table's values too."""
        return check in self.rules and isinstance(self.rules[check].condition, Reconciles)

    def may_quote(self, day: date) -> bool:
        """A column may have been declared sensitive after the texts of a load were stored.

        Only a published silver load records the declaration that it was judged by.
        """
        if not self.guarded:
            return True
        load = None if day in self.blocks else self.loads.get(day)
        return load is not None and load.version == declared_version(self.table)
