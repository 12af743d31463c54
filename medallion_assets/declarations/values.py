"""The values that users give to declarations: how they are read, checked and shown."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

from medallion_assets.errors import DeclarationError

Value = str | bool | int | float | Decimal | date
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)


def as_number(value: object) -> Decimal | None:
    """A finite number, given as one or as text."""
    written = isinstance(value, str | int | float | Decimal) and _NUMBER.fullmatch(str(value))
    return Decimal(str(value)) if written else None


def as_time(value: object) -> date | None:
    """A date or a moment, given as one or as ISO text. A moment with no zone is in UTC."""
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            value = (date if len(value) == 10 else datetime).fromisoformat(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return value if isinstance(value, date) else None


def as_moment(value: date, at: time = time.min) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, at, UTC)


def shown(value: Value) -> str:
    return f'"{value}"' if isinstance(value, str) else str(value)


def span(low: object, high: object) -> str:
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high else f"from {low} to {high}"


def require_text(value: object, option: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise DeclarationError(f"{option} must be text, and not empty; found {value!r}.")
    return value


def require_number(value: object, option: str, *, least: float = 0) -> float:
    number = as_number(value)
    if number is None or not least <= number < 2**53:
        raise DeclarationError(f"{option} must be a number, {least} or more; found {value!r}.")
    return float(number)


def require_date(value: object, option: str) -> date:
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise DeclarationError(f'{option}="{value}" is not a date. Write YYYY-MM-DD.') from None


def require_count(value: object, option: str, *, least: int = 0) -> int:
    number = require_number(value, option, least=least)
    if not number.is_integer():
        raise DeclarationError(f"{option} must be a whole number; found {value!r}.")
    return int(number)
