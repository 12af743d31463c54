"""One load of any table."""

from dataclasses import replace
from datetime import date

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.errors import ConflictError, LoadError
from medallion_assets.loads.bronze.load import load_bronze
from medallion_assets.loads.gold.load import load_gold
from medallion_assets.loads.logic_marks import mark_logic
from medallion_assets.loads.refusals import record_consent, require_nothing_lost
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.silver.load import load_silver
from medallion_assets.loads.validate import validate


def load(table: Table, load_date: date, run: Run) -> list[LoadResult]:
    """Returns the report of `load_date`, then those of other dates that the load changed.

    A load that cannot be published has the cause in its report's `error`.
    """
    run.grading.clear()  # an earlier load may have changed what the tables hold
    validate([table], run)
    try:
        reports = _load(table, load_date, run)
    except LoadError as error:
        return [LoadResult(asset=table.asset, load_date=load_date, error=str(error))]
    if table.upstream and not reports[0].held_back_by:
        mark_logic(table, run)
    return list(map(_without_private, reports))


@retry(
    retry=retry_if_exception_type(ConflictError),
    wait=wait_random_exponential(max=20),
    stop=stop_after_attempt(8),
    reraise=True,
)
def _load(table: Table, load_date: date, run: Run) -> list[LoadResult]:
    with run.lakehouse.explained(), declaring(table.asset, table.origin), discreetly(table, run):
        require_nothing_lost(table, run)
        if isinstance(table, Bronze):
            record_consent(table, run)
            return load_bronze(table, load_date, run)
        if isinstance(table, Silver):
            return load_silver(table, load_date, run)
        assert isinstance(table, Gold)
        return load_gold(table, load_date, run)


def _without_private(report: LoadResult) -> LoadResult:
    results = (replace(each, measured=None) if each.private else each for each in report.results)
    return replace(report, results=tuple(results))
