"""Each replaced method gives Spark's answer, and on Sail PySpark's own still does not.

When the second stops being true of a method, delete its step.
"""

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.engine.parity import frame_methods

ROWS = "select * from values (2L, 4.05, 1), (2L, 1.00, null), (3L, 2.00, 3) t(q, m, n)"
# A program on those rows, and the type and the values of its last column.
EXAMPLES = {
    "sql": (
        lambda rows: rows.sparkSession.sql("select 2L v union all select 4.05"),
        "decimal(22,2) 2.00 4.05",
    ),
    "union": (
        lambda rows: rows.select("q").union(rows.select("m")).agg(F.sum("q")),
        "decimal(32,2) 14.05",
    ),
    "unionByName": (
        lambda rows: rows.select("q").unionByName(rows.select("m"), True).dropna(subset="m"),
        "decimal(3,2) 1.00 2.00 4.05",
    ),
    "intersectAll": (
        lambda rows: rows.select("q").intersectAll(rows.select("q").distinct()),
        "bigint 2 3",
    ),
    "fillna": (lambda rows: rows.fillna({"n": "0"}), "int 0 1 3"),
    "to": (
        lambda rows: rows.limit(1).select(F.lit(1e7).alias("v")).to(_text_schema(rows)),
        "string 1.0E7",
    ),
    "cov": (lambda rows: rows.limit(1).select(F.lit(round(rows.cov("q", "n"), 2))), "double 0.83"),
    "summary": (lambda rows: rows.select("n").summary("50%"), "string 1"),
    "describe": (
        lambda rows: (
            rows.selectExpr("if(q = 3, 2.00, 0.00) v").describe().where("summary = 'mean'")
        ),
        "string 0.666667",
    ),
}


def _text_schema(rows):
    return rows.select(F.lit("").alias("v")).schema


def answer(program):
    try:
        frame = program(ma.session().sql(ROWS))
        return " ".join([frame.dtypes[-1][1], *sorted(str(row[-1]) for row in frame.collect())])
    except PySparkException as error:
        return str(error)


@pytest.mark.parametrize("method", EXAMPLES)
def test_the_answer_is_sparks(method):
    program, expected = EXAMPLES[method]
    assert answer(program) == expected


@pytest.mark.embedded_only
@pytest.mark.parametrize("method", EXAMPLES)
def test_sail_still_needs_the_step(method, monkeypatch):
    monkeypatch.setattr(frame_methods, "is_called_by_user", lambda: False)
    program, expected = EXAMPLES[method]
    assert answer(program) != expected
