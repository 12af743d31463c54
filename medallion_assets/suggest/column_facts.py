"""What is true of each column of a whole file, once it is typed."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.tables import Silver
from medallion_assets.declarations.value_conditions import is_email, is_uuid
from medallion_assets.quality.frames import col, records
from medallion_assets.quality.parsing import numbers, times
from medallion_assets.quality.parsing.parse_columns import ARRIVED, MISTYPED
from medallion_assets.quality.value_tests import value_test

_LONGEST_EXAMPLE = 40
_FORMS = {"uuids": is_uuid, "emails": is_email}


@dataclass(frozen=True, kw_only=True)
class Facts:
    """`values` counts those that fit the type. Only `distinct` is an estimate."""

    values: int
    distinct: int
    least: str | None = None
    greatest: str | None = None
    uuids: int = 0
    emails: int = 0


@dataclass(frozen=True, kw_only=True)
class Misfits:
    """Values that do not fit. `ambiguous` ones would with an option; `codes` look like `C05`."""

    count: int
    example: str
    codes: int
    ambiguous: str | None


def column_facts(typed: DataFrame, table: Silver) -> dict[str, Facts]:
    measures = [_measures(column, typed) for column in table.columns]
    named = (m.alias(f"{n}_{at}") for at, each in enumerate(measures) for n, m in each.items())
    found = records(typed.agg(*named))[0]
    return {
        column.name: Facts(**{name: found[f"{name}_{at}"] for name in measures[at]})
        for at, column in enumerate(table.columns)
    }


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


def mistyped(typed: DataFrame, table: Silver) -> dict[str, Misfits]:
    """By name, for the columns that have any."""
    cells = [
        F.struct(
            F.lit(column.name).alias("column"),
            F.lit(column.kind).alias("kind"),
            F.trim(col(ARRIVED)[column.name]).alias("text"),
            F.array_contains(MISTYPED, column.name).alias("misfit"),
        )
        for column in table.columns
        if column.kind != "string"
    ]
    if not cells:
        return {}
    faulty = typed.where(col(MISTYPED).isNotNull())
    long = faulty.select(F.explode(F.array(*cells)).alias("cell")).select("cell.*")
    text, kind = col("text"), col("kind")
    read = long.where(col("misfit")).withColumns(
        {"bare": numbers.bare_number(text), "parts": times.date_parts(text)}
    )
    advice = F.when(kind.isin(*declared.TIMES), times.time_advice(col("parts"))).when(
        kind.isin(*declared.NUMBERS), numbers.number_advice(col("bare"), F.lit(""))
    )
    example = F.substring(text, 1, _LONGEST_EXAMPLE)
    found = read.groupBy("column").agg(
        F.count("*").alias("count"),
        F.min(example).alias("example"),
        F.count(F.when(text.rlike("^[A-Za-z]+-?[0-9]"), 1)).alias("codes"),
        F.min(F.when(advice.isNotNull(), example)).alias("ambiguous"),
    )
    return {row.pop("column"): Misfits(**row) for row in records(found)}


def distinct_values(typed: DataFrame, names: list[str]) -> dict[str, list[str]]:
    """For columns that are known to have few."""
    sets = (F.collect_set(col(name)).alias(name) for name in names)
    found = records(typed.agg(*sets))[0] if names else {}
    return {name: sorted(values) for name, values in found.items()}
