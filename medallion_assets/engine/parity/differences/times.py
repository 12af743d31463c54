"""Dates and times."""

import re

from medallion_assets.engine.parity.differences.entry import difference, operands
from medallion_assets.engine.parity.differences.number_types import WHOLE, spelled
from medallion_assets.engine.parity.terms import (
    WINDOW_KEY,
    Again,
    Cast,
    Site,
    Term,
    Written,
    call,
    when,
)

_HOURS = re.compile(r"(?i)\binterval\b[^()]*\b(hour|minute|second)s?\b")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 7 * 86_400}
# Late years whose 1 March is a Sunday, a Monday, and so on.
_STAND_IN_YEARS = (2093, 2094, 2095, 2090, 2096, 2097, 2098)


def _unit(written: Written) -> str:
    return written.parts[0].label.strip("'\"").lower() if written.parts else ""


def _micros(moment: Term) -> Term:
    return call("unix_micros", Cast(moment, "timestamp"))


@difference("datediff date_diff regexp_count", concerns=operands(2), needs_types=False)
def count_as_int(site: Site) -> Term:
    return Cast(Again(site.operands), "int")


@difference("weekday", concerns=operands(1), needs_types=False)
def weekday_of_sunday(site: Site) -> Term:
    """Sail gives -1."""
    return Cast(call("pmod", Again(site.operands), 7), "int")


@difference(
    "extract date_part datepart",
    concerns=lambda written: _unit(written) in ("dow", "dayofweek"),
    needs_types=False,
)
def day_of_week(site: Site) -> Term:
    """Sail counts from 0."""
    return call("dayofweek", site.operands[-1])


@difference(
    "timestampdiff datediff date_diff",
    concerns=lambda written: len(written.parts) == 3 and _unit(written) in _SECONDS,
    needs_types=False,
)
def whole_units_between(site: Site) -> Term:
    """Sail counts the midnights that are passed."""
    _, start, end = site.operands
    passed = call("-", _micros(end), _micros(start))
    return call("div", passed, _SECONDS[_unit(site.written)] * 10**6)


@difference("date_trunc", concerns=operands(2), needs_types=False)
def truncated_date(site: Site) -> Term:
    """Of a date, Sail gives a timestamp with no zone."""
    unit, moment = site.operands
    return Again([unit, Cast(moment, "timestamp")])


@difference("unix_seconds", concerns=operands(1))
@difference("cast try_cast", concerns=lambda written: spelled(written.to) in WHOLE)
def seconds_before_1970(site: Site) -> Term:
    """Spark rounds them down, and Sail towards zero."""
    if site.operands[0].type != "timestamp":
        return None
    seconds = call("unix_seconds", call("date_trunc", "second", site.operands[0]))
    return Cast(seconds, spelled(site.written.to or "bigint"), or_null=site.tries)


@difference("+ -", concerns=lambda written: _HOURS.search(written.label), retypes=True)
def date_plus_hours(site: Site) -> Term:
    """Sail keeps a date, and drops the hours."""
    given = site.operands
    if "date" not in (each.type for each in given) or not any("interval" in e.type for e in given):
        return None
    return Again([Cast(each, "timestamp") if each.type == "date" else each for each in given])


@difference("cast try_cast", concerns=lambda written: spelled(written.to) == "double")
def timestamp_as_double(site: Site) -> Term:
    """Sail multiplies by a millionth, which no double holds exactly."""
    moment = site.operands[0]
    return call("/", Cast(_micros(moment), "double"), 1e6) if moment.type == "timestamp" else None


@difference("from_utc_timestamp to_utc_timestamp", concerns=operands(2), needs_types=False)
@difference("convert_timezone", concerns=operands(2, 3), needs_types=False)
def summer_time_after_2099(site: Site) -> Term:
    """Sail knows none, so the time is moved to a year with the same weekdays, and back."""
    given: list[Term] = list(site.operands)
    at, kind = (-1, "timestamp_ntz") if site.name == "convert_timezone" else (0, "timestamp")
    year = call("year", Cast(given[at], "timestamp"))
    march = call("make_date", year, 3, 1)
    early = call("element_at", call("array", *_STAND_IN_YEARS), call("dayofweek", march))
    days = Cast(call("datediff", march, call("make_date", early, 3, 1)), "bigint")
    shift = when(call(">", year, 2099), call("*", days, 86_400 * 10**6), Cast(0, "bigint"))
    given[at] = Cast(call("timestamp_micros", call("-", _micros(given[at]), shift)), kind)
    return Cast(call("timestamp_micros", call("+", _micros(Again(given)), shift)), kind)


@difference(WINDOW_KEY, concerns=lambda written: written.reach)
def range_of_dates(site: Site) -> Term:
    """Over dates, Sail takes a range of some days for one with no end."""
    key = site.operands[0]
    if key.type != "date":
        return None
    return Cast(key, "timestamp") if site.written.reach == "interval" else call("unix_date", key)
