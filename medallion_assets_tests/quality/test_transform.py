"""A transform gets a real DataFrame, and each row keeps its identity."""

import threading
from datetime import date
from functools import reduce

import pytest
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.quality.parsing.parse_columns import TRACKING
from medallion_assets.quality.transform import reads_origin, transform, value_columns
from medallion_assets_tests.examples import items

DAY = date(2025, 1, 1)


@pytest.fixture(scope="module")
def typed():
    """Two rows. Each tracking column holds its own name and the row's id, but for the date."""
    tracking = (
        F.lit(DAY).alias(name)
        if name == "load_date"
        else F.concat(F.lit(name), F.col("id").cast("string")).alias(name)
        for name in TRACKING
    )
    return ma.session().range(1, 3).select("id", (F.col("id") * 10).alias("amount"), *tracking)


def lookup():
    return ma.session().sql("select * from values (1, 'a'), (2, 'b') as t(id, name)")


def sql(text):
    return lambda rows: rows.sparkSession.sql(text, r=rows, l=lookup())


def through_a_view(text):
    def function(rows):
        rows.createOrReplaceTempView("arrived")
        return ma.session().sql(text)

    return function


def real(rows):
    assert isinstance(rows, DataFrame)
    assert rows.columns == rows.schema.names == [name for name, _ in rows.dtypes]
    assert lookup().join(rows, "id").columns == ["id", "name", "amount"]
    assert rows.toPandas().columns.tolist() == ["id", "amount"]
    return rows[[rows[0], (rows[-1] * 2).alias("twice")]]


def halves(rows):
    low = rows.where("id = 1").drop("amount").withColumn("twice", F.lit(20))
    high = rows.where("id = 2").select("id", F.lit(40).alias("twice"))
    return reduce(DataFrame.union, [low, high])


def doubled(rows):
    return rows.selectExpr("id", "amount * 2 as twice")


NAMED = {"id": [1, 2], "name": ["a", "b"]}
TWICE = {"id": [1, 2], "twice": [20, 40]}
ALL_AND_TWICE = {"id": [1, 2], "amount": [10, 20], "twice": [20, 40]}
TOP = {"id": [1, 2], "top": [20, 20]}
FILE = {"id": [1, 2], "file": ["_source_file1", "_source_file2"]}
KEPT = {
    "real": (real, TWICE),
    "joined to": (lambda r: lookup().join(r, "id"), NAMED | {"amount": [10, 20]}),
    "joined to, select": (lambda r: lookup().join(r, "id").select("id", "name"), NAMED),
    "the lookup's star": (
        lambda r: lookup().alias("l").join(r, F.col("l.id") == r.id).select("l.*"),
        NAMED,
    ),
    "broadcast": (lambda r: F.broadcast(r).transform(doubled), TWICE),
    "star": (lambda r: r.select("*", (r.amount * 2).alias("twice")), ALL_AND_TWICE),
    "halves": (halves, TWICE),
    "self join": (lambda r: r.join(doubled(r), "id"), ALL_AND_TWICE),
    "self join by row": (lambda r: r.join(doubled(r).drop("id"), "_row_id"), ALL_AND_TWICE),
    "distinct lookup": (
        lambda r: r.select(F.lit(20).alias("top")).distinct().crossJoin(r).select("id", "top"),
        TOP,
    ),
    "distinct dates": (
        lambda r: r.join(
            r.select("load_date", F.lit(20).alias("top")).distinct(), "load_date"
        ).select("id", "top"),
        TOP,
    ),
    "aggregate lookup": (
        lambda r: r.crossJoin(r.select(F.max("amount").alias("top"))).drop("amount"),
        TOP,
    ),
    "read after select": (lambda r: r.select("id").withColumn("file", r._source_file), FILE),
    "read after SQL": (
        lambda r: sql("select id from {r}")(r).withColumn("file", F.col("_source_file")),
        FILE,
    ),
    "renamed": (lambda r: r.drop("amount").withColumnRenamed("_SOURCE_FILE", "file"), FILE),
    "filled": (lambda r: doubled(r).na.replace("_row_id1", "x").na.fill("x").na.drop(), TWICE),
    "SQL star": (sql("select *, amount * 2 as twice from {r}"), ALL_AND_TWICE),
    "SQL names": (sql("select id, amount * 2 as twice from {r} order by 2"), TWICE),
    "view": (through_a_view("select id, amount * 2 as twice from arrived"), TWICE),
    "view star": (through_a_view("select *, amount * 2 as twice from arrived"), ALL_AND_TWICE),
    "CTEs": (
        sql(
            "with a as (select id, amount from {r}), b as (select * from a) "
            "select * from (select id, amount * 2 twice from b) c"
        ),
        TWICE,
    ),
    "SQL in parentheses": (sql("with m as (select 20 top) (select id, top from {r}, m)"), TOP),
    "SQL join": (
        sql("select l.* from (select distinct * from {l}) l join {r} r on l.id = r.id"),
        NAMED,
    ),
    "SQL self join": (
        sql(
            "select a.id, twice from {r} a "
            "join (select id, amount * 2 twice from {r}) b on a.id = b.id"
        ),
        TWICE,
    ),
    "SQL aggregate lookup": (
        sql("select id, top from (select max(amount) top from {r}) m cross join {r}"),
        TOP,
    ),
    "SQL in expressions": (
        sql(
            "select id, (select max(amount) from {r}) top from {r} where id in (select id from {r})"
        ),
        TOP,
    ),
    "SQL halves": (
        sql(
            "select id, 20 twice from {r} where id = 1 "
            "union all select id, 40 from {r} where id = 2"
        ),
        TWICE,
    ),
    "SQL that misleads": (
        sql(
            "select /* from ( */ id, 'it\\'s from (' as `from`, id is distinct from 1 as later, "
            "extract(year from load_date) as y -- from )\n from {r}"
        ),
        {"id": [1, 2], "from": ["it's from ("] * 2, "later": [False, True], "y": [2025] * 2},
    ),
}


