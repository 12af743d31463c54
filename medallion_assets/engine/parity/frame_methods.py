"""Methods of DataFrames and sessions that Sail computes otherwise, built from mended calls."""

import functools
from collections.abc import Callable
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.types import (
    AtomicType,
    DoubleType,
    FloatType,
    NumericType,
    StringType,
    StructField,
    StructType,
)

from medallion_assets.declarations.names import quoted
from medallion_assets.engine.parity import SIGNATURE, WAY_OUT
from medallion_assets.engine.parity.authorship import is_called_by_user
from medallion_assets.engine.parity.set_operations import type_for, with_common_types
from medallion_assets.engine.parity.sql_text import with_named_parameters

# Each step below takes PySpark's own method first.
Method = Callable[..., Any]


@functools.cache
def replace_methods() -> None:
    steps: dict[Method, str] = {
        drop_duplicates: "dropDuplicates drop_duplicates",
        by_position: "union unionAll intersect exceptAll subtract",
        by_name: "unionByName",
        intersect_all: "intersectAll",
        fill: "fillna",
        to_schema: "to",
        with_zeros: "corr cov",
        summary: "summary",
        describe: "describe",
    }
    for step, names in steps.items():
        for name in names.split():
            _replace(ConnectFrame, name, step)
    _replace(ConnectSession, "sql", sql)


def _replace(owner: type, name: str, step: Method) -> None:
    own = getattr(owner, name)

    @functools.wraps(own)
    def method(*arguments: Any, **options: Any) -> Any:
        chosen = functools.partial(step, own) if is_called_by_user() else own
        return chosen(*arguments, **options)

    setattr(owner, name, method)


def sql(own: Method, spark: SparkSession, sqlQuery: str, args: Any = None, **frames: Any) -> Any:  # noqa: N803
    text = sqlQuery
    if isinstance(args, list):
        text, args = with_named_parameters(text), {f"_{at}": each for at, each in enumerate(args)}

    def schema_of(query: str) -> Any:
        return own(spark, query, args, **frames).schema

    return own(spark, with_common_types(text, schema_of), args, **frames)


def by_position(own: Method, frame: DataFrame, other: DataFrame) -> Any:
    kinds = [type_for(pair) for pair in zip(frame.schema, other.schema, strict=False)]
    return own(_cast(frame, kinds), _cast(other, kinds))


def by_name(own: Method, frame: DataFrame, other: DataFrame, *missing: bool, **named: bool) -> Any:
    sides = [frame, other]
    fields = [{field.name.lower(): field for field in each.schema} for each in sides]
    every = fields[0] | fields[1]
    kinds = {name: type_for([each[name] for each in fields if name in each]) for name in every}
    sides = [_cast(each, [kinds[name.lower()] for name in each.columns]) for each in sides]
    if any((*missing, *named.values())):  # Sail would give an added column no type
        for at, present in enumerate(fields):
            added = (each for name, each in every.items() if name not in present)
            sides[at] = sides[at].select(
                "*", *(F.lit(None).cast(f.dataType).alias(f.name) for f in added)
            )
    return own(*sides, *missing, **named)


def intersect_all(_: Method, frame: DataFrame, other: DataFrame) -> DataFrame:
    """Sail keeps every copy of the first frame's rows."""
    return frame.exceptAll(frame.exceptAll(other))


def fill(own: Method, frame: DataFrame, value: Any, subset: Any = None) -> Any:
    """Sail passes over a column whose type is not that of its value in a dict."""
    filled = own(frame, value, subset)
    by_name = {key.lower(): each for key, each in value.items()} if isinstance(value, dict) else {}
    changed = {
        field.name: F.coalesce(quoted(field.name), F.lit(given).cast(field.dataType))
        for field in frame.schema
        if (given := by_name.get(field.name.lower())) is not None
        and isinstance(field.dataType, AtomicType)
        and isinstance(given, str) != isinstance(field.dataType, StringType)
    }
    return filled.withColumns(changed) if changed else filled


def to_schema(own: Method, frame: DataFrame, schema: StructType) -> Any:
    atoms = (field for field in schema if isinstance(field.dataType, AtomicType))
    kinds = {field.name.lower(): field.dataType.simpleString() for field in atoms}
    return own(_cast(frame, [kinds.get(name.lower()) for name in frame.columns]), schema)


def with_zeros(
    own: Method, frame: DataFrame, col1: str, col2: str, *rest: str, **named: str
) -> Any:
    """To these Spark takes NULL for 0."""
    filled = frame.withColumns({name: F.coalesce(name, F.lit(0)) for name in (col1, col2)})
    return own(filled, col1, col2, *rest, **named)


def _cast(frame: DataFrame, kinds: list[str | None]) -> DataFrame:
    """By position, since names may repeat."""
    pairs = list(zip(frame.dtypes, [*kinds, *[None] * len(frame.columns)], strict=False))
    if all(kind in (None, given) for (_, given), kind in pairs):
        return frame
    columns = (
        (F.col(f"c{at}").cast(kind) if kind else F.col(f"c{at}")).alias(name)
        for at, ((name, _), kind) in enumerate(pairs)
    )
    return frame.toDF(*(f"c{at}" for at in range(len(pairs)))).select(*columns)


def drop_duplicates(own: Method, frame: DataFrame, subset: Any = None) -> DataFrame:
    """In a key, Spark makes 0.0 of -0.0. A changed column would no longer be `frame.key`."""
    kept: DataFrame = own(frame, subset)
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


def summary(_: Method, frame: DataFrame, *statistics: Any) -> DataFrame:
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


def describe(own: Method, frame: DataFrame, *columns: Any) -> DataFrame:
    chosen = frame.select(*_listed(columns)) if _listed(columns) else frame
    return summary(own, chosen, "count", "mean", "stddev", "min", "max")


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
