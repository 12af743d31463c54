"""Runs a silver table's transform, while our tracking columns travel along unseen."""

from collections.abc import Callable

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import can_take
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.parsing.parse_columns import TRACKING
from medallion_assets.quality.tracking import causes
from medallion_assets.quality.tracking.carrier import (
    CARRIER,
    READABLE,
    Journey,
    carries,
    from_carrier,
    is_ours,
    sets_ours,
)
from medallion_assets.quality.tracking.frame_steps import FRAME_STEPS
from medallion_assets.quality.tracking.overrides import overridden
from medallion_assets.quality.tracking.sql_step import sql

_ORIGIN = (names.SOURCE_FILE, names.LOAD_DATE)


def transform(typed: DataFrame, table: Silver) -> DataFrame:
    """The transform's own columns, followed by the tracking columns as they went in.

    Use the result before any transform is called again: on Spark Connect, SQL looks a temporary
    view up by name each time that it runs.
    """
    if table.transform is None:
        return typed
    journey = Journey()
    result = _call(table.transform, typed, table, journey)
    try:
        rows = result.drop(*READABLE).select("*", *map(from_carrier, TRACKING)).drop(CARRIER)
        values = rows.columns[: -len(TRACKING)]
    except PySparkException:
        if carries(result):
            raise
        raise _identity_lost(journey) from None
    if taken := [name for name in values if is_ours(name)]:
        raise sets_ours(taken[0])
    ours = (table.processed_at, names.QUALITY_STATUS, names.WARNINGS, names.RULES, names.REASON)
    if taken := [name for name in values if name.casefold() in ours]:
        raise DeclarationError(f'it makes a column "{taken[0]}", which is ours. Rename it.')
    return rows


def reads_origin(typed: DataFrame, table: Silver) -> bool:
    """Whether the transform uses `_source_file` or `load_date`. To pass on or drop is not to use.

    It is called twice on no rows, with and without the two. Only the schema of `typed` matters.
    """
    if (function := table.transform) is None:
        return False

    def columns_without(withheld: tuple[str, ...]) -> list[tuple[str, str]]:
        # A frame of its own, since Spark lets a filter or a sort find a column that was dropped.
        fields = (field for field in typed.schema if field.name not in withheld)
        nulls = (F.lit(None).cast(field.dataType).alias(field.name) for field in fields)
        blank = typed.sparkSession.range(0).select(*nulls)
        result = _call(function, blank, table, Journey(withheld))
        return [each for each in result.dtypes if not is_ours(each[0])]

    expected = columns_without(())
    try:
        return columns_without(_ORIGIN) != expected
    except Exception:  # of any kind, since the same code has just run with the two columns
        return True


def fetches_rows(blank: DataFrame, table: Silver) -> bool:
    """Whether the transform reads rows into Python, as with `first()`."""
    journey = Journey()
    if table.transform:
        _call(table.transform, blank, table, journey)
    return bool(journey.actions)


def value_columns(frame: DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in TRACKING]


def _call(
    function: Callable[[DataFrame], object], typed: DataFrame, table: Silver, journey: Journey
) -> DataFrame:
    if not can_take(function, 1):
        raise DeclarationError(
            "it must be a function of one DataFrame, as in lambda rows: rows.withColumn(...). "
            "Give any other parameter a default."
        )
    carrier = F.struct(*(name for name in TRACKING if name not in journey.withheld))
    declared = (col(column.name) for column in table.columns)
    rows = typed.select(*declared, carrier.alias(CARRIER), *journey.readable)
    with overridden({type(rows): FRAME_STEPS, type(rows.sparkSession): {"sql": sql}}, journey):
        result = function(rows)
    if result is None:
        raise DeclarationError("it must return a DataFrame. Is a `return` missing?")
    if not isinstance(result, DataFrame):
        kind = type(result)
        raise DeclarationError(
            f"it must return a PySpark DataFrame, not a {kind.__module__.partition('.')[0]} "
            f"{kind.__name__}. Compute columns with rows.withColumn(...), which takes a "
            "pandas_udf too."
        )
    return result


def _identity_lost(journey: Journey) -> DeclarationError:
    first, *others = dict.fromkeys(reversed(journey.losses or [causes.UNKNOWN]))
    lines = [first, *(f"If that step only makes a lookup: {other}" for other in others)]
    return DeclarationError("\n".join(lines))
