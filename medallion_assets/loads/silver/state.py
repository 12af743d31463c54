"""What a silver table has judged, and all that it is made from."""

from collections.abc import Collection, Iterable
from datetime import date
from functools import cached_property

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.declarations.versions import declared_version, fingerprint
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse import format_1
from medallion_assets.lakehouse.corrections_log import (
    Correction,
    amend_corrections,
    read_corrections,
)
from medallion_assets.lakehouse.logs import scan
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.blocks import Blocks
from medallion_assets.loads.compile import schema_of
from medallion_assets.loads.logic import logic_of
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.plan import differing
from medallion_assets.loads.run import Logic, Run
from medallion_assets.loads.sensitive import touches_sensitive
from medallion_assets.loads.silver.corrections import Corrections, with_cell
from medallion_assets.loads.silver.files import Files, Intake
from medallion_assets.loads.state import Load, SilverState
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Ledger


def reserve_of(table: Silver) -> str:
    """A private table of typed rows that are not in silver, but may return to it."""
    return f"{private_folder(table.asset)}/reserve"


class StoredSilver:
    """A silver table and all that it is made from, as they are now."""

    def __init__(self, table: Silver, run: Run) -> None:
        self.table = table
        self.run = run
        self.pinned = PinnedTables(run)
        self.silver, self.quarantine, self.reserve = (
            run.lakehouse.open(asset, rebuilding=run.full_refresh)
            for asset in (table.asset, table.quarantine, reserve_of(table))
        )
        self.bronze = self.pinned.stored(table.source)
        self.ledger = Ledger.of(self.bronze)
        if "stream" in self.silver.state:
            raise LoadError(f"{table.asset} is written by ma.write_stream. Rename one of the two.")
        self._stored_state = SilverState.model_validate(self.silver.state)
        self.blocks = Blocks(run.lakehouse, table.asset, rebuilding=run.full_refresh)

    @cached_property
    def logic(self) -> Logic:
        if self.run.engine_free:
            loads = self._stored_state.loads
            return Logic(loads[max(loads)].plan if loads else "", None)
        return logic_of(self.table, self.run)

    @cached_property
    def feed(self) -> Feed:
        discreet = touches_sensitive(self.table.source, self.run)
        return Feed(self.table, self.ledger, reads_origin=self.reads_origin, discreet=discreet)

    @cached_property
    def files(self) -> Files:
        return Files(self.feed, self.state.loads, self.bronze)

    @property
    def has_older_shape(self) -> bool:
        return self.silver.exists and names.SOURCE_FILE not in self.silver.schema.names

    @property
    def reads_origin(self) -> bool:
        found = self.logic.reads_origin
        return self._stored_state.reads_origin if found is None else found

    @cached_property
    def state(self) -> SilverState:
        """If the bronze table is another than it was, the loads that it had mean nothing."""
        state = self._stored_state
        if self.has_other_source:
            return state.model_copy(update={"shape": "", "loads": {}})
        if self.silver.document.format > 1:
            return state
        unchanged = format_1.table_version(self.table)
        loads = {day: self._upgraded(day, load, unchanged) for day, load in state.loads.items()}
        return state.model_copy(update={"loads": loads})

    def _upgraded(self, day: date, load: Load, unchanged: str) -> Load:
        """A load of format 1, which knew only the version of the whole declaration."""
        fields: dict[str, object] = {"lying": self.feed.lying(day)}
        if load.version == unchanged:
            fields |= {"version": declared_version(self.table), "plan": self.logic.plan}
        if load.version == unchanged or not self.silver.rows[day]:
            fields["unusable"] = self.feed.unusable(load.live)
        return load.model_copy(update=fields)

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections(self.feed, list(map(self._with_cell, self._logged_corrections)))

    @property
    def lacks_corrections(self) -> bool:
        """Whether their log holds less than it did."""
        corrected = any(load.corrections for load in self.state.loads.values())
        return self.corrections.last_fix < max(self.state.last_fix, corrected)

    def upgrade_corrections(self) -> None:
        """Stores the cells of format 1's corrections, while their columns keep their names."""
        if self.corrections.history != self._logged_corrections:
            amend_corrections(self.run.lakehouse, self._with_cell)

    @cached_property
    def _logged_corrections(self) -> list[Correction]:
        return read_corrections(self.run.lakehouse, self.table.asset)

    def _with_cell(self, correction: Correction) -> Correction:
        if correction.cell is None and correction.table == self.table.asset:
            return with_cell(correction, self.state.live, self.feed)
        return correction

    @cached_property
    def parents(self) -> dict[str, int]:
        return self.pinned.revisions(self.table.consulted)

    @property
    def parent_epochs(self) -> dict[str, str]:
        states = {each.asset: self.pinned.stored(each).state for each in self.table.consulted}
        return {asset: state["epoch"] for asset, state in states.items() if "epoch" in state}

    @property
    def shape(self) -> str:
        table = self.table
        types = [(column.name, column.type) for column in table.columns]
        return fingerprint(
            types, table.key, table.sequence_by, table.mode, table.distinct, table.processed_at
        )

    @property
    def reshaped(self) -> bool:
        return self.silver.exists and self.state.shape != self.shape

    @property
    def is_rebuilt(self) -> bool:
        """Whether the load replaces every row."""
        retyped = self.silver.schema != schema_of(self.table, self.run)
        return self.silver.exists and (self.reshaped or retyped or self.run.full_refresh)

    @property
    def is_damaged(self) -> bool:
        """Only a full refresh gets this far with such a table."""
        return any(each.damage for each in (self.silver, self.quarantine, self.reserve))

    @property
    def source_id(self) -> str:
        return self._stored_state.source

    @cached_property
    def has_other_source(self) -> bool:
        if self.source_id:
            return bool(self._stored_state.loads) and self.source_id != self.bronze.id
        # Format 1 did not record it, but another table would not have had the same deliveries.
        taken = {each for load in self._stored_state.loads.values() for each in load.deliveries}
        if max(taken, default=0) > self.ledger.last_id:
            return True
        if (
            not (taken and self.silver.delta and self.silver.rows)
            or taken - self.ledger.by_id.keys()
        ):
            return False
        row_id = scan(self.silver.delta, columns=[names.ROW_ID]).read_next_batch()[0][0].as_py()
        return names.file_of(row_id) not in map(names.file_id, self.ledger.by_digest)

    def torn_dates(self, blocked: Collection[date]) -> set[date]:
        """A blocked date's quarantine differs on purpose: it shows the rows that block it."""
        quarantine = differing(self.state.quarantine, self.quarantine.revisions)
        reserve = differing(self.state.reserve, self.reserve.revisions)
        return reserve | (quarantine - set(blocked))

    def outdated_dates(self) -> list[date]:
        """Load dates that were judged under other rules than today's."""
        today = declared_version(self.table), self.logic.plan
        loads = self.state.loads.items()
        return sorted(
            day for day, load in loads if load.live and (load.version, load.plan) != today
        )

    def undelivered_dates(self) -> set[date]:
        """Load dates whose deliveries or corrections are not those that silver has judged."""
        loads, settled, ledger = self.state.loads, self.files.intake(()), self.ledger
        published = {day: load.files_version for day, load in loads.items()}
        changed = differing(published, self.files.offer(set()).versions)
        corrected = {d for d in loads if loads[d].corrections != self.corrected(d, settled)}
        taken = {day: (each.deliveries, each.lying) for day, each in settled.taken.items()}
        sent = {d: (ledger.by_date.get(d, ()), self.feed.lying(d)) for d in ledger.load_dates}
        return changed | corrected | differing(taken, {d: s for d, s in sent.items() if any(s)})

    def corrected(self, day: date, intake: Intake) -> str:
        """The version of the corrections to a date's rows."""
        live = self.feed.known(intake.taken[day].live if day in intake.taken else ())
        return self.corrections.version(live, intake.selection.suffixes)

    def inputs_of(self, day: date, taking: Iterable[date]) -> str:
        """The fingerprint of all, functions aside, that decides whether a date can be published."""
        intake = self.files.intake(taking)
        live = intake.taken[day].live if day in intake.taken else ()
        rules = declared_version(self.table), self.table.max_loss
        return fingerprint(live, self.corrected(day, intake), rules, self.parents)
