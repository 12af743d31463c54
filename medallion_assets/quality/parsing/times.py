"""Dates and timestamps as people write them. Each is spelt again as ISO 8601, and then cast."""

import re
from enum import StrEnum

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.names import LOAD_DATE


class Order(StrEnum):
    """What is known of a column's dates in one file."""

    UNKNOWN = ""
    DAY_FIRST = "day"
    MONTH_FIRST = "month"


# Engines take the year 0, which Python cannot hold.
_YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
ISO_DATE = _YEAR + "-[0-9]{2}-[0-9]{2}"
_ISO_TIME = r"[ T][0-2][0-9]:[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,9})?"
_OFFSET = r"[-+]0[0-9]|-1[0-2]|\+1[0-4]"  # `09:00-17:00` is in no zone
_ISO = rf"^{ISO_DATE}(?:{_ISO_TIME}(?:Z|(?:{_OFFSET}):[0-9]{{2}})?)?\z"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_DAY, _GAP = "([0-9]{1,2})", "[-/., ]+"
_NAMED_DAY = f"{_DAY}(?:st|nd|rd|th)?"
# Each becomes `known|year|month|day|time`, or `open|year|first|second|time`.
_DATE_FORMS = [
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+", ""),
    (f"^{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}", "open|$3|$1|$2|"),
    (f"^{_YEAR}[-/.]{_DAY}[-/.]{_DAY}", "known|$1|$2|$3|"),
    ("^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})", "known|$1|$2|$3|"),
    (f"^{_NAMED_DAY}[-/., ]*{_MONTH}[-/., ]*{_YEAR}", "known|$3|$2|$1|"),
    (f"^{_MONTH}{_GAP}{_NAMED_DAY}{_GAP}{_YEAR}", "known|$3|$1|$2|"),
    (f"^{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}", "known|$1|$2|$3|"),
]
# Becomes `|hour|minute|second|fraction|a or p|utc|offset hours|offset minutes`.
_CLOCK = (
    r"^(?:[ t,]+(?:at )?([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9])(?:[.,]([0-9]{1,9}))?)?"
    rf"(?: ?([ap])\.?m\.?)?(?: ?(z|utc|gmt))?(?: ?({_OFFSET})(?::?([0-9]{{2}}))?)?)?\z"
)
A_FORMAT = 'format= as the file spells it, such as "dd/MM/yyyy" or "MM.dd.yyyy HH:mm"'
_MONTHS_AHEAD = 240  # the furthest that a two-digit year lies past the load date


def is_plain_time(text: Column) -> Column:
    return text.rlike(_ISO)


def with_seconds(text: Column) -> Column:
    return F.regexp_replace(text, r"^(.{10}[ T][0-9]{2}:[0-9]{2})(Z|[-+].*|)\z", "$1:00$2")


def has_offset(iso: Column) -> Column:
    return iso.rlike(r"(?:Z|[-+][0-9]{2}:[0-9]{2})\z")


def from_iso(iso: Column, kind: str) -> Column:
    """A date is the day as written, whatever time and offset follow it."""
    return (F.substring(iso, 1, 10) if kind == "date" else iso).try_cast(kind)


def by_format(text: Column, pattern: str) -> Column:
    """The timestamp as the engine reads it, with no zone applied and `yy` in this century."""
    # Spreadsheets drop leading zeros, and one letter takes one digit or two.
    lenient = re.sub(r"(?<![A-Za-z])(d|M|H|h)\1(?![A-Za-z])", r"\1", pattern)
    return F.try_to_timestamp(text, F.lit(lenient))


def with_likely_year(moment: Column, pattern: str) -> Column:
    """`moment` comes from `by_format`."""
    digits = re.sub("'[^']*'", "", pattern).count("y")
    if digits == 2:
        too_late = moment.cast("date") > F.add_months(LOAD_DATE, _MONTHS_AHEAD)
        return F.when(too_late, moment - F.expr("INTERVAL 100 YEARS")).otherwise(moment)
    # One `y` takes any number of digits, and `5/3/24` is not of the year 24.
    return F.when(F.year(moment).between(100 if digits == 1 else 1, 9999), moment)


