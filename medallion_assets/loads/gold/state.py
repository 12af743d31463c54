"""What a gold table was computed from, and which of its load dates that leaves stale."""

from datetime import date

from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.tables import Gold
from medallion_assets.declarations.versions import declared_version, fingerprint
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.blocks import Blocks
from medallion_assets.loads.logic import plan_version
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.plan import differing
from medallion_assets.loads.run import Run
from medallion_assets.loads.state import GoldState


class StoredGold:
    def __init__(self, table: Gold, run: Run, pinned: PinnedTables) -> None:
        self.table = table
        self.pinned = pinned
        self._run = run
        self.gold = run.lakehouse.open(table.asset, rebuilding=run.full_refresh)
        self.blocks = Blocks(run.lakehouse, table.asset, rebuilding=run.full_refresh)
        self.state = GoldState.model_validate(self.gold.state)
        self.first_input = pinned.stored(table.inputs[0])
        self.quarantine = self._open_quarantine(run)

    def _open_quarantine(self, run: Run) -> StoredTable | None:
        """One that the rules no longer call for is opened a last time, to be emptied."""
        if self.table.quarantine:
            return run.lakehouse.open(self.table.quarantine, rebuilding=run.full_refresh)
        if not self.state.quarantine:
            return None
        former = run.lakehouse.open(f"quarantine/{self.table.name}")
        # A silver table may have taken the name since.
        return former if former.revisions == self.state.quarantine else None

    def inputs_changed(self) -> bool:
        """Whether its inputs, quarantine or declaration are other than it was computed from.

        It starts no engine.
        """
        return self.state != self.current_state(self.state.logic)

    def inputs_version(self) -> str:
        """Of all that it would be computed from now, functions aside."""
        return fingerprint(self.current_state("").model_dump())

    def logic_changed(self) -> bool:
        """Whether its functions now ask something else of the engine, which this may start."""
        return self.state.logic != plan_version(self.table, self._run, self.pinned)

    def current_state(self, logic: str) -> GoldState:
        table = self.table
        # A table rule may read the first input whole, but that alters no row of another date.
        parents = [
            rule.condition.parent
            for rule in table.rules
            if isinstance(rule.condition, References) and not isinstance(rule.condition.parent, str)
        ]
        compared = (each for each in table.consulted if each is not table.inputs[0])
        others = map(self.pinned.stored, (*table.inputs[1:], *parents, *compared))
        quarantine = self.quarantine if table.quarantine else None
        return GoldState(
            version=declared_version(table),
            logic=logic,
            first_input=self.first_input.revisions,
            read=fingerprint(
                self.first_input.schema.simpleString(),
                [(each.revision, each.schema.simpleString()) for each in others],
                [getattr(parent, "key", ()) for parent in parents],
            ),
            quarantine=quarantine.revisions if quarantine else {},
        )

    def all_dates(self) -> set[date]:
        quarantined = self.quarantine.rows if self.quarantine else ()
        return {*self.first_input.rows, *self.gold.rows, *quarantined}

    def changed_dates(self) -> set[date]:
        """Those of the first input that are not as they were when it was computed."""
        return differing(self.state.first_input, self.first_input.revisions)

    def dates_to_repair(self, logic: str) -> set[date]:
        """Those to compute again, even if the first input is as it was on them."""
        before, now = self.state, self.current_state(logic)
        same = (before.version, before.logic, before.read) == (now.version, now.logic, now.read)
        if self._run.full_refresh or not same:
            return self.all_dates()
        return differing(before.quarantine, now.quarantine)
