"""What no SQL function of Sail's can do. Each works on Arrow arrays."""

import re
import string
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.engine.parity import SIGNATURE
from medallion_assets.engine.parity.differences.json_text import (
    found_json,
    scientific,
    written_json,
)
from medallion_assets.engine.parity.terms import Term, call

PREFIX = "_as_spark_"
_CLASSES = {"d": "digit", "w": "word", "s": "space"}
_DIGITS = string.digits + string.ascii_uppercase
_CHECKED = {"+": "add_checked", "-": "subtract_checked", "*": "multiply_checked"}


def plain_digits(numbers: pa.Array, *is_text: pa.Array) -> pa.Array:
    """Numbers without their exponents. A double that is not finite gives NULL, as its cast does."""

    def plain(text: str) -> str | None:
        return f"{Decimal(text):f}" if text[-1] not in "fN" else None

    exponent = r"^\s*[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d{1,3}\s*$"
    return _replaced(numbers, exponent if is_text else "[efN]", plain)


def java_digits(numbers: pa.Array) -> pa.Array:
    """Java writes an exponent from ten million up, and below a thousandth."""

    def java(text: str) -> str:
        return text.replace("inf", "Infinity") if text.endswith("inf") else scientific(text)

    return _replaced(numbers, r"[ef]|^-?(\d{8}|0\.000)", java)


def rust_pattern(java: str) -> str:
    r"""In Java \d, \w and \s are ASCII."""

    def ascii_class(escape: re.Match[str]) -> str:
        name = _CLASSES.get(escape[1].lower())
        return f"[[:{'^' * escape[1].isupper()}{name}:]]" if name else escape[0]

    return java if "(?U" in java else re.sub(r"\\(.)", ascii_class, java)


def rust_replacement(java: str) -> str:
    r"""In Java `$1x` is a group and a letter, and `\$` is a dollar."""
    return re.sub(
        r"\$(\d)|\\(.)", lambda m: f"${{{m[1]}}}" if m[1] else m[2].replace("$", "$$"), java
    )


def rust_patterns(texts: pa.Array) -> pa.Array:
    return _replaced(texts, r"\\", rust_pattern)


def rust_replacements(texts: pa.Array) -> pa.Array:
    return _replaced(texts, r"[$\\]", rust_replacement)


def in_base(*columns: pa.Array) -> pa.Array:
    """`conv` reads digits as far as they go, into 64 bits. Only a negative base writes a sign."""

    def convert(text: str | None, old: int | None, new: int | None) -> str | None:
        text = (text or "").strip(" ").encode("ascii", "replace").decode().upper()
        if not (text and old and new and 2 <= old <= 36 and 2 <= abs(new) <= 36):
            return None
        minus, digits = text[0] == "-", text.removeprefix("-")
        number = int("0" + digits.removesuffix(digits.lstrip(_DIGITS[:old])), old)
        if number >= 2**64:
            raise ArithmeticError(f"{SIGNATURE}conv: a number overflows 64 bits.")
        if minus and new > 0:
            number = 2**64 - 1 if number >= 2**63 else -number % 2**64
        elif new < 0 and number >= 2**63:
            minus, number = True, 2**64 - number
        return "-" * (minus and new < 0) + np.base_repr(number, abs(new))

    return pa.array(map(convert, *(each.to_pylist() for each in columns)), pa.string())


def capitalised(texts: pa.Array) -> pa.Array:
    def capitalise(text: str) -> str:
        return re.sub(r"(?<![^ ]).", lambda first: first[0].title(), text.lower())

    return _replaced(texts, ".", capitalise)


def rounded(numbers: pa.Array, *constants: pa.Array) -> pa.Array:
    """Doubles, as their shortest text rounds. The constants are the places, and 1 for half-even."""
    if not len(numbers):
        return numbers
    places, to_even = (each[0].as_py() for each in constants)
    given, scale = numbers.to_numpy(zero_copy_only=False), 10.0 ** abs(places)
    with np.errstate(all="ignore"):
        shifted = given * scale if places >= 0 else given / scale
        whole = np.rint(shifted) + 0.0  # which is never -0.0
        result = whole / scale if places >= 0 else whole * scale
        # Binary arithmetic is right but near a half, and where a power of ten is no double.
        is_clear = (0.5 - abs(shifted - whole) > abs(shifted) * 1e-15) & (abs(places) <= 22)
    exact = Context(prec=400, rounding=ROUND_HALF_EVEN if to_even else ROUND_HALF_UP)
    unclear, unit = np.isfinite(given) & ~is_clear, Decimal(f"1e{-places}")
    texts = map(repr, given[unclear].tolist())
    result[unclear] = [float(exact.quantize(Decimal(text), unit)) + 0.0 for text in texts]
    return pa.array(result, mask=numbers.is_null().to_numpy(zero_copy_only=False))


def variance_of(lists: pa.Array, *constants: pa.Array) -> pa.Array:
    """The constant is 1 for a sample, and 0 for a population."""

    def variance(values: list[float]) -> float | None:
        if len(values) <= (lost := constants[0][0].as_py()):
            return None
        with np.errstate(all="ignore"):
            return abs(float(np.var(np.array(values) - values[0], ddof=lost)))

    return pa.array([variance(each or []) for each in lists.to_pylist()], pa.float64())


def checked(left: pa.Array, right: pa.Array, *constants: pa.Array) -> pa.Array:
    """Arithmetic on whole numbers. The constants are its sign, its bits and its error."""
    if not len(left):
        return left
    sign, bits, error = (each[0].as_py() for each in constants)
    try:
        result = pc.call_function(_CHECKED[sign], [left, right])
        result.cast(f"int{bits}")
    except pa.ArrowInvalid:
        raise ArithmeticError(error) from None
    return result


def _replaced(texts: Any, pattern: str, change: Callable[[str], str | None]) -> Any:
    """Only the texts that match pass through Python."""
    texts = texts.cast(pa.string())
    matches = pc.match_substring_regex(texts, pattern).fill_null(False)
    changed = pa.array(map(change, texts.filter(matches).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, matches, changed)


def python(function: Callable[..., Any], *arguments: Term) -> Term:
    return call(PREFIX + function.__name__, *arguments)


def register(spark: Any) -> None:
    from pyspark.sql.pandas.functions import arrow_udf

    for function in (
        *(plain_digits, java_digits, capitalised, rounded, checked, in_base, variance_of),
        *(rust_patterns, rust_replacements, written_json, found_json),
    ):
        gives = {checked: "bigint", rounded: "double", variance_of: "double"}.get(
            function, "string"
        )
        spark.udf.register(PREFIX + function.__name__, arrow_udf(function, gives))  # type: ignore[call-overload]
