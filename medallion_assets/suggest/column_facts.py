"""What is true of each column of a whole file, once it is typed."""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.tables import Silver
from medallion_assets.declarations.value_conditions import is_email, is_uuid
from medallion_assets.engine.expressions import any_of, col, records
from medallion_assets.quality.parsing import numbers, times
from medallion_assets.quality.parsing.parse_columns import ARRIVED, MISTYPED
from medallion_assets.quality.value_tests import value_test
from medallion_assets.suggest.likely_types import one_row_per_cell

_LONGEST_EXAMPLE = 40
_MOST_CHOICES = 8
_LEAST_ROWS_PER_CHOICE = 20
_FORMS = {"uuids": is_uuid, "emails": is_email}


@dataclass(kw_only=True)
class Facts:
    """
    Attributes:
        values: How many fit the type. Of the counts, only `distinct` is an estimate.
        choices: Every value of a text column that repeats a few.
        mistyped: How many do not fit. `example` is one, and `codes` of them look like `C05`.
        ambiguous: One that would fit if `format=` or `decimal=` were declared.
    """

    values: int
    distinct: int
    least: str | None = None
    greatest: str | None = None
    uuids: int = 0
    emails: int = 0
    choices: list[str] | None = None
    mistyped: int = 0
    example: str | None = None
    codes: int = 0
    ambiguous: str | None = None


def column_facts(typed: DataFrame, table: Silver) -> dict[str, Facts]:
    measures = [_measures(column, typed) for column in table.columns]
    named = (m.alias(f"{n}_{at}") for at, each in enumerate(measures) for n, m in each.items())
    found = records(typed.agg(*named, F.count(MISTYPED).alias(MISTYPED)))[0]
    mistyped = _mistyped(typed, table) if found[MISTYPED] else {}
    facts = {}
    for at, column in enumerate(table.columns):
        measured = {name: found[f"{name}_{at}"] for name in measures[at]}
        facts[column.name] = Facts(**measured, **mistyped.get(column.name, {}))
    if few := [column.name for column in table.columns if _repeats(column, facts[column.name])]:
        [sets] = records(typed.agg(*(F.collect_set(col(name)).alias(name) for name in few)))
        for name in few:
            facts[name].choices = sorted(sets[name])
    return facts


def _measures(column: declared.Column, typed: DataFrame) -> dict[str, Column]:
    value = col(column.name)
    measures = {"values": F.count(value), "distinct": F.approx_count_distinct(value.cast("string"))}
    if column.kind == "string":
        for name, form in _FORMS.items():
            holds = value_test(form(column.name), typed, null_passes=False)
            measures[name] = F.count(F.when(holds, 1))
        return measures
    return measures | {
        "least": F.min(value).cast("string"),
        "greatest": F.max(value).cast("string"),
    }


def _mistyped(typed: DataFrame, table: Silver) -> dict[str, dict[str, Any]]:
    """The facts about values that do not fit, for the columns that have any."""
    texts = {
        c.name: F.when(F.array_contains(MISTYPED, c.name), F.trim(col(ARRIVED)[c.name]))
        for c in table.columns
        if c.kind != "string"
    }
    if not texts:
        return {}
    text = col("text")
    cells = one_row_per_cell(typed.where(col(MISTYPED).isNotNull()), texts).where(text.isNotNull())
    read = cells.withColumns({"bare": numbers.bare_number(text), "parts": times.date_parts(text)})
    is_time = any_of(col("column") == c.name for c in table.columns if c.kind in declared.TIMES)
    is_number = any_of(col("column") == c.name for c in table.columns if c.kind in declared.NUMBERS)
    advice = F.when(is_time, times.time_advice(col("parts"))).when(
        is_number, numbers.number_advice(col("bare"), F.lit(""))
    )
    example = F.substring(text, 1, _LONGEST_EXAMPLE)
    found = read.groupBy("column").agg(
        F.count("*").alias("mistyped"),
        F.min(example).alias("example"),
        F.count(F.when(text.rlike("^[A-Za-z]+-?[0-9]"), 1)).alias("codes"),
        F.min(F.when(advice.isNotNull(), example)).alias("ambiguous"),
    )
    return {row.pop("column"): row for row in records(found)}


def _repeats(column: declared.Column, facts: Facts) -> bool:
    most = min(_MOST_CHOICES, facts.values // _LEAST_ROWS_PER_CHOICE)
    return column.kind == "string" and 1 < facts.distinct <= most and not facts.uuids
