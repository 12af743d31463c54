"""Tries a condition on a table's stored rows, and writes nothing."""

from dataclasses import replace
from itertools import islice

from pyspark.sql.types import StructType

from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.rules import expect
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.errors import MedallionError
from medallion_assets.frames.check import judge_frame
from medallion_assets.loads.audit import audit_rules
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.rule_checks import check_rule
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.sensitive.grading import Grading
from medallion_assets.loads.sensitive.rule_columns import rule_columns
from medallion_assets.loads.sensitive.samples import shown_rows
from medallion_assets.loads.validate import validate


def try_condition(
    table: Silver | Gold, condition: str, where: str | None, run: Run
) -> list[LoadResult]:
    """One result for each load date, of that one rule."""
    if not condition.strip():
        raise MedallionError('The condition is empty. Give Spark SQL text, such as "amount > 0".')
    pinned = PinnedTables(run)
    stored = pinned.stored(table)
    if not stored.rows:
        raise MedallionError(f"{table.asset} has no rows to try a rule on. Load it first.")
    rule = expect("trial", condition, where=where)
    validate([table], run)
    visibility = Grading.of(run).stored(table)
    named = [field for field in stored.schema if visibility.may_name(field.name)]
    # On no rows, the engine's own words about a mistake in the condition can be shown.
    check_rule(rule, run.lakehouse.empty(StructType(named)), pinned.read, key=())
    with run.lakehouse.explained(), discreetly(table, run):
        judged = judge_frame(stored.read(), [rule], pinned.read, visibility)
        audit = audit_rules(
            table.asset, judged, [rule], dates=stored.rows, whole=judged, read=pinned.read
        )
        loads = list(audit.results.values())
        suspects = rule_columns([rule], table, stored.schema.names, run)
        samples = [row for load in loads for row in load.results[0].samples]
        shown = iter(shown_rows(samples, visibility, suspects, table, run))
    return [
        replace(load, results=(replace(result, samples=tuple(islice(shown, len(result.samples)))),))
        for load in loads
        for result in load.results
    ]
