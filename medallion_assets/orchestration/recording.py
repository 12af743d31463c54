"""One load of one table inside a Dagster run, and the events that tell of it."""

from collections.abc import Callable, Iterable
from datetime import date

import dagster as dg

from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Bronze, Table
from medallion_assets.errors import MedallionError
from medallion_assets.loads.bronze.files_check import check_files
from medallion_assets.loads.failures import describe_crash
from medallion_assets.loads.load import load
from medallion_assets.loads.run import Run
from medallion_assets.operations.unloaded_inputs import require_inputs_loaded
from medallion_assets.orchestration.internals import log_evaluations
from medallion_assets.orchestration.metadata import Materializations, check_fields
from medallion_assets.orchestration.runtime import asset_key


def attempt_load(table: Table, day: date, run: Run) -> list[LoadResult]:
    def loaded() -> list[LoadResult]:
        require_inputs_loaded(table, day, run)
        return load(table, day, run)

    return _reported(table, day, loaded)


def attempt_files_check(table: Bronze, day: date, run: Run) -> LoadResult:
    return _reported(table, day, lambda: [check_files(table, day, run)])[0]


def _reported(table: Table, day: date, work: Callable[[], list[LoadResult]]) -> list[LoadResult]:
    """Whatever goes wrong becomes the report's error, so that the other tables go on."""
    try:
        return work()
    except (MedallionError, OSError) as error:
        cause = str(error)
    except Exception as error:
        cause = describe_crash(error)
    return [LoadResult(asset=table.asset, load_date=day, error=cause)]


def log_reports(
    table: Table, reports: Iterable[LoadResult], context: dg.OpExecutionContext, run: Run
) -> None:
    """An op can yield only for its own partition, but can log for any."""
    materializations = Materializations(table, run)
    for report in (each for each in reports if run.project.has_partition(each.load_date)):
        for materialization in materializations.of_report(report):
            context.log_event(materialization)
        log_results(table, report, context)


def log_results(table: Table, report: LoadResult, context: dg.OpExecutionContext) -> None:
    key, day = asset_key(table.asset), report.load_date
    results = [check_fields(table, result, day) for result in report.results]
    log_evaluations(context, key, str(day), results)