def names_zone(format: str) -> bool:
    """Whether what a `format=` reads is an instant, which `timezone=` must leave alone."""
    if format in declared.COUNTED_FORMATS:
        return format not in ("excel", "epoch_days")
    return bool(re.search("[XxZzVO]", re.sub("'(?:(Z)|[^']*)'", r"\1", format)))


def order_of(pattern: str) -> Order | None:
    """The order that a `format=` declares, if it starts with day and month as numbers."""
    if re.match(r"dd?\W+MM?\W", pattern):
        return Order.DAY_FIRST
    return Order.MONTH_FIRST if re.match(r"MM?\W+dd?\W", pattern) else None


def date_parts(text: Column) -> Column:
    parts = F.regexp_replace(F.lower(text), "[\xa0\u202f]", " ")
    for pattern, replacement in _DATE_FORMS:
        parts = F.regexp_replace(parts, pattern, replacement)
    return parts


def is_date(parts: Column) -> Column:
    return parts.startswith("known|") | is_open(parts)


def is_open(parts: Column) -> Column:
    """Day and month are both numbers, and the year comes last."""
    return parts.startswith("open|")


def is_two_way(parts: Column) -> Column:
    first, second = (_part(parts, n).try_cast("int") for n in (3, 4))
    return is_open(parts) & first.between(1, 12) & second.between(1, 12) & (first != second)


def shows_order(parts: Column, order: Order) -> Column:
    first, second = (_part(parts, n).try_cast("int") for n in (3, 4))
    day, month = (first, second) if order == Order.DAY_FIRST else (second, first)
    return is_open(parts) & day.between(13, 31) & month.between(1, 12)


def iso_date(parts: Column, order: Column) -> Column:
    year, first, second = (_part(parts, n) for n in (2, 3, 4))
    one, other = first.try_cast("int"), second.try_cast("int")
    named = ((F.instr(F.lit(_MONTHS), first) + 3) / 4).cast("int")
    month_first = ~is_open(parts) | (other > 12) | (one == other)
    month_first |= (one <= 12) & (order == Order.MONTH_FIRST.value)
    day_first = (one > 12) | (order == Order.DAY_FIRST.value)

    def spelt(month: Column, day: Column) -> Column:
        return F.concat_ws(
            "-", year, *(F.lpad(each.cast("string"), 2, "0") for each in (month, day))
        )

    known = F.when(month_first, spelt(F.coalesce(one, named), other)).when(
        day_first, spelt(other, one)
    )
    return F.when(is_date(parts), known)


def clock_parts(parts: Column) -> Column:
    time = F.regexp_replace(parts, r"^(?:[^|]*\|){4}", "")
    return F.when(time.rlike(_CLOCK), F.regexp_replace(time, _CLOCK, "|$1|$2|$3|$4|$5|$6|$7|$8"))


def iso_moment(day: Column, clock: Column, kind: str) -> Column:
    """`day` comes from `iso_date`, and `clock` from `clock_parts`."""
    return F.when(clock.isNotNull(), day) if kind == "date" else F.concat(day, _iso_time(clock))


def time_advice(parts: Column) -> Column:
    """What follows the value in a reason, if an option would settle it."""
    return F.when(is_two_way(parts), f"may be day-first or month-first; declare {A_FORMAT}")


def _iso_time(clock: Column) -> Column:
    hour, minute, second, fraction, half, utc, offset, offset_minutes = (
        _part(clock, n) for n in range(2, 10)
    )
    hours = F.coalesce(hour.try_cast("int"), F.lit(0))
    on_dial = hours % 12 + F.when(half == "p", 12).otherwise(0)
    hours = F.when(half == "", hours).when(hours.between(1, 12), on_dial)
    zone = F.when(offset != "", F.concat(offset, F.lit(":"), F.lpad(offset_minutes, 2, "0")))
    return F.concat(
        F.lit(" "),
        F.lpad(hours.cast("string"), 2, "0"),
        F.lit(":"),
        F.lpad(minute, 2, "0"),
        F.lit(":"),
        F.lpad(second, 2, "0"),
        F.lit("."),
        F.rpad(fraction, 6, "0"),
        zone.when(utc != "", "Z").otherwise(""),
    )


def _part(parts: Column, number: int) -> Column:
    return F.split_part(parts, F.lit("|"), F.lit(number))
