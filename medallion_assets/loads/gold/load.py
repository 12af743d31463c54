"""The steps of a load, for a gold table. It is published whole or not at all."""

from collections.abc import Set
from datetime import date
from functools import partial
from typing import Any

from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Bronze, Gold
from medallion_assets.engine.expressions import col
from medallion_assets.errors import ConflictError, HeldBackError, LoadError
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.results_log import measurements
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.audit import Audit, Series
from medallion_assets.loads.blocks import Block, Blocks
from medallion_assets.loads.gold.answer import Answer, Function
from medallion_assets.loads.gold.state import StoredGold
from medallion_assets.loads.gold.tracing import trace_fault
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.plan import Reason, Request, State, Unit
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import sensitivity_version, visibility_of
from medallion_assets.loads.steps import CompiledTable, Judged, Merged
from medallion_assets.quality.judge import REJECTED, VERDICT_COLUMNS, judge


class CompiledGold(CompiledTable[Answer]):
    table: Gold
    input: Function

    def __init__(self, table: Gold, stage: Stage, run: Run) -> None:
        self._stored = stored = StoredGold(table, run, _pinned_inputs(table, run))
        self.table, self.run, self.input = table, run, Function(stored, stage, run)
        self.blocks, self.blocked = stored.blocks, stored.blocks.read()
        self._stage = stage

    def state(self, request: Request) -> State:
        repaired = self._stored.dates_to_repair(self.input.logic)
        due = {Reason.REPAIR: repaired, Reason.RETRY: set(self.blocked)}
        return State(self._stored.state.first_input, due, all_or_nothing=True)

    def judge(self, rows: Answer) -> Judged:
        parents = self._stored.pinned.parents(self.table)
        visibility = visibility_of(self.table, self.run)
        verdicts = judge(rows.rows, self.table.rules, parents, visibility=visibility)
        judged = self._stage.write(verdicts)
        if self.table.per_load and judged.rows.keys() - rows.dates:
            raise LoadError(
                "the function moved rows to another load date, or gave rows with none. Under "
                "per_load=True it must leave load_date as it is. Mend that, or drop per_load."
            )
        rejected = judged.frame.where(col(REJECTED)).drop(REJECTED)
        staged = self._stage.write(rejected, on=judged.rows if self._stored.quarantine else ())
        return Judged(rows.dates | judged.rows.keys(), judged, staged)

    def merge(self, unit: Unit, judged: Judged) -> Merged:
        good = judged.rows.frame.where(~col(REJECTED)).drop(*VERDICT_COLUMNS)
        kept = self._stage.write(good, on=judged.rows.rows)
        return Merged(judged, publish.Change.replacing(self._stored.gold, kept, judged.dates))

    def audit(self, unit: Unit, merged: Merged) -> Audit:
        table, judged = self.table, merged.judged
        asked = sorted(unit.taking) if table.per_load else [unit.lead]
        audit = Audit(table.asset, judged.rows.frame, judged.dates if table.per_load else asked)
        audit.of_rows([Check.of(rule) for rule in table.rules if rule.on_rows])
        if not audit.failing:  # or the other rules would miss the rows at fault, and mean nothing
            whole, read = merged.table.result(), self._stored.pinned.read
            audit.of_table(whole, table.rules, read, asked, self._series(unit, merged))
        if not table.per_load:
            audit.answer_for(unit.taking)
        return audit

    def commit(self, unit: Unit, merged: Merged) -> None:
        stored, judged = self._stored, merged.judged
        if stored.quarantine:
            stored.quarantine = publish.replace(stored.quarantine, judged.rejected, judged.dates)
        publish.commit(merged.table.trimmed(), stored.current_state(self.input.logic))

    def versions(self, day: date, taking: Set[date]) -> dict[str, str]:
        return {"inputs": self._stored.inputs_version()}

    def explain(self, unit: Unit, audit: Audit, day: date, block: Block) -> dict[str, Any]:
        leads = day in (audit.faulty or block.together[-1:])
        return {"trace": trace_fault(self._stored, audit.results[day])} if leads else {}

    def _series(self, unit: Unit, merged: Merged) -> Series:
        stored, kept, dates = self._stored, merged.table.staged.frame, merged.judged.dates
        history = partial(measurements, self.run.lakehouse, self.table.asset)
        if self.table.per_load:
            filled = dates & stored.first_input.rows.keys()
            return Series(
                day=unit.lead, judged=dates, rows=kept, measurable=filled, history=history
            )
        # Whichever date is run, the answer is the current one, and all of it is the load.
        inputs = [day for each in self.table.inputs for day in stored.pinned.stored(each).rows]
        day = max([unit.lead, *inputs])
        rows = kept.withColumn(names.LOAD_DATE, F.lit(day))
        measurable = [day] if inputs or stored.gold.rows else []
        return Series(day=day, rows=rows, measurable=measurable, history=history)


def _pinned_inputs(table: Gold, run: Run) -> PinnedTables:
    """Opens each input between two of its loads. No table above may be blocked."""
    pinned = PinnedTables(run)
    for upstream in with_upstream(table.upstream):
        if isinstance(upstream, Bronze):
            continue
        with run.lakehouse.lock(upstream.asset):  # a load under way has a block too
            blocks = Blocks(run.lakehouse, upstream.asset).read()
            if upstream in table.upstream:
                pinned.stored(upstream)
        if blocks:
            day, block = min(blocks.items(), key=lambda each: bool(each[1].behind))
            if block.runs_elsewhere(run.lakehouse):
                raise ConflictError(f"{upstream.asset} is being loaded on {block.writer}.")
            cause = block.under(sensitivity_version(upstream, run)).cause
            raise HeldBackError(upstream.asset, day, cause)
    return pinned
