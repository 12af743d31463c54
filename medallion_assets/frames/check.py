"""`ma.check`: the same rules on any DataFrame, with no Dagster and no table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.results import CheckResult, Counts, Outcome
from medallion_assets.declarations.rules import Rule, RulesLike, flatten, require_distinct_names
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError
from medallion_assets.frames.sensitive import frame_errors, frame_visibility, masked_frame
from medallion_assets.loads.audit import audit_rules
from medallion_assets.loads.rule_checks import check_rule
from medallion_assets.quality.judge import REJECTED, VERDICT_COLUMNS, judge
from medallion_assets.quality.references import parents_of
from medallion_assets.quality.silver_rows import status_columns
from medallion_assets.quality.table_rules import Reader
from medallion_assets.quality.visibility import Visibility


@dataclass(frozen=True)
class Checked:
    """
    Attributes:
        kept: The rows that no drop or fail rule rejects, with `_quality_status` and `_warnings`.
        rejected: The others, with `_rules` and `_reason`.
        counts: How many of each.
        results: Each rule's counts, outcome and sample rows, by its name.
    """

    kept: DataFrame
    rejected: DataFrame
    counts: Counts
    results: Mapping[str, CheckResult]

    @property
    def ok(self) -> bool:
        """No fail rule is broken."""
        return all(result.outcome != Outcome.FAILED for result in self.results.values())


def check(
    frame: DataFrame, rules: RulesLike, *, tables: Mapping[Silver | Gold, DataFrame] | None = None
) -> Checked:
    """Judges the rows now for the counts; `kept` and `rejected` stay lazy.

    Args:
        frame: A batch DataFrame, of any engine.
        rules: Such as `[ma.expect(...), ...]`, or a declared table's `.rules`.
        tables: The rows of each table that `references` or `reconciles` names.
    """

    def read(table: Silver | Gold) -> DataFrame:
        if table not in (tables or {}):
            raise DeclarationError(f"give its rows with tables={{{table.name}: DataFrame}}.")
        return (tables or {})[table]

    if frame.isStreaming:
        raise DeclarationError("ma.check takes a batch. For a stream, use ma.write_stream.")
    today = datetime.now(UTC).date()
    dated = names.LOAD_DATE in frame.columns
    listed = flatten(rules)
    rows = frame if dated else frame.withColumn(names.LOAD_DATE, F.lit(today))
    visibility = frame_visibility(rows.columns, listed)
    with frame_errors(listed, rows.columns):
        judged = judge_frame(rows, listed, read, visibility)
        kept, rejected = split(judged)
        audit = audit_rules("", judged, listed, dates=[today], whole=kept, read=read)
    load = masked_frame(audit.results[today], listed, visibility)
    added = [] if dated else [names.LOAD_DATE]
    found = {result.check.name: result for result in load.results}
    results = {rule.name: found[rule.name] for rule in listed}
    return Checked(kept.drop(*added), rejected.drop(*added), load.counts, results)


def judge_frame(
    frame: DataFrame, rules: Sequence[Rule], read: Reader, visibility: Visibility
) -> DataFrame:
    """An earlier verdict, as on rows read from silver or quarantine, is replaced."""
    require_distinct_names(rules)
    rows = frame.drop(*VERDICT_COLUMNS, names.QUALITY_STATUS, names.WARNINGS)
    for rule in rules:
        check_rule(rule, rows, read, key=())
    return judge(rows, rules, parents_of(rules, read), visibility=visibility)


def split(judged: DataFrame) -> tuple[DataFrame, DataFrame]:
    """The kept rows and the rejected ones."""
    kept = judged.where(~col(REJECTED)).withColumns(status_columns()).drop(*VERDICT_COLUMNS)
    return kept, judged.where(col(REJECTED)).drop(REJECTED)
