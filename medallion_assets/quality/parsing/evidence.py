"""Counts, for each file and column, the values that show how its numbers or dates are written."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.names import DELIVERY
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, records, union
from medallion_assets.quality.parsing import day_counts, numbers, times
from medallion_assets.quality.parsing.nulls import present
from medallion_assets.quality.parsing.numbers import Mark
from medallion_assets.quality.parsing.times import Order


@dataclass(frozen=True)
class Evidence:
    """How many values of one column of one file are of each sort.

    Attributes:
        shown: For each `Mark` or `Order`, those that can be read by it alone. A value that the
            column would reject shows nothing. A declared convention is shown by all that fit it.
        two_way: Those that the two conventions read differently: `1,234` or `03/04/2024`.
        leaning: Of those, the ones that have a usual reading: `1.234` as a plain decimal, and
            `03.04.2024` as day-first.
        unusual: Those that look like a number or a date, but are not plain.
        comma_two_way: Two-way numbers that hold a comma.
        dates, numbers: In a column of dates, those that are written as either.
        serials, recent_serials: Numbers that Excel would show as a day of 1927 to 2119, and of
            1990 to 2060.
    """

    delivery: int
    column: declared.Column
    values: int
    shown: Mapping[str, int]
    two_way: int = 0
    leaning: int = 0
    unusual: int = 0
    comma_two_way: int = 0
    mixes_currencies: bool = False
    dates: int = 0
    numbers: int = 0
    serials: int = 0
    recent_serials: int = 0


def gather(arrivals: DataFrame, table: Silver, *, declared_too: bool) -> list[Evidence]:
    """`declared_too` adds the columns with a declared convention, which the others may follow."""
    found = []
    for kinds, count in [(declared.NUMBERS, _count_numbers), (declared.TIMES, _count_times)]:
        columns = [column for column in table.columns if column.kind in kinds]
        if undeclared := [column for column in columns if not column.decimal and not column.format]:
            settled = [column for column in columns if declared_too and _convention(column)]
            found += records(count(_texts(arrivals, table, [*undeclared, *settled])))
    by_name = {column.name: column for column in table.columns}
    evidence = []
    for row in found:
        column, following = by_name[row.pop("column")], row.pop("following")
        shown = {name: row.pop(name) for name in (*Mark, *Order) if name in row}
        if convention := _convention(column):
            # A file that mostly goes against the declaration leaves the others in doubt.
            contradicted = [name for name in shown if shown[name] > shown[convention]]
            shown = dict.fromkeys([convention, *contradicted], following)
        shown = {name: count for name, count in shown.items() if count}
        evidence.append(Evidence(row.pop(DELIVERY), column, shown=shown, **row))
    return evidence


def _convention(column: declared.Column) -> Mark | Order | None:
    if column.format:
        return times.order_of(column.format)
    return {".": Mark.POINT, ",": Mark.COMMA}.get(column.decimal or "")


def _texts(arrivals: DataFrame, table: Silver, columns: Sequence[declared.Column]) -> DataFrame:
    """One row for each distinct value, so that a pattern is planned once however wide the file."""

    def distinct(column: declared.Column) -> DataFrame:
        text = present(column, table, col("text"))
        by_format = times.by_format(text, column.format) if column.format else F.lit(None)
        return (
            arrivals.select(DELIVERY, col(column.name).alias("text"))
            .groupBy(DELIVERY, "text")
            .agg(F.sum(F.lit(1)).alias("count"))  # Sail cannot sum a `count` of a constant column
            .select(
                DELIVERY,
                "count",
                text.alias("text"),
                F.lit(column.name).alias("column"),
                F.lit(column.kind == "bigint").alias("whole"),
                F.lit(_limit(column)).alias("limit"),
                F.lit(column.decimal or "").alias("mark"),
                by_format.isNotNull().alias("fits_format"),
            )
        )

    # NULLs stay in: Sail pushes a filter down to where it cannot plan a pick from JSON.
    return union(map(distinct, columns))


def _limit(column: declared.Column) -> float:
    """The least number that is too large for the column."""
    if digits := re.findall(r"\d+", column.type):
        return 10.0 ** (int(digits[0]) - int(digits[1]))
    return 2.0**63 if column.kind == "bigint" else 1e308


def _count_numbers(texts: DataFrame) -> DataFrame:
    text, bare, point, comma, number = map(col, ("text", "bare", "by_point", "by_comma", "number"))
    read = (
        texts.withColumn("bare", numbers.bare_number(text))
        .withColumns({"by_point": numbers.fits_point(bare), "by_comma": numbers.fits_comma(bare)})
        .withColumn("number", numbers.digits(bare, point, comma).try_cast("double"))
    )
    is_whole = (number % 1 == 0) & ~bare.rlike("[eE]")
    kept = (F.abs(number) < col("limit")) & (~col("whole") | is_whole)
    two_way = point & comma & bare.rlike("[.,]")
    plain = text.rlike(r"^[-+]?[0-9]+\z") | (~col("whole") & text.rlike(r"^[-+]?[0-9]*\.[0-9]+\z"))
    currency = F.when(point | comma, numbers.currency(text))
    return _counts(
        read,
        {
            Mark.POINT.value: kept & ~comma,
            Mark.COMMA.value: kept & ~point,
            "following": F.when(col("mark") == ",", comma).otherwise(point),
            "two_way": two_way,
            "leaning": two_way & plain,
            "comma_two_way": two_way & bare.contains(","),
            "unusual": (point | comma) & ~plain,
        },
        F.coalesce(F.min(currency) != F.max(currency), F.lit(False)).alias("mixes_currencies"),
    )


def _count_times(texts: DataFrame) -> DataFrame:
    text, parts, kept = col("text"), col("parts"), col("kept")
    day = times.iso_date(parts, F.lit(Order.DAY_FIRST.value)).try_cast("date")
    read = texts.withColumn("parts", times.date_parts(text)).withColumn(
        "kept", day.isNotNull() & times.clock_parts(parts).isNotNull()
    )
    is_date, is_serial = times.is_date(parts), day_counts.is_serial(text)
    two_way = kept & times.is_two_way(parts)
    return _counts(
        read,
        {
            Order.DAY_FIRST.value: kept & times.shows_order(parts, Order.DAY_FIRST),
            Order.MONTH_FIRST.value: kept & times.shows_order(parts, Order.MONTH_FIRST),
            "following": col("fits_format"),
            "two_way": two_way,
            "leaning": two_way & text.rlike(r"^[^0-9]*[0-9]+\. ?[0-9]+\."),
            "unusual": (is_date | is_serial) & ~times.is_plain_time(text),
            "dates": is_date,
            "numbers": day_counts.is_number(text),
            "serials": is_serial,
            "recent_serials": day_counts.is_recent_serial(text),
        },
    )


def _counts(texts: DataFrame, sorts: Mapping[str, Column], *others: Column) -> DataFrame:
    tests = {"values": col("text").isNotNull(), **sorts}
    counts = (F.sum(F.when(test, col("count")).otherwise(0)).alias(n) for n, test in tests.items())
    return texts.groupBy(DELIVERY, "column").agg(*counts, *others)
