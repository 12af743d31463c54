"""What a silver table has judged, and all that it is made from."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from functools import cached_property

from pydantic import BaseModel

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
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.run import Logic, Run
from medallion_assets.loads.sensitive import touches_sensitive
from medallion_assets.loads.silver.corrections import Corrections, with_cell
from medallion_assets.loads.silver.logic import logic_of
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Delivery, Ledger


class Load(BaseModel, frozen=True):
    """A published load date.

    Attributes:
        deliveries: All that it has taken.
        lying: The undated files of its snapshot.
        live: Those deliveries that count.
        unusable: Those live ones that supersede nothing, and whose rows are all in quarantine.
        suffixes: What follows the `_row_id` of live ones that share their bytes with others.
        version: Of the options and rules that it was judged by.
        plan: The same for the functions.
        corrections: The same for the corrections.
        headings: The same for the cells that fill each column.
    """

    deliveries: tuple[int, ...]
    lying: tuple[str, ...] = ()
    live: tuple[int, ...]
    unusable: tuple[int, ...] = ()
    suffixes: dict[int, str] = {}
    version: str
    plan: str = ""
    corrections: str = ""
    headings: str = ""


class SilverState(BaseModel, frozen=True):
    """Committed with silver's rows, after the quarantine and the reserve.

    Attributes:
        shape: The fingerprint of the options that no two load dates may differ in.
        source: The Delta identifier of the bronze table, which a rename keeps.
        reads_origin: Whether the transform read a row's file or load date.
        last_fix: The number of the last fix that the corrections held.
        parents: The revision of each table that the rules read.
        epoch: Changes whenever a key may have left the table, so that while it stands children
            need to look at their orphans only.
        parent_epochs: That of each silver table that the rules read.
        quarantine: The revisions that the quarantine had. A load date that has another there was
            cut off between the commits, and is judged again.
        reserve: The same for the reserve.
    """

    shape: str = ""
    source: str = ""
    reads_origin: bool = False
    last_fix: int = 0
    loads: dict[date, Load] = {}
    parents: dict[str, int] = {}
    epoch: str = ""
    parent_epochs: dict[str, str] = {}
    quarantine: dict[date, int] = {}
    reserve: dict[date, int] = {}

    @property
    def live(self) -> set[int]:
        return {each for load in self.loads.values() for each in load.live}

    @property
    def suffixes(self) -> dict[int, str]:
        return {each: end for load in self.loads.values() for each, end in load.suffixes.items()}


def reserve_of(table: Silver) -> str:
    """A private table of typed rows that are not in silver, but may return to it."""
    return f"{private_folder(table.asset)}/reserve"


class StoredSilver:
    """A silver table and all that it is made from, as they are now."""

    def __init__(self, table: Silver, run: Run) -> None:
        self.table = table
        self.run = run
        self.sources = PinnedTables(run)
        self.silver, self.quarantine, self.reserve = (
            run.lakehouse.open(asset, rebuilding=run.full_refresh)
            for asset in (table.asset, table.quarantine, reserve_of(table))
        )
        self.bronze = self.sources.snapshot(table.source)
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
        fields: dict[str, object] = {"lying": self.lying(day)}
        if load.version == unchanged:
            fields |= {"version": declared_version(self.table), "plan": self.logic.plan}
        if load.version == unchanged or not self.silver.rows[day]:
            fields["unusable"] = self.unusable(load.live)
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
        return self.sources.revisions(self.table.consulted)

    @property
    def parent_epochs(self) -> dict[str, str]:
        states = {each.asset: self.sources.snapshot(each).state for each in self.table.consulted}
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
        """Whether the load replaces every row. The table must have been validated."""
        retyped = self.silver.schema != self.run.schemas[self.table]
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

    def lying(self, day: date) -> tuple[str, ...]:
        return self.ledger.lying.get(day, ()) if self.table.mode == "snapshot" else ()

    def known(self, ids: Iterable[int]) -> list[Delivery]:
        """Without those that have been forgotten."""
        return [self.ledger.by_id[each] for each in ids if each in self.ledger.by_id]

    def unusable(self, ids: Iterable[int]) -> tuple[int, ...]:
        return tuple(each.id for each in self.known(ids) if self.feed.problem(each))


def differing(one: Mapping[date, object], other: Mapping[date, object]) -> set[date]:
    return {day for day in one.keys() | other.keys() if one.get(day) != other.get(day)}
