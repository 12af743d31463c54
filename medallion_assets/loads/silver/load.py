"""The steps of a load, for a silver table."""

import uuid
from collections.abc import Set
from datetime import date
from typing import Any

from medallion_assets.declarations.names import MAX_LOSS_CHECK
from medallion_assets.declarations.tables import Silver
from medallion_assets.declarations.versions import declared_version, headings_version
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.audit import Audit
from medallion_assets.loads.blocks import Block
from medallion_assets.loads.plan import Reason, Request, State, Unit
from medallion_assets.loads.run import Run
from medallion_assets.loads.silver.audit import audit_silver
from medallion_assets.loads.silver.files import Arrivals, Files, Intake
from medallion_assets.loads.silver.judging import judge_arrivals
from medallion_assets.loads.silver.losses import newly_unusable, unusable_history
from medallion_assets.loads.silver.merge import merge
from medallion_assets.loads.silver.migration import migrate
from medallion_assets.loads.silver.parents import turned_dates
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.state import Load, SilverState
from medallion_assets.loads.steps import CompiledTable, Judged, Merged


class CompiledSilver(CompiledTable[Arrivals]):
    table: Silver
    input: Files

    def __init__(self, table: Silver, stage: Stage, run: Run) -> None:
        stored = StoredSilver(table, run)
        stored.upgrade_corrections()
        if stored.has_older_shape and not run.full_refresh:
            migrate(stored, stage)
            stored = StoredSilver(table, run)
        self.table, self.run, self.input = table, run, stored.files
        self.blocks, self.blocked = stored.blocks, stored.blocks.read()
        self._stored, self._stage = stored, stage

    def state(self, request: Request) -> State:
        stored, blocked, loads = self._stored, self.blocked.keys(), self._stored.state.loads
        due = {Reason.REPAIR: stored.torn_dates(blocked)}
        if stored.is_rebuilt:
            due[Reason.REPAIR] |= {
                *loads,
                *stored.silver.rows,
                *(stored.quarantine.rows.keys() - blocked),
            }
        if stored.is_rebuilt and not loads:  # its state is lost, or is of another bronze table
            due[Reason.RESTORE] = set(stored.silver.rows)
        replaying = self.run.replay == self.table.asset
        if self.run.full_refresh or Reason.RESTORE in due:
            due[Reason.RETRY] = (stored.undelivered_dates() | blocked) - request.others
        elif replaying:
            due[Reason.RETRY] = blocked - request.others
            due[Reason.REPLAY] = loads.keys() - request.others
        else:
            due[Reason.RETRY] = self._dates_to_retry(request)
            # Were a date left out for waiting for consent, the loss could get through bit by bit.
            turned = set() if stored.is_rebuilt else turned_dates(stored)
            due[Reason.RECHECK] = turned - self._showing_their_rows()
        versions = {day: load.files_version for day, load in loads.items()}
        return State(versions, due, goes_on=replaying or stored.is_damaged)

    def judge(self, rows: Arrivals) -> Judged:
        refusal = unusable_history(self._stored, rows.intake.selection.live)
        if refusal and not self.run.accepts_loss(self.table.asset):
            raise LoadError(refusal)
        self._stored.feed.require_declared_columns()
        return judge_arrivals(self._stored, rows, self._stage)

    def merge(self, unit: Unit, judged: Judged) -> Merged:
        return merge(self._stored, self._intake(unit), judged, self._stage)

    def audit(self, unit: Unit, merged: Merged) -> Audit:
        return audit_silver(self._stored, self._intake(unit), unit, merged)

    def commit(self, unit: Unit, merged: Merged) -> None:
        """Silver comes last, and records the other two, so a kill between them is found."""
        stored, clock, reserve = self._stored, self.table.processed_at, self._stored.reserve
        if merged.reserve and (reserve.exists or merged.reserve.staged.rows):
            reserve = publish.commit(merged.reserve.trimmed(clock))
        shown = self._showing_their_rows() - unit.taking
        quarantine = self._replace_quarantine(merged, unit.dates - shown)
        change = merged.table.trimmed(clock)
        # Other dates lose only rows whose key a newer row has taken.
        may_lose_keys = change.dates & unit.dates & stored.silver.rows.keys()
        state = SilverState(
            shape=stored.shape,
            source=stored.bronze.id,
            reads_origin=stored.reads_origin,
            last_fix=stored.corrections.last_fix,
            loads=self._loads(self._intake(unit)),
            parents=stored.parents,
            epoch=(not may_lose_keys and stored.state.epoch) or uuid.uuid4().hex,
            parent_epochs=stored.parent_epochs,
            quarantine=quarantine.revisions,
            reserve=reserve.revisions,
        )
        publish.commit(change, state)

    def versions(self, day: date, taking: Set[date]) -> dict[str, str]:
        return {"inputs": self._stored.inputs_of(day, taking), "plan": self._stored.logic.plan}

    def explain(self, unit: Unit, audit: Audit, day: date, block: Block) -> dict[str, Any]:
        arrived = self._intake(unit).live_on(block.together or [day])
        new = [each for each in arrived if each.id not in self._stored.state.live]
        files = block.files or tuple(each.path for each in new or arrived)
        return {"for_loss": _only_loses(audit), "files": files}

    def show_rejected(self, merged: Merged, audit: Audit, dates: Set[date]) -> None:
        if dates and not _only_loses(audit) and not self._stored.quarantine.damage:
            self._replace_quarantine(merged, dates)

    def _intake(self, unit: Unit) -> Intake:
        return self.input.intake(unit.taking, unit.dates)

    def _showing_their_rows(self) -> set[date]:
        """The blocked dates whose quarantine shows the rows that block them."""
        return {day for day, block in self.blocked.items() if not block.for_loss}

    def _dates_to_retry(self, request: Request) -> set[date]:
        """Other dates whose work cannot wait for a run of their own."""
        stored, blocked = self._stored, self.blocked
        # An earlier date has had its turn, but this request may supersede what blocked it.
        later = {day for day in request.others if day > min(request.dates, default=day)}
        mended = {
            day
            for day in blocked.keys() - request.dates - later
            if self.versions(day, {day, *request.dates})
            != {"inputs": blocked[day].inputs, "plan": blocked[day].plan}
        }
        start, ledger = self.run.project.start, stored.ledger
        if early := {d for d in (*ledger.load_dates, *stored.state.loads, *blocked) if d < start}:
            early &= stored.undelivered_dates() | blocked.keys()
        # Their published files are gone, unusable or read anew, so what replaces those comes now.
        unsettled = {each.load_date for each in newly_unusable(stored, stored.state.live)}
        for day, load in stored.state.loads.items():
            known = stored.feed.known(load.live)
            if len(known) < len(load.live) or any(map(ledger.is_read_anew, known)):
                unsettled.add(day)
        unsettled -= request.others if stored.is_rebuilt else {*blocked, *request.others}
        return mended | (early - request.others) | unsettled

    def _replace_quarantine(self, merged: Merged, dates: Set[date]) -> StoredTable:
        rejected = merged.judged.rejected
        quarantine = publish.widened(self._stored.quarantine, rejected.schema)
        quarantine.rebuilding = bool(quarantine.damage)  # or the rows of blocked dates would go
        return publish.replace(quarantine, rejected, dates)

    def _loads(self, intake: Intake) -> dict[date, Load]:
        today: dict[str, Any] = {
            "version": declared_version(self.table),
            "plan": self._stored.logic.plan,
            "headings": headings_version(self.table),
        }
        return {
            day: Load(**dict(taken), **today, corrections=self._stored.corrected(day, intake))
            if day in intake.dates
            else self._stored.state.loads[day]
            for day, taken in intake.taken.items()
        }


def _only_loses(audit: Audit) -> bool:
    """No rule is broken, and a loss that lacks consent is all that stops the load."""
    failures = (each for result in audit.results.values() for each in result.failures)
    return all(each.check.name == MAX_LOSS_CHECK for each in failures)
