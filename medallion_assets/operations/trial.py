"""Tries a condition on a table's stored rows, and writes nothing."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from pyspark.sql.types import StructType

from medallion_assets.declarations import names
from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.rules import expect
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.errors import MedallionError
from medallion_assets.frames.check import judge_frame
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.row_reports import report_rows
from medallion_assets.loads.rule_columns import rule_columns
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.sensitive.grading import Grading
from medallion_assets.loads.sensitive.samples import shown_rows
from medallion_assets.loads.validate import check_rule, validate
from medallion_assets.sources.ledger import Ledger


def try_condition(
    table: Silver | Gold, condition: str, where: str | None, run: Run
) -> list[LoadResult]:
    """One report for each load date, with the result of that one rule."""
    if not condition.strip():
        raise MedallionError('The condition is empty. Give Spark SQL text, such as "amount > 0".')
    sources = PinnedTables(run)
    stored = sources.snapshot(table)
    if not stored.rows:
        raise MedallionError(f"{table.asset} has no rows to try a rule on. Load it first.")
    rule = expect("trial", condition, where=where)
    validate([table], run)
    visibility = Grading.of(run).stored(table)
    named = [field for field in stored.schema if visibility.may_name(field.name)]
    # On no rows, the engine's own words about a slip in the condition can be shown.
    check_rule(rule, run.lakehouse.empty(StructType(named)), sources.read, key=())
    with run.lakehouse.explained(), discreetly(table, run):
        judged = judge_frame(stored.read(), [rule], sources.read, visibility)
        days = sorted(stored.rows)
        reports = report_rows(
            table.asset, judged, [rule], days=days, whole=judged, read=sources.read
        )
        suspects = rule_columns([rule], table, stored.schema.names, run)
        samples = [row for report in reports for row in report.results[0].samples]
        shown = iter(shown_rows(samples, visibility, suspects, table, run))
    if isinstance(table, Silver):
        shown = map(partial(_with_place, ledger=Ledger.of(sources.snapshot(table.source))), shown)
    return [
        replace(
            report, results=(replace(result, samples=tuple(islice(shown, len(result.samples)))),)
        )
        for report in reports
        for result in report.results
    ]


def _with_place(row: dict[str, Any], ledger: Ledger) -> dict[str, Any]:
    """With the file and row that its `_row_id` stands for. Of copies, it names the last."""
    file, _, number = names.bronze_row_id(row[names.ROW_ID]).partition("-")
    paths = {names.file_id(each.digest): each.path for each in ledger.deliveries}
    return row | {names.SOURCE_FILE: paths.get(file), names.SOURCE_ROW: number}
