"""Users' expressions give Spark's values in real loads."""

from decimal import Decimal

import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.lakehouse.maintenance import maintain_table
from medallion_assets.lakehouse.publish import append
from medallion_assets.loads.state import GoldState
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1

MONEY = "decimal(18,2)"
SHARE = Decimal("66.6667")


def test_in_a_rule_a_transform_and_gold(lake):
    def with_share(rows):
        share = F.round(F.col("a") / F.col("b") * 100, 4)
        return rows.withColumn("share", share).selectExpr("*", "round(x, 2) AS rounded")

    silver = items(
        columns={"id": "bigint", "a": MONEY, "b": MONEY, "x": "double"},
        transform=with_share,
        rules=[
            ma.expect_or_fail("as_text", "cast(x AS decimal(9,2)) = 1.01"),
            ma.expect_or_fail("as_column", lambda: F.round("x", 2) == 1.01),
            ma.expect_or_fail("of_the_table", ma.aggregate("avg(a) = -2.666667")),
        ],
    )

    @ma.gold(inputs=[silver])
    def columns(rows):
        fetched = rows.agg(F.avg("a")).first()[0]
        return rows.agg(F.avg("a").alias("mean"), F.lit(str(fetched)).alias("fetched"))

    @ma.gold(inputs=[silver], per_load=True)
    def text(rows):
        query = """
            WITH parts AS (SELECT load_date, CASE WHEN id > 1 THEN 0 ELSE a / b END part FROM {r})
            SELECT load_date, round(max(part) * 100, 4) AS share FROM parts GROUP BY load_date"""
        return rows.sparkSession.sql(query, r=rows)

    lines = ("1,2.00,3.00,1.005", "2,-10.01,1.00,1.005", "3,0.01,1.00,1.005")
    lake.deliver("items/2025-01-01.csv", "id,a,b,x", *lines)
    lake.load(DAY_1, columns, text)
    assert lake.rows("silver/items", "id", "share", "rounded")[0] == (1, SHARE, 1.01)
    assert lake.rows("gold/columns", "mean", "fetched") == [(Decimal("-2.666667"), "-2.666667")]
    assert lake.rows("gold/text", "share") == [SHARE]


@pytest.mark.embedded_only
@pytest.mark.parametrize("sensitive", [False, True])
def test_an_overflow_fails_the_load_and_is_named(lake, sensitive):
    silver = items(columns={"id": "bigint", "amount": ma.column("bigint", sensitive=sensitive)})
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,9223372036854775807", "2,1")
    errors = lake.attempt(DAY_1, total_of(silver)).errors
    assert "Cannot compute sum(amount): a result overflows bigint" in errors
    assert "92233" not in errors
    assert not lake.has("gold/total")


def test_nan_stays_between_equal_neighbours(lake):
    @ma.gold(inputs=[items()])
    def roots(rows):
        root = F.pow("amount", 0.5)
        nested = F.struct(root.alias("root"), "id").alias("nested")
        return rows.select("id", root.alias("root"), nested, F.array(root).alias("listed"))

    @ma.gold(inputs=[roots])
    def large(rows):
        return rows.where("root > 5 AND nested.root > 5 AND listed[0] > 5").select("id")

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,4", "2,-1", "3,4")
    lake.load(DAY_1, large)
    assert str(lake.rows("gold/roots", "id", "root")) == "[(1, 2.0), (2, nan), (3, 2.0)]"
    assert lake.rows("gold/large", "id") == [2]


def test_nan_survives_compaction(lake):
    def with_root(rows):
        root = F.sqrt("amount")
        return rows.withColumns({"root": root, "nested": F.struct(root.alias("root"))})

    silver = items(transform=with_root)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,4", "2,-1")
    lake.load(DAY_1, silver)
    lakehouse = lake.run_of(silver).lakehouse
    with lakehouse.writing("gold/twice") as stage:
        for _ in range(2):
            staged = stage.write(lakehouse.open(silver.asset).read())
            append(lakehouse.open("gold/twice"), staged, GoldState())
    assert maintain_table(lakehouse.open("gold/twice"), None).files_compacted == 2
    rows = lakehouse.open("gold/twice").read()
    for name in ("root", "nested.root"):
        assert [row.id for row in rows.where(f"{name} > 5").collect()] == [2, 2]


def test_a_rule_is_computed_only_where_it_applies(lake):
    rule = ma.expect_or_drop("small", "id / amount < 1", where="amount <> 0")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,0", "2,1", "3,4")
    lake.load(DAY_1, items(rules=[rule]))
    assert lake.rows("silver/items", "id") == [1, 3]


def test_a_union_keeps_the_cents_of_its_second_side(lake):
    @ma.gold(inputs=[items(columns={"id": "bigint", "amount": MONEY})])
    def both(rows):
        query = "SELECT id AS v FROM {r} UNION ALL SELECT amount FROM {r}"
        return rows.select("id").union(rows.sparkSession.sql(query, r=rows))

    lake.deliver("items/2025-01-01.csv", "id,amount", "2,4.05")
    lake.load(DAY_1, both)
    assert lake.rows("gold/both", "id") == [2, 2, Decimal("4.05")]
