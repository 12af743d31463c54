"""One load of one table inside a Dagster run, and the events that tell of it."""

from collections.abc import Callable, Collection, Iterable
from datetime import date

import dagster as dg

from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Bronze, Table
from medallion_assets.loads.bronze.files_check import check_files
from medallion_assets.loads.load import load
from medallion_assets.loads.publish import stopped
from medallion_assets.loads.run import Run
from medallion_assets.operations.unloaded_inputs import require_inputs_loaded
from medallion_assets.orchestration.internals import announce_attempt, log_evaluations
from medallion_assets.orchestration.metadata import Materializations, check_fields
from medallion_assets.orchestration.runtime import asset_key

# In both, whatever goes wrong becomes an error in the results, so that the other tables go on.


def attempt_load(
    table: Table, dates: Collection[date], run: Run, say: Callable[[str], None]
) -> list[LoadResult]:
    def on_progress(done: int) -> None:
        say(f"{table.asset}: {done:,} of {len(dates):,} dates are done.")

    try:
        require_inputs_loaded(table, max(dates), run)
        return load(table, dates, run, on_progress)
    except Exception as error:
        return stopped(table, sorted(dates), error)


def attempt_files_check(table: Bronze, dates: Collection[date], run: Run) -> list[LoadResult]:
    try:
        return check_files(table, dates, run) if dates else []
    except Exception as error:
        return stopped(table, sorted(dates), error)


def log_loads(
    table: Table, loads: Iterable[LoadResult], context: dg.OpExecutionContext, run: Run
) -> None:
    """An op can yield only for its own partitions, but can log for any."""
    materializations = Materializations(table, run)
    for each in (each for each in loads if run.project.has_partition(each.load_date)):
        if each.error:
            announce_attempt(context, asset_key(table.asset), str(each.load_date))
        for materialization in materializations.of_load(each):
            context.log_event(materialization)
        log_checks(table, [each], context)


def log_checks(table: Table, loads: Iterable[LoadResult], context: dg.OpExecutionContext) -> None:
    for each in loads:
        results = [check_fields(table, result, each.load_date) for result in each.results]
        log_evaluations(context, asset_key(table.asset), str(each.load_date), results)
