"""Keeps text whole through a spreadsheet, and tells a person's edit from the spreadsheet's own."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from decimal import Decimal

from medallion_assets.declarations.columns import NUMBERS, TIMES, Column
from medallion_assets.errors import MedallionError

_LONGEST_CELL = 32_767
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|['\t\r]")
_LOOKS_TYPED = re.compile(
    r"(?i)\s*(true|false|#\w.*|[\d\s.,:/%()$€£e+-]+([ap]m?)?|\d{4}-\d\d-\d\dT.*"
    r"|[\d\s,/-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s,/-]*\d[\d\s,:/-]*"
    r"|\d+[\s/-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\s*"
)
_WHOLE = re.compile(r"0|-?[1-9]\d{0,10}")
_DECIMAL = re.compile(r"-?(0|[1-9]\d{0,6})[.,](\d{1,2}|\d{4})")
_ISO_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d")
_LOCAL_DATE = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(\s.*)?")
_TWO_WAY_NUMBER = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_DAY_FIRST, _MONTH_FIRST = "day", "month"


def protect(text: str, kind: str = "string") -> str:
    """For CSV: an apostrophe before whatever a spreadsheet would run, or alter for good."""
    survives = (
        _WHOLE.fullmatch(text)
        or (kind in NUMBERS and _DECIMAL.fullmatch(text) and "," not in text)
        or (kind == "date" and _ISO_DATE.fullmatch(text))
    )
    at_risk = _FORMULA.match(text) or (text.strip() and _LOOKS_TYPED.fullmatch(text[:100]))
    return f"'{text}" if at_risk and not survives else text


def plain_kind(column: Column) -> str:
    """Under `decimal=","` a point is a mistake or groups thousands, so the text is kept whole."""
    return "string" if column.decimal == "," else column.kind


def unprotect(text: str) -> str:
    return text.removeprefix("'")


def date_order(pairs: Iterable[tuple[str, str]]) -> str | None:
    """How the spreadsheet writes dates, from pairs of exported text and the text that came back."""
    shown = set()
    for exported, returned in pairs:
        readings = _dates_in(returned)
        same = [order for order, day in readings.items() if str(day) == exported]
        if len(readings) == 1 or len(same) == 1:
            shown.add((same or list(readings))[0])
    return shown.pop() if len(shown) == 1 else None


def is_unchanged(exported: str, returned: str, column: Column, order: str | None) -> bool:
    if _skeleton(returned) in (_skeleton(exported), _skeleton(_as_ansi(exported))):
        return True
    if plain_kind(column) in NUMBERS and _DECIMAL.fullmatch(exported) and "," not in exported:
        with suppress(ArithmeticError):
            return Decimal(exported) == Decimal(returned.replace(",", "."))
    if column.kind == "date" and _ISO_DATE.fullmatch(exported):
        return {str(day) for day in _meant(returned, order)} == {exported}
    return False


def settled(text: str, column: Column, order: str | None, *, stored_as_number: bool) -> str:
    """An edited value, spelt so that it means the same whatever its source file's formats."""
    if column.kind in NUMBERS and stored_as_number and re.fullmatch(r"-?\d+\.\d+", text):
        text += "0" if _TWO_WAY_NUMBER.fullmatch(text) else ""
        return text.replace(".", column.decimal or ".")
    if column.kind in NUMBERS and not column.decimal and _TWO_WAY_NUMBER.fullmatch(text):
        raise MedallionError(
            "may have a decimal mark or a thousands separator. Leave the separator out, or add a 0 "
            "to the decimals."
        )
    if column.kind in TIMES and (written := _LOCAL_DATE.fullmatch(text.strip())):
        days = _meant(text, order)
        if len(days) > 1 or (days and len(written[3]) < 4):
            raise MedallionError("can be read as more than one date. Write it as 'YYYY-MM-DD.")
        if days:
            return f"{days.pop()}{written[4] or ''}"
    return text


def _meant(text: str, order: str | None) -> set[date]:
    readings = _dates_in(text)
    return {day for way, day in readings.items() if order in (way, None) or len(readings) == 1}


def _dates_in(text: str) -> dict[str, date]:
    found = {}
    if written := _LOCAL_DATE.fullmatch(text.strip()):
        first, second, year = map(int, written.groups()[:3])
        year += 0 if year > 99 else 2000 if year < 30 else 1900  # as Excel does
        for order, month, day in [(_DAY_FIRST, second, first), (_MONTH_FIRST, first, second)]:
            with suppress(ValueError):
                found[order] = date(year, month, day)
    return found


def _as_ansi(text: str) -> str:
    """Excel's plain "CSV" saves a question mark for each letter outside its code page."""
    return text.encode("cp1252", "replace").decode("cp1252")


def _skeleton(text: str) -> str:
    """Without what workbooks and line ends do to a cell."""
    return re.sub(r"_x00[01][0-9A-F]_|[\x00-\x08\x0b-\x1f]", "", text[:_LONGEST_CELL]).strip()
