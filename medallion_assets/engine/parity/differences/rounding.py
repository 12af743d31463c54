"""Rounding, and casts between numbers."""

from medallion_assets.engine.parity.differences.entry import (
    UnobtainableError,
    difference,
    operands,
)
from medallion_assets.engine.parity.differences.number_types import (
    FLOATING,
    MOST_DIGITS,
    WHOLE,
    Digits,
    decimal_of,
    digits_of,
    narrowed,
    spelled,
)
from medallion_assets.engine.parity.differences.python_functions import (
    plain_digits,
    python,
    rounded,
)
from medallion_assets.engine.parity.terms import Again, Cast, Site, Term, Written, call, when

_ROOMY = "decimal(70,35)"


def digits(value: Term) -> Term:
    """Spark rounds the shortest text of a double, so 1.005 is not 1.00499999999999989."""
    return python(plain_digits, Cast(Cast(value, "double"), "string"))


def half_even(value: Term, places: int) -> Term:
    """Rounds a decimal, with ties to the even digit."""
    value = Cast(value, _ROOMY)
    up = Cast(call("round", value, places), _ROOMY)
    half = Cast(f"0.{'0' * places}5" if places >= 0 else str(5 * 10 ** (-places - 1)), _ROOMY)
    halved = call("round", call("*", value, Cast("0.5", "decimal(39,1)")), places)
    is_tie = call("=", call("abs", call("-", value, up)), half)
    return when(is_tie, Cast(call("+", halved, halved), _ROOMY), up)


def rounded_double(value: Term, places: int, *, to_even: bool = False) -> Term:
    return python(rounded, Cast(value, "double"), places, int(to_even))


def _places(site: Site) -> int:
    places = site.operands[1].constant if site.operands[1:] else 0
    if not isinstance(places, int) or abs(places) > 30:
        raise UnobtainableError("Give the places as a whole number, up to 30")
    return places


@difference("round bround", concerns=operands(1, 2))
def round_of_double(site: Site) -> Term:
    """Sail rounds in binary."""
    value = site.operands[0]
    if value.type not in FLOATING:
        return None
    return Cast(rounded_double(value, _places(site), to_even=site.name == "bround"), value.type)


@difference("round bround", concerns=operands(1, 2), retypes=True)
def round_of_decimal(site: Site) -> Term:
    """Sail gives the result other digits, and has no `bround` for decimals."""
    value = site.operands[0]
    if not (given := decimal_of(value.type)):
        return None
    places = _places(site)
    scale = max(0, min(given.scale, places))
    kind = Digits(min(max(given.whole + 1, 1 - places) + scale, MOST_DIGITS), scale)
    if site.name == "bround":
        return Cast(half_even(value, places), str(kind))
    return Cast(value if places >= 0 else Again(site.operands), str(kind))


@difference("ceil ceiling floor", concerns=operands(2), retypes=True)
def ceiling_of_double(site: Site) -> Term:
    value, places = site.operands
    if value.type not in FLOATING:
        return None
    return Again(
        [
            Cast(digits(value), "decimal(30,15)" if value.type == "double" else "decimal(14,7)"),
            places,
        ]
    )


@difference("rint", concerns=operands(1), needs_types=False)
def rint_to_even(site: Site) -> Term:
    return call("bround", Cast(site.operands[0], "double"), 0)


def _to_decimal(written: Written) -> bool:
    return "decimal(" in spelled(written.to) or "numeric" in written.to


@difference("cast try_cast", concerns=_to_decimal)
def cast_to_decimal(site: Site) -> Term:
    """Sail rounds a double in binary, and reads no exponent in text."""
    value, kind = site.operands[0], spelled(site.written.to)
    if not decimal_of(kind):
        if any(name in value.type for name in FLOATING):
            raise UnobtainableError("Cast each element by itself, as with transform")
        return None
    if value.type == "string":
        return narrowed(site, python(plain_digits, value, 1), kind)
    return narrowed(site, digits(value), kind) if value.type in FLOATING else None


@difference("cast", concerns=lambda written: digits_of(spelled(written.to)))
def narrowing_cast(site: Site) -> Term:
    """Sail's error quotes the value, and does not name the expression."""
    value, kind = site.operands[0], spelled(site.written.to)
    given, wanted = digits_of(value.type), digits_of(kind)
    may_not_fit = given and wanted and given.whole + (given.scale > wanted.scale) > wanted.whole
    if may_not_fit or (value.type in FLOATING and kind in WHOLE):
        return narrowed(site, value, kind)
    return None
