"""A dashboard's aggregates by day, as the engine computes them. No key is among them."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from medallion_assets.quality.frames import col
from medallion_assets.quality.parsing.zones import within_calendar

DAY = "day"


def local_day(instant: str, zone: str) -> Column:
    return within_calendar(F.from_utc_timestamp(col(instant), zone)).cast("date")


def day_of(date: str) -> Column:
    return col(date).cast("date").alias(DAY)


def rows_by_day(rows: DataFrame, date: str) -> DataFrame:
    return rows.select(day_of(date)).groupBy(DAY).agg(F.count("*").alias("value"))


def recurrences(rows: DataFrame, date: str, key: str) -> DataFrame:
    """How many keys occur on each day, by the previous day on which they occurred.

    From day a to day b, each key has exactly one occurrence whose previous day is before a.
    """
    seen = rows.select(day_of(date), col(key).alias("key")).where(F.col("key").isNotNull())
    previous = F.lag(DAY).over(Window.partitionBy("key").orderBy(DAY))
    steps = seen.distinct().select(DAY, previous.alias("previous"))
    return steps.groupBy(DAY, "previous").agg(F.count("*").alias("value"))


def sums(rows: DataFrame, date: str, measure: str) -> DataFrame:
    return rows.groupBy(day_of(date)).agg(_total(measure))


def label_totals(rows: DataFrame, measure: str, by: str) -> DataFrame:
    """The largest first."""
    totals = rows.groupBy(_label(by)).agg(_total(measure))
    return totals.orderBy(F.desc("value"), "label")


def sums_by_label(
    rows: DataFrame, date: str, measure: str, by: str, only: list[str] | None
) -> DataFrame:
    chosen = rows if only is None else rows.where(_text(by).isin(only))
    return chosen.groupBy(day_of(date), _label(by)).agg(_total(measure))


def _text(name: str) -> Column:
    return F.coalesce(col(name).cast("string"), F.lit(""))


def _label(name: str) -> Column:
    return _text(name).alias("label")


def _total(measure: str) -> Column:
    """Passes over NaN, infinity and what could add up to it, since JSON has neither."""
    value = col(measure).cast("double")
    return F.sum(F.when(F.abs(value) < 1e290, value).otherwise(0.0)).alias("value")
