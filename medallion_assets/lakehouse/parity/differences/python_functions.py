"""What no SQL function of Sail's can do. Each works on Arrow arrays."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.lakehouse.parity.terms import Term, call

PREFIX = "_as_spark_"
_CHECKED = {"+": "add_checked", "-": "subtract_checked", "*": "multiply_checked"}


def plain_digits(numbers: pa.Array, *is_text: pa.Array) -> pa.Array:
    """Numbers without their exponents. A double that is not finite gives NULL, as its cast does."""

    def plain(text: str) -> str | None:
        return f"{Decimal(text):f}" if text[-1] not in "fN" else None

    exponent = r"^\s*[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d{1,3}\s*$"
    return _replaced(numbers, exponent if is_text else "[efN]", plain)


def java_digits(numbers: pa.Array) -> pa.Array:
    """Java writes an exponent from ten million up, and below a thousandth."""

    def scientific(text: str) -> str:
        if text.endswith("inf"):
            return text.replace("inf", "Infinity")
        digits, exponent = f"{Decimal(text).normalize():E}".split("E")
        return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"

    return _replaced(numbers, r"[ef]|^-?(\d{8}|0\.000)", scientific)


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

    for function in (plain_digits, java_digits, capitalised, rounded, checked):
        gives = {"checked": "bigint", "rounded": "double"}.get(function.__name__, "string")
        spark.udf.register(PREFIX + function.__name__, arrow_udf(function, gives))  # type: ignore[call-overload]