@pytest.mark.parametrize("case", KEPT)
def test_each_row_keeps_its_identity(typed, case):
    function, expected = KEPT[case]
    rows = transform(typed, items(transform=function))
    found = rows.toArrow().sort_by("id")
    assert value_columns(rows) == list(expected)
    assert found.to_pydict() == expected | {
        name: [DAY, DAY] if name == "load_date" else [f"{name}1", f"{name}2"] for name in TRACKING
    }


REFUSED = {
    "groupBy": (lambda r: r.groupBy("id").count(), "cannot group"),
    "aggregate": (lambda r: r.select(F.sum("amount").alias("all")), "cannot group"),
    "distinct": (lambda r: r.distinct().select("id"), r"distinct\(\).*distinct=True or key="),
    "dropDuplicates": (lambda r: r.drop_duplicates(), "dropDuplicates.*distinct=True or key="),
    "mapInPandas": (lambda r: r.mapInPandas(lambda each: each, r.schema), "mapInPandas.*udf"),
    "subtract": (lambda r: r.subtract(r.where("id = 1")), "subtract.*set operation"),
    "foreign rows": (lambda r: r.select("id").union(lookup().select("id")), "union.*set oper"),
    "another frame": (lambda r: lookup(), "does not come from them"),
    "SQL group": (sql("select id, sum(amount) s from {r} group by id"), "cannot group"),
    "SQL aggregate": (sql("select sum(amount) s from {r}"), "cannot group"),
    "SQL distinct": (sql("select distinct id from {r}"), "DISTINCT.*distinct=True"),
    "SQL distinct star": (sql("select distinct * from {r}"), "DISTINCT.*distinct=True"),
    "SQL inner distinct": (sql("select id from (select distinct r.* from {r} r) d"), "DISTINCT"),
    "SQL union": (sql("select id from {r} union select id from {r}"), "UNION is a set"),
    "SQL union star": (sql("select * from {r} union select * from {r}"), "UNION is a set"),
    "SQL union in parentheses": (sql("(select * from {r}) union (select * from {r})"), "UNION is"),
    "SQL foreign rows": (sql("select id from {r} union all select id from {l}"), "UNION ALL is"),
    "SQL sets": (sql("select id, current_date() as Load_Date from {r}"), 'sets "Load_Date"'),
    "SQL sets within": (sql("select * from (select *, 'x' _row_id from {r}) t"), 'sets "_row_id"'),
    "SQL star argument": (sql("select id, to_json(struct(*)) j from {r}"), "inside a function"),
    "SQL natural join": (sql("select id from {r} natural join {l}"), "Write USING"),
    "SQL two stars": (sql("select * from {r} a join {r} b using (id)"), "both sides"),
    "star argument": (lambda r: r.withColumn("all", F.struct(r["*"])), "inside a function"),
    "renamed to ours": (lambda r: r.withColumnRenamed("id", "_row_id"), 'sets "_row_id"'),
    "set beside a star": (lambda r: r.selectExpr("*", "id _source_row"), 'sets "_source_row"'),
    "set by a lookup": (lambda r: r.join(lookup().toDF("id", "_fault"), "id"), 'sets "_fault"'),
    "pandas": (lambda r: r.toPandas(), "not a pandas DataFrame"),
    "no parameter": (lambda: None, "function of one DataFrame"),
    "two parameters": (lambda r, rate: r, "function of one DataFrame"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_gives_the_one_true_cause(typed, case):
    function, message = REFUSED[case]
    with pytest.raises(ma.DeclarationError, match=message) as raised:
        transform(typed, items(transform=function))
    assert "\n" not in str(raised.value)


def test_other_threads_and_later_code_see_pyspark_as_it_is(typed):
    seen = []

    def failing(rows):
        other = threading.Thread(target=lambda: seen.extend(rows.select("id").dtypes))
        other.start()
        other.join()
        raise KeyError

    def methods():
        return dict(vars(type(typed))), dict(vars(type(typed.sparkSession)))

    before = methods()
    with pytest.raises(KeyError):
        transform(typed, items(transform=failing))
    assert seen == [("id", "bigint")]
    assert methods() == before


READING = {
    "Column": lambda r: r.withColumn("year", F.year("LOAD_DATE")),
    "attribute": lambda r: r.select("id").withColumn("id", F.length(r._source_file)),
    "item": lambda r: r.select(r["_Source_File"].alias("file")),
    "rename": lambda r: r.withColumnRenamed("_Source_File", "file"),
    "selected, then used": lambda r: r.select("id", "load_date").selectExpr("year(load_date) id"),
    "filter": lambda r: r.where("load_date is not null"),
    "window": lambda r: r.withColumn("n", F.count("id").over(Window.partitionBy("_source_file"))),
    "collected": lambda r: r.withColumn("n", F.lit(len(r.select("_source_file").collect()))),
    "SQL": sql("select id, _SOURCE_FILE as file from {r}"),
    "SQL within": sql("select year(load_date) id from (select load_date from {r}) t"),
    "view": through_a_view("select * from arrived where load_date is not null"),
}
NOT_READING = {
    "no transform": None,
    "star": lambda r: r.select("*"),
    "dropped": lambda r: r.drop("load_date", "_source_file"),
    "dropped as Columns": lambda r: r.drop(r.load_date).drop(r["_source_file"]),
    "passed on": lambda r: r.select("id", "Load_Date", r._source_file),
    "other columns of ours": lambda r: r.select(r._row_id.alias("row"), r._source_row.alias("n")),
    "only as text": lambda r: r.withColumn("note", F.lit("load_date")),
    "a lookup's": lambda r: r.join(
        lookup().toDF("id", "load_date").select("id", F.upper("load_date").alias("day")), "id"
    ),
    "SQL star": sql("select * from {r} -- load_date"),
    "SQL passed on": sql("select id, r.load_date, `_source_file` from {r} r"),
}


@pytest.mark.parametrize("case", READING | NOT_READING)
def test_whether_a_transform_reads_a_rows_origin(typed, case):
    table = items(transform=(READING | NOT_READING)[case])
    assert reads_origin(typed, table) == (case in READING)
