"""Finds each row's parent."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DecimalType, IntegralType

from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.names import resolve
from medallion_assets.declarations.rules import Rule
from medallion_assets.engine.expressions import (
    all_of,
    col,
    comparable,
    holds_floats,
    with_comparable,
)
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.predicates import in_scope
from medallion_assets.quality.table_rules import Reader


def parents_of(rules: Iterable[Rule], read: Reader) -> dict[str, DataFrame]:
    """For each rule that refers to another table, the keys found there."""
    return {
        rule.name: parent_keys(rule.condition, read(rule.condition.parent))
        for rule in rules
        if isinstance(rule.condition, References) and rule.condition.parent != "self"
    }


def parent_keys(condition: References, parent: DataFrame) -> DataFrame:
    """The distinct values that `condition` may refer to, in the order of its columns."""
    key = getattr(condition.parent, "key", ())
    targets = resolve(condition.to or key, parent.columns, role="to=")
    keys = with_comparable(parent, targets).select(*map(col, targets))
    # A table that an earlier release wrote may hold both 0.0 and -0.0 as keys.
    floats = any(holds_floats(parent.schema[name].dataType) for name in targets)
    return keys if tuple(targets) == key and not floats else keys.distinct()


def find_parents(
    frame: DataFrame, label: str, columns: Sequence[str], keys: DataFrame
) -> tuple[DataFrame, Column]:
    """The frame with the parent's keys joined on, and the test of an orphan.

    `keys` come from `parent_keys` or `rooted_keys`.
    """
    for name, target in zip(columns, keys.schema, strict=True):
        ours = frame.schema[name].dataType
        if _family(ours) != _family(target.dataType):
            raise DeclarationError(
                f'"{name}" is {ours.simpleString()}, but the parent\'s "{target.name}" is '
                f"{target.dataType.simpleString()}. Declare both with the same type."
            )
    found = [f"_parent_{label}_{index}" for index in range(len(columns))]
    pairs = zip(columns, found, strict=True)
    same = all_of(comparable(frame, ours) == F.col(theirs) for ours, theirs in pairs)
    joined = frame.join(keys.toDF(*found), same, "left")
    return joined, _refers(columns) & F.col(found[0]).isNull()


def rooted_keys(good: DataFrame, key: Sequence[str], rules: Sequence[Rule]) -> DataFrame:
    """The keys that remain once self-references have removed orphans until none is left."""
    keys = with_comparable(good, key).select(*map(col, key)).distinct()
    needs = []
    for rule in rules:
        assert isinstance(rule.condition, References)
        if rule.rejects:
            columns = resolve(rule.condition.columns, good.columns, role="references")
            refers = _refers(columns) & in_scope(rule, good)
            needs.append(F.when(refers, _identity(good, columns)))
    if not needs:
        return keys
    edges = good.select(_identity(good, key).alias("key"), F.array(*needs).alias("parents"))
    # One task and one pass, where repeated joins would cost a pass for each level of the hierarchy.
    lost = edges.repartition(1).mapInArrow(_orphaned, "_lost string")
    return keys.join(lost, _identity(good, key) == F.col("_lost"), "left_anti")


def _orphaned(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The keys of which every row has a parent that is missing, or is itself orphaned."""
    keys: list[str] = []
    children: defaultdict[str, list[int]] = defaultdict(list)
    for batch in batches:
        for key, parents in zip(
            batch["key"].to_pylist(), batch["parents"].to_pylist(), strict=True
        ):
            for parent in parents:
                if parent is not None:
                    children[parent].append(len(keys))
            keys.append(key)
    rows_left = Counter(keys)
    missing = [parent for parent in children if parent not in rows_left]
    removed: set[int] = set()
    while missing:
        for row in set(children[missing.pop()]) - removed:
            removed.add(row)
            rows_left[keys[row]] -= 1
            if not rows_left[keys[row]]:
                missing.append(keys[row])
    lost = [key for key, rows in rows_left.items() if not rows]
    yield pa.record_batch({"_lost": pa.array(lost, pa.string())})


def _refers(columns: Sequence[str]) -> Column:
    return all_of(col(name).isNotNull() for name in columns)


def _identity(frame: DataFrame, columns: Sequence[str]) -> Column:
    return F.to_json(F.array(*(comparable(frame, name).cast("string") for name in columns)))


def _family(data_type: DataType) -> str:
    if isinstance(data_type, IntegralType | DecimalType):
        return "exact number"
    return data_type.typeName()
