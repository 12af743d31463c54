"""Small DataFrame idioms that several steps share."""

import operator
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import (
    ArrayType,
    AtomicType,
    DataType,
    DoubleType,
    FloatType,
    MapType,
    StructType,
)

from medallion_assets.declarations.exact_json import exact_json
from medallion_assets.declarations.names import DELIVERY, quoted

Term = TypeVar("Term", Column, DataFrame)


def col(name: str) -> Column:
    """`F.col` for a name that may hold dots or backticks."""
    return F.col(quoted(name))


def any_of(conditions: Iterable[Column]) -> Column:
    return _balanced(operator.or_, list(conditions) or [F.lit(False)])


def all_of(conditions: Iterable[Column]) -> Column:
    return _balanced(operator.and_, list(conditions) or [F.lit(True)])


def _balanced(combine: Callable[[Term, Term], Term], terms: list[Term]) -> Term:
    """A chain of a hundred terms nests deeper than Spark Connect's messages may."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return combine(_balanced(combine, terms[:half]), _balanced(combine, terms[half:]))


def delivered_in(ids: Collection[int]) -> Column:
    # As text, since a Column for each of a thousand files is slow to build.
    return F.expr(f"{DELIVERY} IN ({', '.join(map(str, ids))})") if ids else F.lit(False)


def is_true(condition: Column) -> Column:
    return F.coalesce(condition, F.lit(False))


def no_names() -> Column:
    return F.array().cast("array<string>")


def as_text(value: Column, data_type: DataType) -> Column:
    return (
        value.cast("string") if isinstance(data_type, AtomicType) else exact_json(value, data_type)
    )


def comparable(frame: DataFrame, name: str) -> Column:
    """The column to group, join or hash by: -0.0 is 0.0 and all NaNs are one, at any depth.

    Engines tell these apart by their bits in some operations, and not in others.
    """
    return _comparable(col(name), frame.schema[name].dataType)


def with_comparable(frame: DataFrame, names: Collection[str]) -> DataFrame:
    """The frame with these columns made `comparable`. It is for comparing, not for storing."""
    changed = {name for name in names if holds_floats(frame.schema[name].dataType)}
    if not changed:
        return frame
    return frame.select(
        *(comparable(frame, n).alias(n) if n in changed else col(n) for n in frame.columns)
    )


def holds_floats(data_type: DataType) -> bool:
    match data_type:
        case ArrayType(elementType=inner) | MapType(valueType=inner):
            return holds_floats(inner)
        case StructType():
            return any(holds_floats(field.dataType) for field in data_type)
    return isinstance(data_type, DoubleType | FloatType)


def _comparable(value: Column, data_type: DataType) -> Column:
    if not holds_floats(data_type):
        return value
    match data_type:
        case ArrayType(elementType=inner):
            return F.transform(value, lambda element: _comparable(element, inner))
        case MapType(valueType=inner):  # Sail has no `transform_values`
            values = _comparable(F.map_values(value), ArrayType(inner))
            return F.map_from_arrays(F.map_keys(value), values)
        case StructType():
            fields = (_comparable(value[f.name], f.dataType).alias(f.name) for f in data_type)
            return F.when(value.isNotNull(), F.struct(*fields))
    zero, nan = (F.lit(float(text)).cast(data_type) for text in ("0", "nan"))
    return F.when(F.isnan(value), nan).when(F.abs(value) == zero, zero).otherwise(value)


def hash_of(frame: DataFrame, names: Iterable[str], *, nullable: bool = True) -> Column:
    """Equal for equal values, and almost surely different otherwise."""
    types = {field.name: field.dataType for field in frame.schema}
    parts: list[Column] = []
    for name in names:
        value = _comparable(col(name), types[name])
        value = value if isinstance(types[name], AtomicType) else exact_json(value, types[name])
        # The hash skips NULLs, so their place would be lost.
        parts += [value, col(name).isNull()] if nullable else [value]
    return F.xxhash64(*parts)


def union(frames: Iterable[DataFrame]) -> DataFrame:
    return _balanced(lambda left, right: left.unionByName(right), list(frames))


def records(frame: DataFrame) -> list[dict[str, Any]]:
    """A small result on the driver. Unlike `collect`, it ignores the machine's time zone."""
    rows: list[dict[str, Any]] = frame.toArrow().to_pylist()
    return rows
