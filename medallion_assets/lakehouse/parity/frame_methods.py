"""DataFrame methods that Sail computes otherwise, built from calls that are mended."""

from collections.abc import Callable
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.types import DoubleType, FloatType, NumericType, StringType, StructField

from medallion_assets.declarations.names import quoted
from medallion_assets.lakehouse.parity import SIGNATURE
from medallion_assets.lakehouse.parity.differences.entry import WAY_OUT

_drop_duplicates: Callable[..., DataFrame] = ConnectFrame.dropDuplicates


def replace_methods() -> None:
    methods: dict[str, object] = {"summary": summary, "describe": describe}
    methods |= dict.fromkeys(("dropDuplicates", "drop_duplicates"), drop_duplicates)
    for name, method in methods.items():
        setattr(ConnectFrame, name, method)


def drop_duplicates(frame: DataFrame, subset: Any = None) -> DataFrame:
    """In a key, Spark makes 0.0 of -0.0. A changed column would no longer be `frame.key`."""
    kept = _drop_duplicates(frame, subset)
    keys = {name.lower() for name in subset or ()}
    for field in frame.schema if keys else ():
        if field.name.lower() in keys and isinstance(field.dataType, DoubleType | FloatType):
            key = F.col(quoted(field.name))
            error = F.raise_error(
                f"{SIGNATURE}dropDuplicates: {field.name} holds -0.0, of which Spark makes 0.0. "
                f"Add 0.0 to the column first, {WAY_OUT}"
            )
            kept = kept.where(F.when((key == 0) & (F.atan2(key, -1.0) < 0), error).isNull())
    return kept


def summary(frame: DataFrame, *statistics: Any) -> DataFrame:
    """Sail's cuts off the mean of decimals, and interpolates percentiles."""
    names = _listed(statistics) or ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
    fields = [each for each in frame.schema if isinstance(each.dataType, NumericType | StringType)]
    # Sail takes aggregates that differ only in a cast for the same, so the casts come first.
    values = frame.select(
        *(F.col(quoted(field.name)).alias(f"value{n}") for n, field in enumerate(fields)),
        *(_as_number(field).alias(f"number{n}") for n, field in enumerate(fields)),
    )
    columns = [
        F.array(*(_statistic(name.lower(), n).cast("string") for name in names)).alias(f"c{n}")
        for n in range(len(fields))
    ]
    rows = values.agg(F.count(F.lit(1)), *columns).select("*", F.posexplode(F.lit(names)))
    return rows.select(
        F.col("col").alias("summary"),
        *(F.get(f"c{n}", F.col("pos")).alias(field.name) for n, field in enumerate(fields)),
    )


def describe(frame: DataFrame, *columns: Any) -> DataFrame:
    chosen = frame.select(*_listed(columns)) if _listed(columns) else frame
    return summary(chosen, "count", "mean", "stddev", "min", "max")


def _listed(arguments: tuple[Any, ...]) -> list[Any]:
    return arguments[0] if arguments and isinstance(arguments[0], list) else list(arguments)


def _as_number(field: StructField) -> Column:
    value = F.col(quoted(field.name))
    return value.try_cast("double") if isinstance(field.dataType, StringType) else value


def _statistic(name: str, position: int) -> Column:
    if name.endswith("%"):
        return F.percentile_approx(f"number{position}", float(name[:-1]) / 100)
    function: Callable[[str], Column] = getattr(F, name)
    return function(f"{'number' if name in ('mean', 'stddev') else 'value'}{position}")
