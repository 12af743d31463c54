"""One load of one table inside a Dagster run, and the events that tell of it."""

from collections.abc import Callable, Iterable
from datetime import date

import dagster as dg

from medallion_assets.declarations.results import LoadReport
from medallion_assets.declarations.tables import Bronze, Table
from medallion_assets.errors import MedallionError
from medallion_assets.layers.bronze.files_check import check_files
from medallion_assets.layers.failures import describe_crash
from medallion_assets.layers.load import load
from medallion_assets.layers.run import Run
from medallion_assets.layers.unloaded_inputs import require_inputs_loaded
from medallion_assets.orchestration.internals import log_evaluations
from medallion_assets.orchestration.metadata import Materializations, check_fields
from medallion_assets.orchestration.runtime import asset_key


def attempt_load(table: Table, day: date, run: Run) -> list[LoadReport]:
    def loaded() -> list[LoadReport]:
        require_inputs_loaded(table, day, run)
        return load(table, day, run)

    return _reported(table, day, loaded)


def attempt_files_check(table: Bronze, day: date, run: Run) -> LoadReport:
    return _reported(table, day, lambda: [check_files(table, day, run)])[0]


def _reported(table: Table, day: date, work: Callable[[], list[LoadReport]]) -> list[LoadReport]:
    """Whatever goes wrong becomes the report's error, so that the other tables go on."""
    try:
        return work()
    except (MedallionError, OSError) as error:
        cause = str(error)
    except Exception as error:
        cause = describe_crash(error)
    return [LoadReport(asset=table.asset, load_date=day, error=cause)]


def log_reports(
    table: Table, reports: Iterable[LoadReport], context: dg.OpExecutionContext, run: Run
) -> None:
    """An op can yield only for its own partition, but can log for any."""
    materializations = Materializations(table, run)
    for report in (each for each in reports if run.project.has_partition(each.load_date)):
        for materialization in materializations.of_report(report):
            context.log_event(materialization)
        log_results(table, report, context)


def log_results(table: Table, report: LoadReport, context: dg.OpExecutionContext) -> None:
    key, day = asset_key(table.asset), report.load_date
    results = [check_fields(table, result, day) for result in report.results]
    log_evaluations(context, key, str(day), results)
