"""A dashboard's aggregates by day, from the engine. They hold counts of keys, never a key."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from medallion_assets.declarations.dashboard import Chart
from medallion_assets.engine.expressions import col

DAY = "day"
MAX_LABELS = 500


def rows_by_day(rows: DataFrame, date: str) -> DataFrame:
    return rows.select(_day(date)).groupBy(DAY).agg(F.count("*").alias("value"))


def recurrences(rows: DataFrame, date: str, key: str) -> DataFrame:
    """How many keys occur on each day, by the previous day on which they occurred.

    From day a to day b, each key has exactly one occurrence whose previous day is before a.
    """
    seen = rows.select(_day(date), col(key).alias("key")).where(F.col("key").isNotNull())
    previous = F.lag(DAY).over(Window.partitionBy("key").orderBy(DAY))
    steps = seen.distinct().select(DAY, previous.alias("previous"))
    return steps.groupBy(DAY, "previous").agg(F.count("*").alias("value"))


def sums(rows: DataFrame, date: str, chart: Chart, only: list[str] | None) -> DataFrame:
    """By day, and by label if the chart has any. `only` leaves the other labels out."""
    if not chart.by:
        return rows.groupBy(_day(date)).agg(_total(chart.sum))
    chosen = rows if only is None else rows.where(_label(chart.by).isin(only))
    return chosen.groupBy(_day(date), _label(chart.by).alias("label")).agg(_total(chart.sum))


def leading_labels(rows: DataFrame, chart: Chart) -> tuple[list[str], int]:
    """The labels with the largest totals, and how many others there are."""
    if not chart.by:
        return [], 0
    totals = rows.groupBy(_label(chart.by).alias("label")).agg(_total(chart.sum))
    largest = totals.orderBy(F.desc("value"), "label").limit(MAX_LABELS + 1)
    labels = largest.toArrow()["label"].to_pylist()
    return labels[:MAX_LABELS], totals.count() - MAX_LABELS if len(labels) > MAX_LABELS else 0


def _day(date: str) -> Column:
    return col(date).cast("date").alias(DAY)


def _label(name: str) -> Column:
    return F.coalesce(col(name).cast("string"), F.lit(""))


def _total(measure: str) -> Column:
    """Passes over NaN, infinity and what could add up to it, since JSON has neither."""
    value = col(measure).cast("double")
    return F.sum(F.when(F.abs(value) < 1e290, value).otherwise(0.0)).alias("value")
