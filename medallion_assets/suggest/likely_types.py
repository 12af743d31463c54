"""The type that each column of text looks like. Only typing the whole file can confirm it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, records
from medallion_assets.quality.parsing import numbers, times
from medallion_assets.quality.parsing.nulls import present
from medallion_assets.quality.parsing.readings import boolean
from medallion_assets.suggest import column_roles

_LEAST_SHARE = 0.8
_SPARE_DIGITS = 4
_WIDEST_DECIMAL = 38
_DIGITS_OF_A_DOUBLE = 17
_PHONE = r"\+1[1 ]{7,}|1 111 111 111|111\.111\.1111"


@dataclass(frozen=True)
class Guess:
    type: str
    note: str | None = None


def likely_types(rows: DataFrame, sample: DataFrame, table: Silver) -> dict[str, Guess]:
    """`sample` picks each column's kind. The digits of a number are counted in all `rows`."""
    names = [column.name for column in table.columns]
    guesses = dict.fromkeys(names, Guess("string"))
    guesses |= {seen["column"]: _kind(seen) for seen in _count_forms(_values(sample, names, table))}
    if numeric := [name for name in names if guesses[name].type == "double"]:
        shapes = _number_shapes(_values(rows, numeric, table))
        guesses |= {name: _number(name, shapes[name]) for name in numeric}
    return guesses


def one_row_per_cell(rows: DataFrame, texts: Mapping[str, Column]) -> DataFrame:
    """As `column` and `text`, so that a pattern is planned once however wide the file is."""
    cells = (F.struct(F.lit(n).alias("column"), text.alias("text")) for n, text in texts.items())
    return rows.select(F.explode(F.array(*cells)).alias("cell")).select("cell.*")


def _values(rows: DataFrame, names: list[str], table: Silver) -> DataFrame:
    """The cells of these columns that would not be NULL as numbers."""
    cells = one_row_per_cell(rows, {name: col(name) for name in names})
    text = present(declared.Column(type="double", name="text"), table).alias("text")
    return cells.select("column", text).where(col("text").isNotNull())


def _count_forms(cells: DataFrame) -> list[dict[str, Any]]:
    """For each column, how many values look like a number, a date, and so on."""
    text, bare, parts = col("text"), col("bare"), col("parts")
    number, day = numbers.fits_point(bare) | numbers.fits_comma(bare), times.is_date(parts)
    forms = {
        "values": F.lit(True),
        "number": number,
        "date": day,
        "clock": day & text.rlike("[0-9]:[0-9]{2}"),
        "short_year": text.rlike(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2}(?: |$)"),
        "boolean": ~number & boolean(text).isNotNull(),
        "json": text.rlike(r'^(?:\{\s*"|\[)') & text.rlike(r"[\]}]$"),
    }
    distinct = cells.groupBy("column", "text").agg(F.count("*").alias("rows"))
    read = distinct.withColumns(
        {"bare": numbers.bare_number(text), "parts": times.date_parts(text)}
    )
    counts = (F.sum(F.when(test, col("rows")).otherwise(0)).alias(n) for n, test in forms.items())
    letter = F.max(F.lower(text)).alias("last")
    return records(read.groupBy("column").agg(*counts, letter))


def _kind(seen: dict[str, Any]) -> Guess:
    name, most = seen["column"], seen["values"] * _LEAST_SHARE
    if seen["date"] >= most and (seen["number"] < most or column_roles.is_day(name)):
        return Guess("timestamp" if seen["clock"] else "date")
    if seen["number"] >= most:
        if column_roles.is_label(name):
            return Guess("string", "Text, since its name says that the digits are a label.")
        return Guess("double")
    # A column of nothing but F may be a sex or a grade.
    if seen["boolean"] >= most and seen["last"] not in ("f", "n"):
        return Guess("boolean")
    if seen["short_year"] >= most:
        return Guess("string", 'If these are dates, declare their format=, such as "dd/MM/yy".')
    if seen["json"] >= most:
        return Guess("string", "JSON text. Pick from it with source=, or declare a nested type.")
    return Guess("string")


def _number_shapes(cells: DataFrame) -> dict[str, list[dict[str, Any]]]:
    """With every digit written as 1, millions of numbers have a few dozen shapes."""
    text, bare = col("text"), col("bare")
    shaped = cells.select(
        "column",
        F.translate(text, "023456789", "1" * 9).alias("text"),
        text.rlike("^[-+]?0[0-9]+(?:[. ][0-9]+)*$").alias("padded"),
    )
    fitting = (
        shaped.distinct()
        .withColumn("bare", numbers.bare_number(text))
        .withColumns({"point": numbers.fits_point(bare), "comma": numbers.fits_comma(bare)})
        .where(col("point") | col("comma"))
    )
    shapes = defaultdict(list)
    for shape in records(fitting):
        shapes[shape["column"]].append(shape)
    return shapes


def _number(name: str, shapes: list[dict[str, Any]]) -> Guess:
    priced = any(re.search(r"[^-+−–()1.,eE'’\s]", shape["text"]) for shape in shapes)
    money = priced or column_roles.is_money(name)
    if not money and any(shape["padded"] for shape in shapes):
        return Guess("string", "Text, to keep its leading zeros.")
    if not money and all(re.fullmatch(_PHONE, shape["text"]) for shape in shapes):
        return Guess("string", "Text, since these look like phone numbers.")

    marks = {"." if s["point"] else "," for s in shapes if s["point"] != s["comma"]}
    wholes, scales = zip(*(_digits(shape, marks) for shape in shapes), strict=True)
    whole, scale = max(wholes), max(scales)
    exponents = any("e" in shape["bare"].lower() for shape in shapes)
    if not money and column_roles.is_identifier(name) and (scale or exponents):
        return Guess("string", "Text, since it names things and is not always a whole number.")
    if not money and not scale and not exponents:
        if whole > 15 or min(wholes) >= 10:
            return Guess("string", "Text, since numbers this long are mostly identifiers.")
        return Guess("bigint")
    if not money and (exponents or (scale > 9 and whole + scale <= _DIGITS_OF_A_DOUBLE + 1)):
        return Guess("double")

    scale = max(scale, 18 if exponents else 2)
    if whole + scale > _WIDEST_DECIMAL:
        return Guess("string", "Text, since no decimal holds all of its digits.")
    precision = 18 if whole + _SPARE_DIGITS + scale <= 18 else _WIDEST_DECIMAL
    doubt = 'Every point has three digits after it. Declare decimal="," or decimal="." to be sure.'
    unsettled = not marks and any("." in shape["bare"] for shape in shapes)
    return Guess(f"decimal({precision},{scale})", doubt if unsettled else None)


def _digits(shape: dict[str, Any], marks: set[str]) -> tuple[int, int]:
    """Before and after the mark. `1,111` has room for either reading unless `marks` settles it."""
    digits = shape["bare"].lower().partition("e")[0]
    readings = {mark for mark, fits in [(".", shape["point"]), (",", shape["comma"])] if fits}
    splits = [digits.partition(mark) for mark in readings & marks or readings]
    return max(each[0].count("1") for each in splits), max(each[2].count("1") for each in splits)
