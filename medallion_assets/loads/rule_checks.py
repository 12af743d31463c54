"""Checks one rule against the engine, on no rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import Aggregate, Predicate, References
from medallion_assets.declarations.patterns import portable
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.series_conditions import Steady
from medallion_assets.declarations.value_conditions import Matches
from medallion_assets.engine.errors import ENGINE_ERRORS, explain
from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.predicates import to_column
from medallion_assets.quality.references import find_parents, parent_keys
from medallion_assets.quality.steady import measuring
from medallion_assets.quality.table_rules import Reader, findings


def check_rule(rule: Rule, frame: DataFrame, read: Reader, key: Sequence[str]) -> None:
    condition = rule.condition
    with blaming(f"{rule.label} ({rule.text})", frame.columns):
        for predicate in (condition, rule.where):
            if isinstance(predicate, Matches) and not predicate.meaning:
                _require_compiled(predicate.pattern, frame)
            if isinstance(predicate, Predicate):
                column = to_column(predicate, frame)
                _require_boolean(frame.select(column))
                _require_one_per_row(frame, column)
        if isinstance(condition, References):
            if isinstance(condition.parent, str):
                if not key:
                    raise DeclarationError('"self" needs a silver table with a key.')
                keys = frame.select(*map(col, key))
            else:
                keys = parent_keys(condition, read(condition.parent))
            columns = names.resolve(condition.columns, frame.columns, role="references")
            find_parents(frame, rule.name, columns, keys)
        elif isinstance(condition, Steady):
            measuring(frame, rule)
        elif not rule.on_rows:
            if isinstance(condition, Aggregate):
                _require_boolean(frame.groupBy(*map(col, condition.by)).agg(F.expr(condition.sql)))
            _ = findings(frame, rule, read, datetime.now(UTC).date()).schema


def _require_compiled(pattern: str, frame: DataFrame) -> None:
    """An engine compiles a pattern only when it meets a row."""
    text = F.col("id").cast("string")
    try:
        frame.sparkSession.range(1).select(text.rlike(portable(pattern))).collect()
    except ENGINE_ERRORS:
        raise DeclarationError(
            "the engine cannot compile the pattern. Shorten its repeats, and bound the size with "
            "length instead."
        ) from None


def _require_boolean(frame: DataFrame) -> None:
    found = frame.schema.fields[-1].dataType
    if not isinstance(found, BooleanType):
        raise DeclarationError(
            f"it gives {found.simpleString()}. Compare it, to give true or false."
        )


def _require_one_per_row(frame: DataFrame, column: Column) -> None:
    try:
        _ = frame.select(names.LOAD_DATE, column).schema
    except ENGINE_ERRORS:
        raise DeclarationError("it aggregates rows. Wrap it in ma.aggregate(...).") from None


@contextmanager
def blaming(part: str, columns: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise DeclarationError(f"{part}: {explain(error, columns)}") from None
    except DeclarationError as error:
        raise DeclarationError(f"{part}: {error}") from None
