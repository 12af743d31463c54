"""Operators on numbers."""

import operator
from decimal import Decimal

from medallion_assets.engine.parity.differences.entry import (
    difference,
    failure,
    message,
    operands,
)
from medallion_assets.engine.parity.differences.number_types import (
    FLOATING,
    MOST_DIGITS,
    WHOLE,
    Digits,
    common_type,
    decimal_of,
    digits_of,
    is_long,
    narrowed,
    operand_digits,
    overflow,
)
from medallion_assets.engine.parity.differences.python_functions import checked, python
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

NAN = Cast("NaN", "double")
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "mod": "%"}
_PLUS_MINUS_TIMES = "+ - * try_add try_subtract try_multiply"
_DIVISIONS = "/ % mod try_divide try_mod"
_IN_PYTHON = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def _sign(site: Site) -> str:
    return _SIGNS.get(site.name, site.name)


def _may_overflow(written: Written) -> bool:
    """Small constants stay as they are, since some places take nothing but a constant."""
    constants = [part.constant for part in written.parts]
    if written.name in _IN_PYTHON and [type(each) for each in constants] == [int, int]:
        return bool(abs(_IN_PYTHON[written.name](*constants)) >= 2**31)
    return len(constants) == 2


def _decimals(site: Site) -> tuple[Digits, Digits] | None:
    left, right = map(operand_digits, site.operands)
    has_decimal = any(decimal_of(each.type) for each in site.operands)
    return (left, right) if left and right and has_decimal else None


@difference(_PLUS_MINUS_TIMES, concerns=_may_overflow)
def whole_overflow(site: Site) -> Term:
    """Sail wraps around."""
    kinds = {each.type for each in site.operands}
    if not kinds <= WHOLE.keys():
        return None
    kind = common_type(kinds)
    if is_long(site) and not site.tries:
        both = (Cast(each, "bigint") for each in site.operands)
        bits = 8 << list(WHOLE).index(str(kind))
        return Cast(python(checked, *both, site.name, bits, overflow(site, kind)), str(kind))
    wide = "decimal(19,0)" if kind == "bigint" else "bigint"
    return narrowed(site, call(_sign(site), *(Cast(each, wide) for each in site.operands)), kind)


@difference(_PLUS_MINUS_TIMES, concerns=_may_overflow, retypes=True)
def decimal_sum_and_product(site: Site) -> Term:
    """Sail keeps every decimal place, and lets a result outgrow its type."""
    if not (types := _decimals(site)):
        return None
    a, b = types
    scale = max(a.scale, b.scale)
    exact = Digits(max(a.whole, b.whole) + scale + 1, scale)
    if _sign(site) == "*":
        exact = Digits(a.precision + b.precision + 1, a.scale + b.scale)
    fits = exact.precision <= MOST_DIGITS
    if (
        fits
        and not site.tries
        and [str(each) for each in types] == [each.type for each in site.operands]
    ):
        return None
    casts = (str(each if fits else each.widened()) for each in types)
    result = call(_sign(site), *map(Cast, site.operands, casts))
    return Cast(result, str(exact)) if fits else narrowed(site, result, exact.fitted())


@difference(_DIVISIONS, concerns=operands(2), retypes=True)
def decimal_division(site: Site) -> Term:
    """Sail cuts a quotient off four places after the dividend's last."""
    if not (types := _decimals(site)):
        return None
    (a, b), dividend = types, site.operands[0]
    if _sign(site) == "%":
        scale = max(a.scale, b.scale)
        kind, wide = Digits(min(a.whole, b.whole) + scale, scale), max(a.whole, b.whole) + scale
        both = (Cast(each, str(Digits(wide, scale))) for each in (dividend, _divisor(site)))
        return Cast(call("%", *both), str(kind))
    scale = max(6, a.scale + b.precision + 1)
    exact = Digits(a.whole + b.scale + scale, scale)
    kind = exact.fitted()
    result = quotient(dividend, a, _divisor(site), b, kind.scale)
    return Cast(result, str(kind)) if kind.whole == exact.whole else narrowed(site, result, kind)


def quotient(dividend: Term, a: Digits, divisor: Term, b: Digits, places: int) -> Term:
    """With more than `places` decimal places, so that a cast rounds it rightly."""
    scale = max(a.scale, places - 3)
    a = Digits(a.whole + scale, scale)
    if a.precision + 4 + b.scale > MOST_DIGITS:
        a, b = a.widened(), b.widened()
    return call("/", Cast(dividend, str(a)), Cast(divisor, str(b)))


def _divisor(site: Site) -> Term:
    """NULL in place of a zero that is no error."""
    dividend, divisor = site.operands
    if isinstance(divisor.constant, int | float | Decimal) and divisor.constant:
        return divisor
    is_zero, nothing = call("=", divisor, 0), Cast(None, divisor.type)
    if site.tries:
        return when(is_zero, nothing, divisor)
    if is_long(site):
        return divisor
    error = failure(
        message(site, "it divides by zero. Use try_divide, which gives NULL."), divisor.type
    )
    return when(call("isnull", dividend), nothing, is_zero, error, divisor)


@difference(f"{_PLUS_MINUS_TIMES} {_DIVISIONS}", concerns=_may_overflow, retypes=True)
def floating_arithmetic(site: Site) -> Term:
    """Sail keeps a float a float, fails on NULL / 0, and tries only whole numbers."""
    kind = common_type({each.type for each in site.operands})
    if kind is None or decimal_of(kind):
        return None
    kind = "double" if _sign(site) == "/" else kind
    left, right = site.operands
    divides = _sign(site) in "/%"
    result = call(_sign(site), Cast(left, kind), Cast(_divisor(site) if divides else right, kind))
    return Cast(result if kind != "double" or is_long(site) else call("nanvl", result, NAN), kind)


@difference("sqrt pow power acos asin", needs_types=False)
def sign_of_nan(site: Site) -> Term:
    """The NaN that these give has a minus sign, by which Sail sorts it below every number."""
    return call("nanvl", Again(site.operands), NAN)


@difference("isnan", needs_types=False)
def isnan_of_null(site: Site) -> Term:
    return call("coalesce", Again(site.operands), call("=", 0, 1))


def _has_fraction(written: Written) -> bool:
    return any(isinstance(part.constant, Decimal) for part in written.parts)


@difference("= == <> != < <= > >= <=>", concerns=_has_fraction)
def float_against_decimal(site: Site) -> Term:
    """Sail makes a decimal of the float, which may not fit."""
    kinds = [each.type for each in site.operands]
    if any(map(digits_of, kinds)) and any(kind in FLOATING for kind in kinds):
        return Again([Cast(each, "double") for each in site.operands])
    return None


@difference("count", concerns=lambda written: written.is_distinct)
@difference("collect_set", concerns=operands(1))
@difference(WINDOW_KEY, concerns=lambda written: written.parts[0].constant is None)
def distinct_zeros(site: Site) -> Term:
    """Sail tells -0.0 from 0.0. Their sum is 0.0."""
    given = [call("+", e, Cast(0, e.type)) if e.type in FLOATING else e for e in site.operands]
    return site.with_operands(given)


@difference("sign signum", concerns=operands(1), needs_types=False)
def sign_of_negative_zero(site: Site) -> Term:
    value = Cast(site.operands[0], "double")
    return when(call("=", value, 0), value, Again(site.operands))
