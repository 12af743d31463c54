"""The cells of a workbook, whichever its format, and how the numbers stored in them become text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.sources.readers.arrow_text import as_text

# What a cell holds. The last three are numbers that their format shows as something else.
WORDS, BOOLEAN, NUMBER, DATE, CLOCK, DURATION = range(6)

_BUILT_IN_FORMATS = {
    **dict.fromkeys([*range(14, 18), 22, *range(27, 37), *range(50, 59), *range(71, 82)], DATE),
    **dict.fromkeys([*range(18, 22), 32, 33, 45, 47, 75, 76, 78, 80], CLOCK),
    **dict.fromkeys([46, 79], DURATION),
}
_NO_PART_OF_A_TIME = re.compile(r'"[^"]*"?|[\\_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]?|general|standard')
_DAY_ZERO = {1900: np.datetime64("1899-12-30", "ms"), 1904: np.datetime64("1904-01-01", "ms")}
_FIRST_DAY, _AFTER_LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("10000-01-01")
_MILLISECONDS_A_DAY = 86_400_000
_MOST_DAYS = 10**7
_MOST_DAYS_ON_A_CLOCK = 1_000  # more is a date whose format hides the year
_DIGITS = 15  # Excel's. Those after them are left over from binary arithmetic.


@dataclass(frozen=True)
class Cells:
    """The cells of some whole rows, in the order of their rows. Columns count from 0."""

    rows: np.ndarray
    columns: np.ndarray
    kinds: np.ndarray
    texts: pa.Array

    def where(self, kept: np.ndarray) -> "Cells":
        if kept.all():
            return self
        return Cells(self.rows[kept], self.columns[kept], self.kinds[kept], self.texts.filter(kept))


@dataclass(frozen=True)
class Sheet:
    """`cells` gives each number as the file stores it. `spelt_out` makes it a value."""

    hidden: bool
    cells: Callable[[], Iterator[Cells]]


@dataclass(frozen=True)
class Book:
    sheets: dict[str, Sheet]
    date_system: int


def number_kind(format_id: int, code: str | None) -> int:
    """What a number format makes of a number. A built-in format has no code."""
    if code is None:
        return _BUILT_IN_FORMATS.get(format_id, NUMBER)
    letters = _NO_PART_OF_A_TIME.sub("", code.lower()).partition(";")[0]
    if "[" in letters:
        return DURATION
    if re.search(r"[#?]|(?<![.,0])0", letters):  # the letters are a unit, as in `0.00 USD`
        return NUMBER
    if re.search("[hs]", letters) and "y" not in letters:
        return CLOCK
    return DATE if re.search("[dmy]", letters) else NUMBER


def spelt_out(cells: Cells, date_system: int) -> pa.Array:
    """The text of each cell's value. Dates, times and durations are in ISO 8601."""
    texts = cells.texts
    if (numbers := cells.kinds == NUMBER).any():
        texts = pc.replace_with_mask(texts, numbers, _numbers(texts.filter(numbers)))
    if (times := cells.kinds > NUMBER).any():
        spelt = _times(as_floats(texts.filter(times)), cells.kinds[times], date_system)
        texts = pc.replace_with_mask(texts, times, spelt)
    return texts


def as_floats(stored: pa.Array) -> np.ndarray:
    return np.asarray(pc.add(pc.ascii_trim_whitespace(stored).cast(pa.float64()), 0.0))  # no -0


def converted(values: pa.Array, chosen: Any, convert: Callable[[str], str]) -> pa.Array:
    """`values`, with the chosen ones converted. Python sees each distinct one once."""
    distinct = values.filter(chosen).dictionary_encode()
    if not len(distinct):
        return values
    results = pa.array(map(convert, distinct.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(values, chosen, results.take(distinct.indices))


def _numbers(stored: pa.Array) -> pa.Array:
    shortest = pa.array(as_floats(stored)).cast(pa.string())
    long = pc.or_(
        pc.greater(pc.binary_length(shortest), _DIGITS), pc.match_substring(shortest, "e")
    )
    return converted(pc.if_else(long, stored, shortest), long, _long_number)


def _long_number(stored: str) -> str:
    number = float(stored)
    if abs(number) < 2**53:
        return str(int(number)) if number.is_integer() else f"{Decimal(f'{number:.{_DIGITS}g}'):f}"
    if re.fullmatch(r"-?\d{17,}", stored):
        return stored
    # Its last digits are lost. The exponent says so, where zeros would pass for an identifier's.
    exact = Decimal(repr(number)).normalize()
    is_round_amount = abs(number) >= 2**63 and len(exact.as_tuple().digits) < 7
    return f"{exact:f}" if is_round_amount else f"{exact:E}"


def _times(days: np.ndarray, kinds: np.ndarray, date_system: int) -> pa.Array:
    milliseconds = np.rint(
        np.where(np.abs(days) < _MOST_DAYS, days, _MOST_DAYS) * _MILLISECONDS_A_DAY
    )
    whole_days, of_day = np.divmod(milliseconds.astype(np.int64), _MILLISECONDS_A_DAY)
    # Excel counts a 29 February 1900, which never was.
    early = (date_system == 1900) & (whole_days > 0) & (whole_days < 60)
    moments = _DAY_ZERO[date_system] + (whole_days + early) * _MILLISECONDS_A_DAY + of_day
    exists = (moments >= _FIRST_DAY) & (moments < _AFTER_LAST_DAY)
    exists &= (date_system == 1904) | (whole_days != 60)

    full = pa.array(moments, mask=~exists).cast(pa.timestamp("us")).cast(pa.string())
    full = pc.utf8_replace_slice(full, 10, 11, "T")
    texts = pc.if_else(of_day % 1000 == 0, pc.utf8_slice_codeunits(full, 0, 19), full)
    dated = pc.if_else(of_day == 0, pc.utf8_slice_codeunits(full, 0, 10), texts)
    no_day = (whole_days == 0) & ((kinds == CLOCK) | (date_system == 1900))
    texts = pc.if_else(no_day, pc.utf8_slice_codeunits(texts, 11, 26), dated)

    past_the_dial = (kinds == CLOCK) & (whole_days != 0) & (whole_days < _MOST_DAYS_ON_A_CLOCK)
    if (lengths := ((kinds == DURATION) | past_the_dial) & (np.abs(days) < _MOST_DAYS)).any():
        seconds = as_text(pa.array(milliseconds / 1000 + 0.0))
        texts = pc.if_else(lengths, pc.binary_join_element_wise("PT", seconds, "S", ""), texts)
    return texts.fill_null("#VALUE!")
