"""Numbers, dates and long texts, as messages and pages write them."""

from collections.abc import Collection
from datetime import date

_DATES_NAMED = 6


def number(value: int) -> str:
    return f"{value:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Rounding never turns a few into none, nor most into all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def dates(days: Collection[date]) -> str:
    if len(days) <= _DATES_NAMED:
        return ", ".join(map(str, sorted(days)))
    return f"{len(days):,} dates from {min(days)} to {max(days)}"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
