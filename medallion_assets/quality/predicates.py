"""Declared predicates as Columns."""

import inspect
import re
from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.conditions import (
    Condition,
    Function,
    Predicate,
    Sql,
    ValueCondition,
)
from medallion_assets.declarations.names import as_tuple, resolve
from medallion_assets.declarations.rules import Rule
from medallion_assets.engine.expressions import is_true
from medallion_assets.engine.sql.tokens import names_in
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.value_tests import value_test


def to_column(predicate: Predicate, frame: DataFrame) -> Column:
    if isinstance(predicate, Sql):
        return F.expr(predicate.sql)
    if isinstance(predicate, ValueCondition):
        return value_test(predicate, frame)
    parameters = inspect.signature(predicate.function).parameters.values()
    takes_frame = any(parameter.default is parameter.empty for parameter in parameters)
    column = predicate.function(frame) if takes_frame else predicate.function()
    if not isinstance(column, Column):
        raise DeclarationError(f"{predicate} must return a Column, not {type(column).__name__}.")
    return column


def in_scope(rule: Rule, frame: DataFrame) -> Column:
    if isinstance(rule.where, ValueCondition):
        return value_test(rule.where, frame, null_passes=False)
    return F.lit(True) if rule.where is None else is_true(to_column(rule.where, frame))


def mentioned(predicate: Predicate | None, frame: DataFrame) -> list[str]:
    if isinstance(predicate, ValueCondition):
        resolve([predicate.column], frame.columns, role="it")
    return columns_read(predicate, frame.columns, lambda: frame) if predicate else []


def columns_read(
    condition: Condition, columns: Sequence[str], frame: Callable[[], DataFrame]
) -> list[str]:
    """Those of `columns` that a condition of any kind names. Only a function needs the `frame`."""
    if isinstance(condition, Function):
        # A Column does not print as SQL: its strings have no quotes.
        text = str(to_column(condition, frame()))
        named = [*re.findall(r"\w+", text), *re.findall("`([^`]+)`", text)]
    else:
        named = names_in(getattr(condition, "sql", None) or getattr(condition, "measure", ""))
    for option in ("column", "columns", "by"):
        named += as_tuple(getattr(condition, option, None))
    words = set(map(str.casefold, named))
    return [name for name in columns if name.casefold() in words]
