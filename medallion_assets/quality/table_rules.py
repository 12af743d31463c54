"""Rules that judge a table as a whole."""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from decimal import Decimal

from pyspark.sql import DataFrame, GroupedData
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, FloatType

from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.conditions import Aggregate, Reconciles, Unique
from medallion_assets.declarations.names import resolve
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.series_conditions import Fresh, NoGaps, NoOutliers
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.expressions import all_of, col, is_true, records, with_comparable
from medallion_assets.quality import series
from medallion_assets.quality.predicates import in_scope
from medallion_assets.quality.tally import sample_columns

Reader = Callable[[Silver | Gold], DataFrame]
HOLDS = "_holds"
WEIGHT = "_weight"


def judge_table(
    frame: DataFrame, rule: Rule, read: Reader, day: date, dates: Collection[date] | None
) -> CheckResult:
    """Counts rows for `unique`, and groups for conditions on aggregates.

    `day` is the load date, and `dates` are those whose rows are new, or None for all.
    """
    units = findings(frame, rule, read, day, dates)
    failing = F.when(~col(HOLDS), col(WEIGHT))
    [counts] = records(units.agg(F.sum(WEIGHT).alias("total"), F.sum(failing).alias("failed")))
    samples = []
    if counts["failed"]:
        shown = [name for name in units.columns if name not in (HOLDS, WEIGHT)]
        offenders = units.where(~col(HOLDS)).select(*sample_columns(units, shown))
        samples = records(offenders.orderBy(*map(col, shown)).limit(SAMPLE_SIZE))
    total, failed = counts["total"] or 0, counts["failed"] or 0
    return CheckResult(Check.of(rule), total, failed, samples=tuple(samples))


def findings(
    frame: DataFrame, rule: Rule, read: Reader, day: date, dates: Collection[date] | None = None
) -> DataFrame:
    """One row for each unit that the rule judges: what to show of it, `_holds` and `_weight`."""
    scoped = frame.where(in_scope(rule, frame)) if rule.where else frame
    match rule.condition:
        case Unique() as condition:
            return _unique(scoped, condition)
        case Aggregate() as condition:
            return _aggregate(scoped, condition)
        case Reconciles() as condition:
            return _reconciles(scoped, read(condition.other), condition)
        case NoOutliers() as condition:
            return _one_each(series.outliers(scoped, condition, dates))
        case Fresh() as condition:
            return _one_each(series.freshness(scoped, condition, day))
        case NoGaps() as condition:
            return _one_each(series.gaps(scoped, condition))
    raise NotImplementedError(rule.condition)


def _one_each(found: series.Findings) -> DataFrame:
    units, holds = found
    return units.withColumns({HOLDS: holds, WEIGHT: F.lit(1)})


def _grouped(frame: DataFrame, names: Sequence[str]) -> GroupedData:
    return with_comparable(frame, names).groupBy(*map(col, names))


def _unique(frame: DataFrame, condition: Unique) -> DataFrame:
    columns = resolve(condition.columns, frame.columns, role="unique")
    groups = _grouped(frame, columns).agg(F.count("*").alias("_rows"))
    repeated = (col("_rows") > 1) & all_of(col(name).isNotNull() for name in columns)
    return groups.withColumns({HOLDS: ~repeated, WEIGHT: col("_rows")})


def _aggregate(frame: DataFrame, condition: Aggregate) -> DataFrame:
    by = resolve(condition.by, frame.columns, role="by=")
    groups = _grouped(frame, by).agg(
        F.expr(condition.sql).alias(HOLDS), F.count("*").alias("_rows")
    )
    # Over no rows a sum is NULL, which says nothing against the table.
    holds = F.coalesce(col(HOLDS), col("_rows") == 0)
    return groups.withColumns({HOLDS: holds, WEIGHT: F.lit(1)})


def _reconciles(frame: DataFrame, other: DataFrame, condition: Reconciles) -> DataFrame:
    def measured(table: DataFrame, measure: str, name: str) -> DataFrame:
        by = resolve(condition.by, table.columns, role="by=")
        return _grouped(table, by).agg(F.expr(measure).alias(name)).toDF(*condition.by, name)

    ours = measured(frame, condition.measure, "_here")
    theirs = measured(other, condition.other_measure, "_there")
    # A union pairs groups whose key is NULL, as a join would not.
    paired = (
        ours.unionByName(theirs, allowMissingColumns=True)
        .groupBy(*map(col, condition.by))
        .agg(*(F.coalesce(F.max(side), F.lit(0)).alias(side) for side in ("_here", "_there")))
    )
    margin = F.lit(Decimal(str(condition.within)))
    if any(
        isinstance(paired.schema[n].dataType, DoubleType | FloatType) for n in paired.columns[-2:]
    ):
        margin += F.abs("_there") * 1e-9  # floating-point sums depend on their order
    holds = F.abs(col("_here") - col("_there")) <= margin
    return paired.withColumns({HOLDS: is_true(holds), WEIGHT: F.lit(1)})
