"""Built-in conditions on one value of a row. All but `not_null` let NULL pass."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal

from medallion_assets.declarations import values as given
from medallion_assets.declarations.conditions import ValueCondition
from medallion_assets.declarations.patterns import portable
from medallion_assets.declarations.values import Value
from medallion_assets.errors import DeclarationError

Bound = int | float | Decimal | date | str
_LISTED_VALUES = 10
_ATOM = r"[\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[\p{L}\p{N}]([\p{L}\p{M}\p{N}-]*[\p{L}\p{M}\p{N}])?"
_EMAIL = rf"{_ATOM}(\.{_ATOM})*@({_LABEL}\.)+\p{{L}}[\p{{L}}\p{{M}}\p{{N}}-]*[\p{{L}}\p{{M}}\d]"
_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


@dataclass(frozen=True)
class NotNull(ValueCondition):
    def __str__(self) -> str:
        return f"{self.column} is not NULL"


@dataclass(frozen=True)
class InRange(ValueCondition):
    min: Decimal | date | None
    max: Decimal | date | None

    def __str__(self) -> str:
        return f"{self.column} is {given.span(self.min, self.max)}"


@dataclass(frozen=True)
class OneOf(ValueCondition):
    values: tuple[Value, ...]

    def __str__(self) -> str:
        listed = ", ".join(map(given.shown, self.values[:_LISTED_VALUES]))
        more = len(self.values) - _LISTED_VALUES
        return f"{self.column} is one of {listed}" + (f" and {more} more" if more > 0 else "")


@dataclass(frozen=True)
class Matches(ValueCondition):
    pattern: str
    meaning: str | None = None

    def __str__(self) -> str:
        return f"{self.column} {self.meaning or f'matches {self.pattern}'}"


@dataclass(frozen=True)
class Length(ValueCondition):
    min: int | None
    max: int | None

    def __str__(self) -> str:
        return f"{self.column} has {given.span(self.min, self.max)} characters"


@dataclass(frozen=True)
class NotInFuture(ValueCondition):
    def __str__(self) -> str:
        return f"{self.column} is not after its load date"


def not_null(column: str) -> NotNull:
    """The row has a value in `column`."""
    return NotNull(column)


def in_range(column: str, min: Bound | None = None, max: Bound | None = None) -> InRange:
    """A number, date or timestamp lies between the bounds, both included."""
    low, high = _bound(min), _bound(max)
    if isinstance(low, date) and isinstance(high, date):
        empty = given.as_moment(low) > given.as_moment(high, time.max)
    elif isinstance(low, Decimal) and isinstance(high, Decimal):
        empty = low > high
    elif low is None or high is None:
        empty = False
    else:
        raise DeclarationError("in_range takes two numbers or two dates, not one of each.")
    _require_range(low, high, empty=empty)
    return InRange(column, low, high)


def one_of(column: str, values: Iterable[Value]) -> OneOf:
    """The value is among `values`. Text is compared exactly, case included."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise DeclarationError(f"one_of takes a list of values, such as [{values!r}].")
    # A set's order differs between processes, and would change the table's version.
    listed = tuple(sorted(values, key=repr) if isinstance(values, Set) else values)
    if not listed:
        raise DeclarationError("one_of has no values, so no row could pass. List at least one.")
    for value in listed:
        if not isinstance(value, Value):
            raise DeclarationError(
                f"one_of takes text, numbers, booleans or dates, not {value!r}. NULL always passes."
            )
    return OneOf(column, listed)


def matches(column: str, pattern: str) -> Matches:
    """The whole of a text matches the regular expression."""
    portable(given.require_text(pattern, "pattern"))
    return Matches(column, pattern)


def length(column: str, min: int | None = None, max: int | None = None) -> Length:
    """A text has from `min` to `max` characters."""
    low = None if min is None else given.require_count(min, "min")
    high = None if max is None else given.require_count(max, "max")
    _require_range(low, high, empty=low is not None and high is not None and low > high)
    return Length(column, low, high)


def is_email(column: str) -> Matches:
    """A text has the form `name@example.org`, in any script."""
    return Matches(column, _EMAIL, "is an email address")


def is_uuid(column: str) -> Matches:
    """A text is 32 hexadecimal digits, in groups of 8-4-4-4-12."""
    return Matches(column, _UUID, "is a UUID")


def not_in_future(column: str) -> NotInFuture:
    """A date or timestamp is no later than the end of the row's load date."""
    return NotInFuture(column)


def _bound(value: Bound | None) -> Decimal | date | None:
    bound = given.as_time(value) or given.as_number(value)
    if bound is None and value is not None:
        raise DeclarationError(
            f"{value!r} cannot bound a range. Give a number, or a date such as 2025-01-31."
        )
    return bound


def _require_range(low: object, high: object, *, empty: bool) -> None:
    if low is None and high is None:
        raise DeclarationError("a range needs a bound. Give min, max or both.")
    if empty:
        raise DeclarationError(f"the range from {low} to {high} is empty. Swap min and max.")
