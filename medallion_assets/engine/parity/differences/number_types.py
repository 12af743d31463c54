"""Spark's rules for the types of numbers."""

import re
from dataclasses import dataclass
from decimal import Decimal

from medallion_assets.engine.parity import WIDEN
from medallion_assets.engine.parity.differences.entry import failure, message
from medallion_assets.engine.parity.terms import Cast, Operand, Site, Term, call, when

# From the narrowest, each with the digits of the decimal that holds it.
WHOLE = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 20}
FLOATING = ("float", "double")
MOST_DIGITS = 38
_SYNONYMS = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint"}


@dataclass(frozen=True)
class Digits:
    """A decimal type. Sail computes with up to 76 digits, though no column can hold them."""

    precision: int
    scale: int

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    @property
    def whole(self) -> int:
        return self.precision - self.scale

    def fitted(self) -> "Digits":
        """Past 38 digits Spark gives up decimal places, but keeps six."""
        if self.precision <= MOST_DIGITS:
            return self
        return Digits(MOST_DIGITS, max(MOST_DIGITS - self.whole, min(self.scale, 6)))

    def widened(self) -> "Digits":
        return Digits(max(self.precision, MOST_DIGITS + 1), self.scale)


def spelled(kind: str) -> str:
    """A type as `typeof` spells it."""
    kind = re.sub(r"\s", "", kind.lower())
    if found := re.fullmatch(r"(?:decimal|dec|numeric)(?:\((\d+)(?:,(\d+))?\))?", kind):
        return str(Digits(int(found[1] or 10), int(found[2] or 0)))
    return "string" if re.match(r"(var)?char\(", kind) else _SYNONYMS.get(kind, kind)


def decimal_of(kind: str) -> Digits | None:
    found = re.fullmatch(r"decimal\((\d+),(\d+)\)", kind)
    return Digits(int(found[1]), int(found[2])) if found else None


def digits_of(kind: str) -> Digits | None:
    return Digits(WHOLE[kind], 0) if kind in WHOLE else decimal_of(kind)


def type_of(constant: object) -> str:
    """The type of a number in SQL text, or "" for anything else."""
    if isinstance(constant, Decimal):
        whole, _, fraction = f"{constant.copy_abs():f}".partition(".")
        return str(Digits(max(len(whole.lstrip("0") + fraction), 1), len(fraction)))
    if isinstance(constant, int):
        return "int" if abs(constant) < 2**31 else "bigint"
    return "double" if isinstance(constant, float) else ""


def operand_digits(operand: Operand) -> Digits | None:
    """In arithmetic, a constant has only the digits that it needs."""
    given = digits_of(operand.type)
    if given and isinstance(operand.constant, int | Decimal):
        return decimal_of(type_of(Decimal(operand.constant)))
    return given


def common_type(kinds: set[str]) -> str | None:
    """The type that Spark brings these to. None unless all are numbers."""
    if kinds <= WHOLE.keys():
        return max(kinds, key=WHOLE.__getitem__)
    exact = [digits for kind in kinds if (digits := digits_of(kind))]
    if len(exact) + len(kinds.intersection(FLOATING)) < len(kinds):
        return None
    if len(exact) < len(kinds):
        return "float" if kinds == {"float"} else "double"
    whole = max(each.whole for each in exact)
    scale = min(max(each.scale for each in exact), MOST_DIGITS - whole)
    return str(Digits(whole + scale, scale))


def wider_type(kinds: set[str]) -> str | None:
    """What Spark makes of values of several types in one column. Text is read as the other."""
    others = kinds - {"void", "string"} or kinds - {"void"}
    if others == {"date", "timestamp"}:
        return "timestamp"
    kind = next(iter(others)) if len(others) == 1 else common_type(others)
    if kind and "string" in kinds - others:
        return "bigint" if kind in WHOLE else common_type({kind, "double"}) or kind
    return kind


def narrowed(site: Site, value: Term, kind: object) -> Term:
    """The value in a type that may be too small for it."""
    fitting = Cast(value, str(kind), or_null=True)
    if site.tries:
        return fitting
    if is_long(site):
        # Without a function between them, Sail's time to plan a chain of casts doubles at each.
        return Cast(call("greatest", Cast(value, str(kind)), Cast(None, str(kind))), str(kind))
    error = failure(overflow(site, kind), str(kind))
    return Cast(call("coalesce", fitting, when(call("isnotnull", value), error)), str(kind))


def overflow(site: Site, kind: object) -> str:
    return message(site, f"a result overflows {kind}. {WIDEN}")


def is_long(site: Site) -> bool:
    """A check that names the expression repeats it, so a long chain would double at each link."""
    codes = (operand.code for operand in site.operands)
    texts = (code.encode() if isinstance(code, str) else code.SerializeToString() for code in codes)
    return sum(text.count(b"raise_error") + text.count(b"nanvl") for text in texts) > 2
