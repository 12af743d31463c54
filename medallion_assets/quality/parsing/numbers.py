"""Numbers as people write them.

The patterns mean the same to Java's regexes and to Rust's, which `$` would not: Java's also matches
before a last line break.
"""

from enum import StrEnum

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared


class Mark(StrEnum):
    """What is known of a column's decimal mark in one file."""

    UNKNOWN = ""
    POINT = "point"
    COMMA = "comma"
    BOTH = "both"
    STORED_AS_NUMBER = "stored"
    ONLY_POINT = "."
    ONLY_COMMA = ","


_SPACE = "[ \xa0\u202f\u2009]"
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₴₦₱]|zł|Kč|kr\.?"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|BRL|MXN|INR|CNY|SEK|NOK|DKK|PLN|CZK|ZAR)"
)
_CODES = {"$": "USD", "US$": "USD", "R$": "BRL", "€": "EUR", "£": "GBP", "zł": "PLN", "Kč": "CZK"}
_SIGNS = [
    ("[−–—]", "-"),
    (rf"^([-+(]?){_SPACE}*{_CURRENCY}{_SPACE}*", "$1"),
    (rf"{_SPACE}*{_CURRENCY}{_SPACE}*([-)]?)\z", "$1"),
    (r"([0-9]),--?\z", "$1,00"),  # `12,-` is a round price, and not below zero
    (r"([0-9])[.]--?\z", "$1.00"),
    (rf"^\({_SPACE}*([0-9.,][^()]*?){_SPACE}*\)\z", "-$1"),
    (r"^([0-9.,].*)-\z", "-$1"),
    (rf"^([-+]){_SPACE}+", "$1"),
]


def _form(mark: str, grouping: str) -> str:
    groups = "|".join(f"(?:{each}[0-9]{{3}})+" for each in (grouping, _SPACE, "['’]"))
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if grouping == "," else ""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}){lakhs})"
    exponent = f"[0-9]+(?:{mark}[0-9]+)?[eE][-+]?[0-9]+"
    return rf"^[-+]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+|{exponent})\z"


_POINT_FORM, _COMMA_FORM = _form("[.]", ","), _form(",", "[.]")
_PLAIN_INTEGER = r"^[-+]?[0-9]+\z"
_PLAIN_DECIMAL = r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)\z"
_PLAIN_DOUBLE = r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\z"


def plain_number(text: Column, column: declared.Column) -> Column:
    """Engines' casts differ on `1d`, control characters and the digits of other scripts."""
    if column.kind == "bigint":
        return F.when(text.rlike(_PLAIN_INTEGER), text.try_cast("bigint"))
    if column.kind == "decimal":
        return F.when(text.rlike(_PLAIN_DECIMAL), text.try_cast(column.type))
    return finite(F.when(text.rlike(_PLAIN_DOUBLE), text.try_cast("double")))


def finite(value: Column) -> Column:
    """NULL for an infinity."""
    return F.nanvl(value * 0, F.lit(None).cast("double")) + value


def quick_number(text: Column, mark: Column, column: declared.Column) -> Column:
    """The values that need no more than a cast, once the file's mark is known."""
    doubts_point = mark.isin(Mark.COMMA.value, Mark.ONLY_COMMA.value, Mark.BOTH.value)
    takes_comma = mark.isin(Mark.COMMA.value, Mark.ONLY_COMMA.value)
    swapped = F.when(takes_comma & ~text.contains("."), F.replace(text, F.lit(","), F.lit(".")))
    return plain_number(F.when(doubts_point, swapped).otherwise(text), column)


def bare_number(text: Column) -> Column:
    """Without its currency, and with any sign in front."""
    for pattern, replacement in _SIGNS:
        text = F.regexp_replace(text, pattern, replacement)
    return text


def currency(text: Column) -> Column:
    """The same for a sign and for its code."""
    found = F.nullif(F.regexp_extract(text, f"({_CURRENCY})", 1), F.lit(""))
    codes = F.create_map(*(F.lit(each) for pair in _CODES.items() for each in pair))
    return F.coalesce(F.try_element_at(codes, found), found)


def fits_point(bare: Column) -> Column:
    return bare.rlike(_POINT_FORM)


def fits_comma(bare: Column) -> Column:
    return bare.rlike(_COMMA_FORM)


def written_number(text: Column, bare: Column, mark: Column, column: declared.Column) -> Column:
    """A value that fits one mark only is read by it; one that fits both, by the file's evidence."""
    point, comma = fits_point(bare), fits_comma(bare)
    # A lone `1.234` is a plain decimal. As an integer, or with a currency, it is in doubt.
    lone = (mark == Mark.UNKNOWN.value) & (text == bare) & F.lit(column.kind != "bigint")
    point_wins = mark.isin(Mark.POINT.value, Mark.ONLY_POINT.value) | (
        (lone | (mark == Mark.STORED_AS_NUMBER.value)) & ~bare.contains(",")
    )
    comma_wins = mark.isin(Mark.COMMA.value, Mark.ONLY_COMMA.value)
    if column.decimal == ",":
        comma_wins |= bare.contains(",")
    by_point = point & (
        ~bare.rlike("[.,]") | point_wins | (~comma & (mark != Mark.ONLY_COMMA.value))
    )
    by_comma = comma & (comma_wins | (~point & (mark != Mark.ONLY_POINT.value)))
    plain = digits(bare, by_point, by_comma)
    if column.kind == "bigint":
        # `1.23457E+15` stays out: a spreadsheet has already cut that number's digits.
        return F.regexp_replace(plain, r"\.0*\z", "").try_cast("bigint")
    if column.kind == "double":
        return plain_number(plain, column)
    scientific = bare.rlike("[eE]") & plain.isNotNull()
    return F.when(scientific, in_full(bare)).otherwise(plain).try_cast(column.type)


def digits(bare: Column, by_point: Column, by_comma: Column) -> Column:
    """The number as plain text, or NULL if it is read by neither mark."""
    return F.when(by_point, F.regexp_replace(bare, "[^-0-9.eE]", "")).when(
        by_comma, F.replace(F.regexp_replace(bare, "[^-0-9,eE]", ""), F.lit(","), F.lit("."))
    )


def in_full(bare: Column) -> Column:
    """Moves the point as text. Sail casts no exponent to a decimal, and a double loses digits."""
    sign, whole, fraction, power = (
        F.regexp_extract(bare, "^[+]?(-?)([0-9]+)[.,]?([0-9]*)[eE](.*)", n) for n in range(1, 5)
    )
    room = 40  # more places than a decimal has
    exponent = power.try_cast("int").cast("bigint")
    padded = F.concat(F.lit("0" * room), whole, fraction, F.lit("0" * room))
    point = F.greatest(F.length(whole) + exponent + room, F.lit(1)).try_cast("int")
    places = F.substr(padded, point + 1, F.lit(room))
    moved = F.concat(sign, F.left(padded, point), F.lit("."), places)
    return F.when(exponent < room, moved)


def number_advice(bare: Column, mark: Column, declared_mark: str | None = None) -> Column:
    """What follows the value in a reason, if it can be read two ways."""
    open_question = mark.isin(Mark.UNKNOWN.value, Mark.BOTH.value, Mark.STORED_AS_NUMBER.value)
    either = fits_point(bare) & fits_comma(bare) & bare.rlike("[.,]")
    way_out = 'declare decimal="." or decimal=","'
    if declared_mark:
        way_out = "its column mixes numbers and text, so send all its values as one or the other"
    return F.when(open_question & either, f"has a decimal mark or a thousands separator; {way_out}")
