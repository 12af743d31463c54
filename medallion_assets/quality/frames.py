"""Small DataFrame idioms that several steps share."""

import operator
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, DataType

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
    return value.cast("string") if isinstance(data_type, AtomicType) else F.to_json(value)


def hash_of(frame: DataFrame, names: Iterable[str], *, nullable: bool = True) -> Column:
    """Equal for equal values, and almost surely different otherwise."""
    types = {field.name: field.dataType for field in frame.schema}
    parts: list[Column] = []
    for name in names:
        value = col(name) if isinstance(types[name], AtomicType) else F.to_json(col(name))
        # The hash skips NULLs, so their place would be lost.
        parts += [value, col(name).isNull()] if nullable else [value]
    return F.xxhash64(*parts)


def total_of_hashes(hashes: Column) -> Column:
    """The same in any order of the rows, and too wide to overflow."""
    return F.sum(hashes.cast("decimal(28,0)"))


def union(frames: Iterable[DataFrame]) -> DataFrame:
    return _balanced(lambda left, right: left.unionByName(right), list(frames))


def records(frame: DataFrame) -> list[dict[str, Any]]:
    """A small result on the driver. Unlike `collect`, it ignores the machine's time zone."""
    rows: list[dict[str, Any]] = frame.toArrow().to_pylist()
    return rows
