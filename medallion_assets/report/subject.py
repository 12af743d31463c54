"""A silver or gold table as the quality report reads it."""

from datetime import date

from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.loads.blocks import Blocks
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import touches_sensitive
from medallion_assets.loads.state import Load, SilverState
from medallion_assets.operations.quarantine.open_rows import OpenRows
from medallion_assets.sources.ledger import Ledger


class Subject:
    """
    Attributes:
        guarded: Whether its stored texts may hold a sensitive value.
    """

    def __init__(self, table: Silver | Gold, run: Run) -> None:
        self.table = table
        self.checks = {check.name: check for check in checks_of(table)}
        self.stored = run.lakehouse.open(table.asset)
        self.quarantine = run.lakehouse.open(table.quarantine) if table.quarantine else None
        self.open = OpenRows(self.quarantine, of_silver=isinstance(table, Silver))
        for each in filter(None, (self.stored, self.quarantine)):
            each.require_data_files()
        self.blocks = Blocks(run.lakehouse, table.asset).read()
        self.ledger = Ledger()
        self.loads: dict[date, Load] = {}
        if isinstance(table, Silver):
            self.ledger = Ledger.of(run.lakehouse.open(table.source.asset))
            self.loads = SilverState.model_validate(self.stored.state).loads
        self.guarded = touches_sensitive(table, run)
