"""The findings of `no_outliers`, `fresh` and `no_gaps`: what to show of a unit, and if it holds."""

from collections.abc import Collection
from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DateType

from medallion_assets.declarations import names
from medallion_assets.declarations.series_conditions import Fresh, NoGaps, NoOutliers
from medallion_assets.engine.expressions import col, is_true, with_comparable
from medallion_assets.quality.column_kinds import NUMBER, TIME, WHOLE, is_kind, typed_column

Findings = tuple[DataFrame, Column]
_FEWEST_VALUES = 10
# Each turns an absolute deviation into the standard one, for normally distributed values.
_FROM_MEDIAN, _FROM_MEAN = 1.4826, 1.2533
_DAY = 86_400


def outliers(frame: DataFrame, condition: NoOutliers, dates: Collection[date] | None) -> Findings:
    """The rows of `dates` against the whole table, so that an old outlier fails no later load."""
    value, _ = typed_column(frame, condition.column, NUMBER)
    number = value.cast("double")
    finite = ~F.isnan(number) & (F.abs(number) != float("inf"))
    numbers = frame.where(finite).select(number.alias("_number"))
    centre = numbers.agg(F.median("_number").alias("_median"))
    distance = F.abs(col("_number") - col("_median"))
    typical = F.median(distance)
    # Where most values are equal, the median deviation is 0.
    spread = F.when(typical > 0, typical * _FROM_MEDIAN).otherwise(F.avg(distance) * _FROM_MEAN)
    norm = numbers.crossJoin(centre).agg(
        F.max("_median").alias("_median"),
        (spread * condition.deviations).alias("_margin"),
        F.count("*").alias("_values"),
    )
    judged = frame if dates is None else frame.where(col(names.LOAD_DATE).isin(sorted(dates)))
    place = [names.ROW_ID] if names.ROW_ID in frame.columns else []
    units = judged.where(value.isNotNull()).select(*place, value).crossJoin(norm)
    near = F.abs(number - col("_median")) <= col("_margin")
    return units, finite & ((col("_values") < _FEWEST_VALUES) | is_true(near))


def freshness(frame: DataFrame, condition: Fresh, day: date) -> Findings:
    """Later loads count too, as they may have superseded the rows of a date that is run again."""
    value, kind = typed_column(frame, condition.column, TIME)
    # One mistyped year would otherwise keep the table fresh for good.
    past = value.cast("date") <= F.greatest(col(names.LOAD_DATE), F.lit(day))
    newest = F.coalesce(F.max(F.when(past, value)), F.min(value))
    units = frame.agg(newest.alias("_newest"), F.count("*").alias("_rows"))
    end_of_day = ((day - date(1970, 1, 1)).days + 1) * _DAY
    seconds = F.unix_seconds(col("_newest").cast("timestamp"))
    age = F.lit(end_of_day) - seconds - (_DAY if isinstance(kind, DateType) else 0)
    return units, F.coalesce(age <= condition.hours * 3600, col("_rows") == 0)


def gaps(frame: DataFrame, condition: NoGaps) -> Findings:
    value, kind = typed_column(frame, condition.column, WHOLE, TIME)
    groups = names.resolve(condition.by, frame.columns, role="by=")
    frame, by = with_comparable(frame, groups), [col(name) for name in groups]
    daily = is_kind(kind, TIME)
    point = value.cast("date" if daily else "bigint").alias("_next")
    points = frame.where(value.isNotNull()).select(*by, point).distinct()
    # A constant stands in for no groups, or PySpark prints a warning at each load.
    previous = F.lag("_next").over(Window.partitionBy(*by or [F.lit(0)]).orderBy("_next"))
    units = points.select(*by, previous.alias("_after"), "_next")
    if daily:
        step = F.datediff("_next", "_after")
    else:  # the difference of two 64-bit integers may not fit in one
        step = col("_next").cast("decimal(20,0)") - col("_after").cast("decimal(20,0)")
    return units, F.coalesce(step <= condition.step, F.lit(True))
