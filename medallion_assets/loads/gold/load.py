"""One load of a gold table: the current answer, checked before anyone can read it."""

from collections.abc import Set
from dataclasses import replace
from datetime import date
from functools import partial

from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Bronze, Gold
from medallion_assets.errors import ConflictError
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.results_log import measurements, record_results
from medallion_assets.lakehouse.staging import Stage, Staged
from medallion_assets.loads.blocks import Block, Blocks
from medallion_assets.loads.failures import blocking_on_error, failed_checks
from medallion_assets.loads.gold.answer import compute_answer, require_own_dates
from medallion_assets.loads.gold.state import StoredGold
from medallion_assets.loads.gold.tracing import trace_fault
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.row_reports import report_rows
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import masked, sensitivity_version, visibility_of
from medallion_assets.loads.table_results import Loads
from medallion_assets.quality.frames import col
from medallion_assets.quality.judge import REJECTED, VERDICT_COLUMNS, judge


def load_gold(table: Gold, load_date: date, run: Run) -> list[LoadResult]:
    """Returns a report for `load_date`, then under `per_load` one for each other date computed."""
    with run.lakehouse.writing(table.asset) as stage:
        sources = PinnedTables(run)
        if held_back := _pin_inputs(table, load_date, sources, run):
            return [held_back]
        stored = StoredGold(table, run, sources)
        blocked = stored.blocks.read()  # a damaged one stops the load, and is not written over
        with blocking_on_error(table, stored.blocks, load_date, Block.unfinished(), run):
            answer = compute_answer(stored, load_date, run, stage)
            parents = stored.sources.parents(table)
            visibility = visibility_of(table, run)
            judged = stage.write(judge(answer.rows, table.rules, parents, visibility=visibility))
            require_own_dates(stored, answer, judged)
            dates = answer.dates | judged.rows.keys()
            kept = stage.write(judged.frame.where(~col(REJECTED)).drop(*VERDICT_COLUMNS))
            reports = [
                masked(r, table, run) for r in _report(stored, load_date, dates, judged, kept)
            ]
            if any(report.failures for report in reports):
                reports = _block(stored, reports, blocked.keys(), run)
            else:
                _publish(stored, dates, judged, kept, stage, answer.logic)
        record_results(run.lakehouse, run.id, reports)
        if not reports[0].error:
            for day in stored.blocks.read():
                stored.blocks.lift(day)
    return reports


def _pin_inputs(table: Gold, load_date: date, sources: PinnedTables, run: Run) -> LoadResult | None:
    """Opens each input between two of its loads. Gives a report if a table above is blocked."""
    for upstream in with_upstream(table.upstream):
        if isinstance(upstream, Bronze):
            continue
        with run.lakehouse.lock(upstream.asset):  # a load under way has a block too
            blocks = Blocks(run.lakehouse, upstream.asset).read()
            if upstream in table.upstream:
                sources.snapshot(upstream)
        if not blocks:
            continue
        day, block = min(blocks.items(), key=lambda each: bool(each[1].behind))
        if block.runs_elsewhere(run.lakehouse):
            raise ConflictError(f"{upstream.asset} is being loaded on {block.writer}.")
        cause = block.under(sensitivity_version(upstream, run)).cause
        error = (
            f"{upstream.asset} is blocked on {day}. Mend that load and run it again. "
            f"It stopped on: {cause}"
        )
        return LoadResult(
            asset=table.asset, load_date=load_date, error=error, held_back_by=upstream.asset
        )
    return None


def _block(
    stored: StoredGold, reports: list[LoadResult], blocked: Set[date], run: Run
) -> list[LoadResult]:
    """Only the dates on which a rule broke are blamed. The run's own date may wait behind them."""
    table, lead = stored.table, reports[0].load_date
    on_rows = {rule.name for rule in table.rules if rule.on_rows}
    if any(result.check.name in on_rows for report in reports for result in report.failures):
        # Those rows are missing from what the other rules saw, so their verdicts mean nothing.
        reports = [
            replace(report, results=tuple(r for r in report.results if r.check.name in on_rows))
            for report in reports
        ]
    failing = [report for report in reports if report.failures]
    facts = {"inputs": stored.inputs_version(), "trace": trace_fault(stored, failing[0])}
    causes = {}
    for day in {lead, *blocked, *(report.load_date for report in failing)}:
        block = failed_checks(table, day, failing, run)
        stored.blocks.set(day, block.model_copy(update=facts))
        causes[day] = block.cause
    return [replace(r, error=causes[r.load_date]) for r in reports if r.load_date in causes]


def _report(
    stored: StoredGold, load_date: date, dates: set[date], judged: Staged, kept: Staged
) -> list[LoadResult]:
    table = stored.table
    days = [load_date, *sorted(dates - {load_date})] if table.per_load else [load_date]
    whole = kept.frame
    if untouched := stored.gold.rows.keys() - dates:
        whole = whole.unionByName(stored.gold.read(untouched))
    read = stored.sources.read
    loads = _loads(stored, load_date, dates, kept)
    return report_rows(
        table.asset, judged.frame, table.rules, days=days, whole=whole, read=read, loads=loads
    )


def _loads(stored: StoredGold, load_date: date, dates: set[date], kept: Staged) -> Loads:
    table = stored.table
    history = partial(measurements, stored.gold.store, table.asset)
    if table.per_load:
        filled = dates & stored.first_input.rows.keys()
        return Loads(
            day=load_date, judged=dates, rows=kept.frame, measurable=filled, history=history
        )
    # Whichever date is run, the answer is the current one, and all of it is the load.
    inputs = [day for each in table.inputs for day in stored.sources.snapshot(each).rows]
    day = max([load_date, *inputs])
    rows = kept.frame.withColumn(names.LOAD_DATE, F.lit(day))
    measurable = [day] if inputs or stored.gold.rows else []
    return Loads(day=day, rows=rows, measurable=measurable, history=history)


def _publish(
    stored: StoredGold, dates: set[date], judged: Staged, kept: Staged, stage: Stage, logic: str
) -> None:
    if stored.quarantine:
        rejected = stage.write(judged.frame.where(col(REJECTED)).drop(REJECTED))
        stored.quarantine = publish.replace(stored.quarantine, rejected, dates)
    publish.replace(stored.gold, kept, dates, state=stored.current_state(logic))
