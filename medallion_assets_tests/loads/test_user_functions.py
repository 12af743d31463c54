import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.silver_rows import no_arrivals
from medallion_assets.quality.transform import reads_origin
from medallion_assets_tests.lake import DAY_1


def orders(lake, day="date", **options):
    lake.deliver("a.csv", "id,day", "1,25/03/2024", "2,26/03/2024")
    columns = {"id": "bigint", "day": day}
    return ma.silver("orders", source=ma.bronze("raw", files="*.csv"), columns=columns, **options)


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("dd/mm/yyyy", "Write MM"),
        ("yyyy-mm-dd HH:mm", "Write MM"),
        ("dd/MM/YYYY", "Write yyyy"),
        ("DD/MM/yyyy", "Write dd"),
        ("dd/MM/yyyy HH:MM", "Write mm"),
        ("dd/MM/yyyy HH:mm:SS", "Write ss"),
        ("dd/MM/yyyy hh:mm", "Write HH"),
    ],
)
def test_a_format_letter_in_the_wrong_case(lake, pattern, advice):
    with pytest.raises(DeclarationError, match=advice):
        orders(lake, ma.column("timestamp", format=pattern))


@pytest.mark.parametrize(
    "pattern", ["yyyyDDD", "yyyyDDDHHmm", "M/d/yy h:mm a", "yyyyMMddHHmmssSSS", "d MMM yyyy H'h'mm"]
)
def test_unusual_formats_are_no_slips(lake, pattern):
    assert orders(lake, ma.column("timestamp", format=pattern)).columns[1].format == pattern


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda df: df.withColumn("Load_Date", df.day), "is ours"),
        (lambda df: df.select("id", df.day.alias("load_date")), "is ours"),
        (lambda df: df.selectExpr("id", "day as load_date"), "is ours"),
        (lambda df: df.withColumn("digest", F.xxhash64("*")), "df.columns"),
        (lambda df: df.select(F.to_json(F.struct("*")).alias("body")), "df.columns"),
    ],
)
def test_a_transform_cannot_set_or_take_in_our_columns(lake, transform, message):
    with pytest.raises(DeclarationError, match=message):
        lake.load(DAY_1, orders(lake, transform=transform))


def test_steps_over_all_columns_leave_ours_alone(lake):
    def transform(df):
        return (
            df.toDF("n", "on")
            .drop("load_date")
            .replace(2, 9)
            .withColumn("row", F.col("_source_row"))
        )

    lake.load(DAY_1, orders(lake, transform=transform))
    found = lake.rows("silver/orders", "n", "row")
    assert found == [(1, 2), (9, 3)]


@pytest.mark.parametrize(
    "value",
    [
        lambda df: df.orderBy("id").first().id,
        lambda df: 2 / df.count(),
        lambda df: min(row.id for row in df.collect()),
    ],
)
def test_a_gold_function_that_needs_rows(lake, value):
    @ma.gold(inputs=[orders(lake)])
    def one(df):
        return df.select(F.struct(F.lit(value(df)).alias("interval")).alias("span"))

    lake.load(DAY_1, one)
    assert lake.table("gold/one")["span"].to_pylist() == [{"interval": 1}] * 2


def test_a_name_twice_in_a_struct(lake):
    @ma.gold(inputs=[orders(lake)])
    def pairs(df):
        return df.select(F.array(F.struct("id", "id")).alias("pair"))

    with pytest.raises(DeclarationError, match=r'two columns are named "pair\.id"'):
        lake.load(DAY_1, pairs)


def test_a_load_through_a_lookup_and_sql(lake):
    def transform(rows):
        labels = ma.session().sql("select * from values (1, 'a'), (2, 'b') as t(id, label)")
        joined = labels.join(F.broadcast(rows), "id").select("id", "label")
        return ma.session().sql("select id, label, _source_file as file from {r}", r=joined)

    table = orders(lake, transform=transform)
    lake.deliver("b.csv", "id,day", "2,never")
    lake.load(DAY_1, table)
    assert lake.rows("silver/orders", "id", "label", "file") == [
        (1, "a", "a.csv"),
        (2, "b", "a.csv"),
    ]
    assert lake.rows("quarantine/orders", "day", "_source_file") == [("never", "b.csv")]

    typed = parse_columns(no_arrivals(table, ma.session()), table, InferredFormats())
    assert reads_origin(typed, table)
    assert not reads_origin(typed, orders(lake, transform=lambda rows: rows.select("id")))
