"""From a gold row that breaks a rule to the rows of an input that it was made from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import Sql
from medallion_assets.declarations.results import LoadResult, Sample
from medallion_assets.declarations.rules import Rule
from medallion_assets.engine.errors import ENGINE_ERRORS
from medallion_assets.engine.expressions import is_true
from medallion_assets.loads.gold.state import StoredGold


def trace_fault(stored: StoredGold, load: LoadResult) -> tuple[str, str] | None:
    """An input, and a condition that some of its rows break. Columns are matched by name."""
    result = load.failures[0]
    rule = next(each for each in stored.table.rules if each.name == result.check.name)
    for table in stored.table.inputs:
        rows = stored.pinned.read(table)
        dated = stored.table.per_load and table is stored.table.inputs[0] and rule.on_rows
        for condition in _conditions(rule, result.samples, rows):
            if dated:
                condition = f"{names.LOAD_DATE} <> '{load.load_date}' OR ({condition})"
            with suppress(*ENGINE_ERRORS):  # it may name a column that only gold has
                if not rows.where(~is_true(F.expr(condition))).isEmpty():
                    return table.asset, condition
    return None


def _conditions(rule: Rule, samples: Sequence[Sample], rows: DataFrame) -> Iterator[str]:
    """The rule itself; a sample's values; and those without its numbers, which may be sums."""
    if isinstance(rule.condition, Sql) and not rule.where:
        yield rule.condition.sql
    types = dict(rows.dtypes)
    for sample in samples[:1]:
        shared = [name for name in sample if name in types and sample[name] != names.MASK]
        for columns in (shared, [name for name in shared if types[name] in ("string", "date")]):
            if columns:
                yield f"NOT ({' AND '.join(_equals(name, sample[name]) for name in columns)})"


def _equals(name: str, value: str | None) -> str:
    column = name if name.isidentifier() else names.quoted(name)
    if value is None:
        return f"{column} IS NULL"
    escaped = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"{column} <=> '{escaped}'"
