"""The version of what a table's Python functions ask of the engine."""

import io
import uuid
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from datetime import UTC, datetime

from pyspark.sql import DataFrame

from medallion_assets.declarations.conditions import Function
from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.engine.plans.digest import request_of
from medallion_assets.engine.plans.request import Request, as_input, sql_reads_clock
from medallion_assets.loads.compile import no_typed_rows
from medallion_assets.loads.discretion import quietly
from medallion_assets.loads.per_load import Trial, marked_result
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.run import Logic, Run
from medallion_assets.quality.gold_rows import stamped
from medallion_assets.quality.predicates import to_column
from medallion_assets.quality.transform import fetches_rows, reads_origin, transform


def plan_version(table: Silver | Gold, run: Run, pinned: PinnedTables | None = None) -> str:
    """Covers the plans of the table's functions, and the code of their UDFs. It writes nothing.

    What cannot be fingerprinted, or fails, gives a version that never comes again. A silver table
    with no function gives "", and starts no engine.
    """
    if isinstance(table, Silver) and not table.transform and not any(_rule_functions(table)):
        return ""
    _ = run.lakehouse.spark  # an engine that cannot start is no change of logic
    try:
        with redirect_stdout(io.StringIO()), quietly(table, run):
            if isinstance(table, Silver):
                return _silver_version(table, run)
            pinned = pinned or PinnedTables(run)
            if table.per_load:
                return per_load_version(table, trial_on_stored(table, pinned), run)
            inputs = [pinned.read(each) for each in table.inputs]
            return whole_version(table, marked_result(table, inputs), run)
    except (Exception, SystemExit):  # the load reports it
        return _never_again()


def logic_of(table: Silver, run: Run) -> Logic:
    if table not in run.logic:
        run.logic[table] = Logic(plan_version(table, run), _reads_origin(table, run))
    return run.logic[table]


def _reads_origin(table: Silver, run: Run) -> bool | None:
    if table.transform is None:
        return False
    typed = no_typed_rows(table, run)
    # A load reports the fault.
    with suppress(Exception), redirect_stdout(io.StringIO()), quietly(table, run):
        return reads_origin(typed, table)
    return None


def trial_on_stored(table: Gold, pinned: PinnedTables) -> Trial:
    """On the earliest date, so that a new one changes nothing that the trial sees."""
    first, *others = table.inputs
    earliest = sorted(pinned.stored(first).rows)[:1]
    return Trial(table, [pinned.read(first, earliest), *map(pinned.read, others)])


def whole_version(table: Gold, result: DataFrame, run: Run) -> str:
    """The `plan_version`, for a load that has the function's `marked_result` already."""
    return _version(table, result, run)


def per_load_version(table: Gold, trial: Trial, run: Run) -> str:
    """The `plan_version`, for a load that has tried the function already."""
    # What a function does with rows in Python may show on other dates than the one tried.
    code = python_logic(table.function).digest if trial.reads_rows else ""
    return fingerprint(_version(table, trial.result, run, trial.request), code)


def _version(
    table: Silver | Gold, result: DataFrame, run: Run, request: Request | None = None
) -> str:
    requests = [request or request_of(result)]
    if functions := list(_rule_functions(table)):
        rows = stamped(result, run.project.start) if isinstance(table, Gold) else result
        judged = as_input(rows, "judged")
        requests.append(request_of(judged.select(*(to_column(f, judged) for f in functions))))
    if not all(each.complete for each in requests):
        return _never_again()
    reads_clock = any(each.reads_clock for each in requests) or any(
        sql_reads_clock(text) for rule in table.rules for text in rule.sql
    )
    daily = reads_clock and isinstance(table, Gold)
    days = (datetime.now(UTC).date(), run.project.today()) if daily else ()
    return fingerprint([each.digest for each in requests], days)


def _silver_version(table: Silver, run: Run) -> str:
    blank = as_input(run.lakehouse.empty(no_typed_rows(table, run).schema), 0)
    # What it does with rows in Python does not show in its plan for no rows.
    code = python_logic(table.transform).digest if fetches_rows(blank, table) else ""
    return fingerprint(_version(table, transform(blank, table), run), code)


def _rule_functions(table: Silver | Gold) -> Iterator[Function]:
    for rule in table.rules:
        yield from (each for each in (rule.condition, rule.where) if isinstance(each, Function))


def _never_again() -> str:
    return uuid.uuid4().hex
