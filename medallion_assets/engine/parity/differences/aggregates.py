"""Aggregates, also over windows."""

from medallion_assets.engine.parity.differences.arithmetic import NAN, quotient
from medallion_assets.engine.parity.differences.choices import without_nulls
from medallion_assets.engine.parity.differences.entry import (
    UnobtainableError,
    difference,
    operands,
)
from medallion_assets.engine.parity.differences.number_types import (
    FLOATING,
    MOST_DIGITS,
    Digits,
    decimal_of,
    narrowed,
)
from medallion_assets.engine.parity.differences.python_functions import python, variance_of
from medallion_assets.engine.parity.terms import Again, Cast, Site, Sql, Term, call, when

_SPARE_DIGITS = 10  # that a sum has over what it adds up


def _total(site: Site, given: Digits) -> tuple[Term, Digits]:
    """The sum of decimals, in a type that it cannot outgrow."""
    kind = Digits(given.precision + _SPARE_DIGITS, given.scale)
    value = site.operands[0]
    return Again([Cast(value, str(kind)) if kind.precision > MOST_DIGITS else value], "sum"), kind


@difference("sum", concerns=operands(1))
def sum_overflow(site: Site) -> Term:
    """Sail wraps around. Narrower whole numbers would need billions of rows to overflow."""
    value = site.operands[0]
    if value.type == "bigint":
        return narrowed(site, Again([Cast(value, "decimal(19,0)")]), "bigint")
    if (given := decimal_of(value.type)) and given.precision + _SPARE_DIGITS > MOST_DIGITS:
        return narrowed(site, _total(site, given)[0], Digits(MOST_DIGITS, given.scale))
    return None


@difference("avg mean try_avg", concerns=operands(1), retypes=True)
def average_of_decimals(site: Site) -> Term:
    """Sail cuts it off, where Spark rounds."""
    if not (given := decimal_of(site.operands[0].type)):
        return None
    kind = Digits(min(given.precision + 4, MOST_DIGITS), min(given.scale + 4, MOST_DIGITS))
    count = call("nullif", Again(site.operands, "count"), 0)
    return narrowed(site, quotient(*_total(site, given), count, Digits(19, 0), kind.scale), kind)


@difference("max min", concerns=operands(1))
def extreme_with_nan(site: Site) -> Term:
    """To Spark NaN is the largest number. In groups, Sail may pass over it."""
    value = site.operands[0]
    if value.type not in FLOATING:
        return None
    if site.written.slides:  # where Sail has no `bool_or`
        return _nth(value, -1 if site.name == "max" else 1)
    is_nan, nan = call("isnan", value), Cast(NAN, value.type)
    of_others = Again([when(call("not", is_nan), value)])
    if_nan = when(Again([is_nan], "bool_or"), nan)
    return call("coalesce", *((if_nan, of_others) if site.name == "max" else (of_others, if_nan)))


@difference("percentile_approx approx_percentile", concerns=operands(2, 3), needs_types=False)
def approximate_percentile(site: Site) -> Term:
    """Spark gives one of the values, and Sail a number between two."""
    value, wanted = site.operands[:2]
    count = Again([value], "count")

    def at(share: Term) -> Term:
        return _nth(
            value, call("greatest", call("ceil", call("*", Cast(share, "double"), count)), 1)
        )

    if wanted.written.name != "array":
        if wanted.constant is None and not wanted.written.name:
            raise UnobtainableError("Give the percentage as a number, or as array(...) of numbers")
        return at(wanted)
    shares = (call("get", wanted, n) for n in range(len(wanted.written.parts)))
    return when(call(">", count, 0), call("array", *map(at, shares)))


def _nth(value: Term, rank: Term) -> Term:
    """The value of this rank in ascending order, counted from 1."""
    ordered = call("sort_array", without_nulls(Again([value], "collect_list")))
    return call("try_element_at", ordered, Cast(rank, "int"))


@difference("percentile_cont percentile_cont_desc", concerns=operands(2), needs_types=False)
def interpolated_percentile(site: Site) -> Term:
    """Sail interpolates to six places only."""
    share, value = site.operands
    return Again([value, call("-", 1, share) if "desc" in site.name else share], "percentile")


@difference("median", concerns=operands(1))
def median_of_infinities(site: Site) -> Term:
    """Sail's goes wrong beside a NaN or an infinity."""
    value = site.operands[0]
    if value.type not in FLOATING:
        return None
    count = Again([value], "count")
    low, high = (
        Cast(_nth(value, call("greatest", call("div", call("+", count, more), 2), 1)), "double")
        for more in (1, 2)
    )
    return call("nanvl", call("+", call("*", low, 0.5), call("*", high, 0.5)), NAN)


@difference("median", concerns=lambda call: call.is_window and call.parts, retypes=True)
def median_in_window(site: Site) -> Term:
    """Sail rounds it to the type of the values."""
    return Again([site.operands[0], 0.5], "percentile")


@difference(
    "stddev std stddev_samp stddev_pop variance var_samp var_pop",
    concerns=operands(1),
    needs_types=False,
)
def spread_of_values(site: Site) -> Term:
    """Sail finds a spread among equal values, and still counts rows that left a window."""
    value = Cast(site.operands[0], "double")
    if not site.written.slides:
        # Doubles of their own, or Sail takes these for a `min` and a `max` that the user wrote.
        low, high = (Again([call("+", value, 0.0)], name) for name in ("min", "max"))
        return call("*", Again(site.operands), when(call("=", low, high), 0.0, 1.0))
    values = without_nulls(Again([value], "collect_list"))
    variance = python(variance_of, values, int(not site.name.endswith("_pop")))
    return call("sqrt", variance) if site.name.startswith("std") else variance


@difference("collect_list array_agg", concerns=lambda call: call.is_window, needs_types=False)
def nulls_in_window_list(site: Site) -> Term:
    return without_nulls(Again(site.operands))


@difference("sum avg mean", concerns=lambda call: call.slides)
def sliding_sum_of_doubles(site: Site) -> Term:
    """Sail subtracts what leaves the window, so a NaN or a huge value spoils all later rows."""
    if site.operands[0].type not in FLOATING:
        return None
    values = without_nulls(Again([Cast(site.operands[0], "double")], "collect_list"))
    total = call("nanvl", call("aggregate", values, 0.0, Sql("(a, b) -> a + b")), NAN)
    count = call("nullif", Again(site.operands, "count"), 0)
    return when(call(">", count, 0), total) if site.name == "sum" else call("/", total, count)
