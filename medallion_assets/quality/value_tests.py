"""Built-in value conditions as Columns. Users' values are literals, and never pass through SQL."""

import operator
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DateType

from medallion_assets.declarations import value_conditions as built_in
from medallion_assets.declarations.conditions import ValueCondition
from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.declarations.patterns import portable
from medallion_assets.declarations.values import Value, as_moment, as_number, as_time, shown
from medallion_assets.engine.expressions import all_of, col
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.column_kinds import (
    BOOLEAN,
    FLOATING,
    NUMBER,
    TEXT,
    TIME,
    is_kind,
    typed_column,
)

_MOST_DIGITS = 38


def value_test(condition: ValueCondition, frame: DataFrame, *, null_passes: bool = True) -> Column:
    value, _ = typed_column(frame, condition.column)
    if isinstance(condition, built_in.NotNull):
        return value.isNotNull()
    return F.when(value.isNull(), null_passes).otherwise(_holds(condition, frame))


def _holds(condition: ValueCondition, frame: DataFrame) -> Column:
    match condition:
        case built_in.InRange(column, low, high):
            value, kind = typed_column(frame, column, NUMBER, TIME)
            tests = [
                _compared(value, kind, compare, bound)
                for compare, bound in ((operator.ge, low), (operator.le, high))
                if bound is not None
            ]
            # NaN sorts above every number, so it would pass a lower bound.
            return all_of([*tests, ~F.isnan(value)] if isinstance(kind, FLOATING) else tests)
        case built_in.OneOf(column, values):
            value, kind = typed_column(frame, column, TEXT, NUMBER, TIME, BOOLEAN)
            return value.isin([_literal(each, kind) for each in values])
        case built_in.Matches(column, pattern):
            return typed_column(frame, column, TEXT)[0].rlike(portable(pattern))
        case built_in.Length(column, shortest, longest):
            size = F.length(typed_column(frame, column, TEXT)[0])
            return (size >= (shortest or 0)) & (F.lit(True) if longest is None else size <= longest)
        case built_in.NotInFuture(column):
            return typed_column(frame, column, TIME)[0].cast("date") <= col(LOAD_DATE)
    raise NotImplementedError(condition)


def _compared(
    value: Column, kind: DataType, compare: Callable[[Column, Column], Column], bound: Value
) -> Column:
    """A date bounds timestamps by its whole day."""
    if is_kind(kind, TIME) and isinstance(bound, date) and not isinstance(bound, datetime):
        value, kind = value.cast("date"), DateType()
    return compare(value, _literal(bound, kind))


def _literal(given: Value, kind: DataType) -> Column:
    """Text is read as the column's type. Nothing else is converted, since 501 is not "00501"."""
    if is_kind(kind, TEXT) and isinstance(given, str):
        return F.lit(given)
    if is_kind(kind, BOOLEAN) and str(given).lower() in ("true", "false"):
        return F.lit(str(given).lower() == "true")
    if is_kind(kind, NUMBER) and (number := as_number(given)) is not None:
        return F.lit(float(number)).cast(kind) if isinstance(kind, FLOATING) else _exact(number)
    if is_kind(kind, TIME) and (when := as_time(given)):
        if not isinstance(kind, DateType):
            return F.lit(as_moment(when)).cast(kind)
        if not isinstance(when, datetime):
            return F.lit(when)
    raise DeclarationError(
        f"{shown(given)} cannot be compared with a column of type {kind.simpleString()}. "
        "Give values of that type, or declare the column with another."
    )


def _exact(number: Decimal) -> Column:
    if number == int(number) and abs(number) < 2**63:
        return F.lit(int(number))
    written = f"{number:f}"
    whole, _, fraction = written.lstrip("-").partition(".")
    if (digits := len(whole + fraction)) > _MOST_DIGITS:
        raise DeclarationError(f"{number} has over {_MOST_DIGITS} digits. Round it.")
    return F.lit(written).cast(f"decimal({digits},{len(fraction)})")
