"""One load of any table: compile, plan, read, judge, merge, audit, publish."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date
from typing import Any

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.errors import ConflictError
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.bronze.load import load_bronze
from medallion_assets.loads.gold.load import CompiledGold
from medallion_assets.loads.logic_marks import mark_logic
from medallion_assets.loads.plan import Request, cut, plan
from medallion_assets.loads.publish import Attempt, Outcome, explained, stopped
from medallion_assets.loads.refusals import record_consent, require_nothing_lost
from medallion_assets.loads.run import Run
from medallion_assets.loads.silver.load import CompiledSilver
from medallion_assets.loads.steps import CompiledTable
from medallion_assets.loads.validate import validate


def load(
    table: Table,
    dates: Collection[date],
    run: Run,
    on_progress: Callable[[int], None] = lambda done: None,
) -> list[LoadResult]:
    """Returns a result for each of `dates`, oldest first, then for others that the load changed.

    A date that cannot be published has the cause in its `error`, and holds up no other that could
    go without it. Only a mistake in a declaration is raised. Between units, `on_progress` hears how
    many of the dates are done.
    """
    run.grading.clear()  # an earlier load may have changed what the tables hold
    validate([table], run)
    results: dict[date, LoadResult] = {}
    requests = deque([Request(sorted(dates))])
    while requests:
        request = requests.popleft()
        try:
            outcome = _load_next(table, request, run)
        except Exception as error:  # the table cannot load at all
            outcome = Outcome(stopped(table, request.dates, error))
        requests.extendleft(reversed(outcome.again))
        results |= {each.load_date: each for each in outcome.results}
        if any(each.used_consent and not each.error for each in outcome.results):
            run = run.after_loss_in(table)
        if requests and outcome.results:
            on_progress(len(results.keys() & dates))
    if table.upstream and all(each.results or not each.error for each in results.values()):
        mark_logic(table, run)
    return sorted(results.values(), key=lambda each: (each.load_date not in dates, each.load_date))


@retry(
    retry=retry_if_exception_type(ConflictError),
    wait=wait_random_exponential(max=20),
    stop=stop_after_attempt(8),
    reraise=True,
)
def _load_next(table: Table, request: Request, run: Run) -> Outcome:
    """Loads as many of the request's dates as fit in one unit, and hands back the others."""
    with explained(table, run):
        require_nothing_lost(table, run)
    with explained(table, run), run.lakehouse.writing(table.asset) as stage:
        if isinstance(table, Bronze):
            record_consent(table, run)
            return Outcome(*load_bronze(table, request, stage, run))
        compiled = _compile(table, stage, run)
        first, *later = cut(request, compiled.input.sizes())
        outcome = _load_unit(compiled, first)
        return replace(outcome, again=[*outcome.again, *later])


def _load_unit(table: CompiledTable[Any], request: Request) -> Outcome:
    with Attempt(table, request) as attempt:  # an error or a kill in here leaves a block
        attempt.unit = unit = plan(table.state(request), table.input, request)
        if unit.dates:
            judged = table.judge(table.input.read(unit))
            merged = table.merge(unit, judged)
            attempt.publish_or_block(unit, merged, table.audit(unit, merged))
    return attempt.outcome


def _compile(table: Table, stage: Stage, run: Run) -> CompiledTable[Any]:
    if isinstance(table, Silver):
        return CompiledSilver(table, stage, run)
    assert isinstance(table, Gold)
    return CompiledGold(table, stage, run)
