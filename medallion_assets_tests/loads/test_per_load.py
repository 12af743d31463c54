"""A `per_load` table equals a rebuild, or is refused."""

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.engine.plans.dates import date_use, is_row_by_row, traced
from medallion_assets.loads.validate import validate
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.silver_rows import no_arrivals
from medallion_assets.quality.transform import transform
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3

SALES, STORES = items("sales"), items("stores", columns={"id": "bigint", "name": "string"})
BY = Window.partitionBy


def per_load(function, inputs=(SALES, STORES)):
    return ma.gold(inputs=inputs, per_load=True, name="answer")(function)


def sql(text):
    return lambda s, t: s.sparkSession.sql(text, s=s, t=t)


def summed(rows, *keys):
    return rows.groupBy(*keys).agg(F.sum("amount").alias("total"))


def by_view(sales, stores):
    sales.createOrReplaceTempView("sales")
    return sales.sparkSession.sql("SELECT sum(amount) AS total FROM sales")


def through_view(text):
    def function(sales, stores):
        sales.createOrReplaceTempView("sold")
        return sales.sparkSession.sql(text)

    return function


MIXING = {
    "a window over a view": through_view(
        "SELECT load_date, sum(amount) OVER (ORDER BY load_date) AS total FROM sold"
    ),
    "a shifted load_date": lambda s, t: s.select("id", "load_date").join(
        s.select("id", F.date_add("load_date", 1).alias("load_date"), "amount"),
        ["id", "load_date"],
        "left",
    ),
    "running sum": lambda s, t: summed(s, "load_date").withColumn(
        "sum", F.sum("total").over(Window.orderBy("load_date"))
    ),
    "window by id, beside a uuid": lambda s, t: s.withColumn(
        "n", F.count("id").over(Window.partitionBy("id"))
    ).withColumn("u", F.expr("uuid()")),
    "window by month": lambda s, t: s.withColumn(
        "n", F.count("id").over(Window.partitionBy(F.month("load_date")))
    ),
    "limit": lambda s, t: s.orderBy("amount").limit(3),
    "dropDuplicates": lambda s, t: s.dropDuplicates(["id"]),
    "max": lambda s, t: s.groupBy("id").agg(F.max("load_date").alias("load_date")),
    "max of all": lambda s, t: s.agg(F.max("load_date").alias("load_date")),
    "cross join with a total": lambda s, t: s.crossJoin(summed(s)),
    "self join with a total": lambda s, t: s.join(summed(s, "id"), "id"),
    "self anti join": lambda s, t: s.join(s.where("amount < 0").select("id"), "id", "anti"),
    "the day before": sql(
        "SELECT a.load_date FROM {s} a JOIN {s} b ON a.load_date = date_add(b.load_date, 1)"
    ),
    "count": lambda s, t: s.withColumn("share", F.lit(s.count())),
    "first": lambda s, t: s.withColumn("top", F.lit(s.first().amount).cast("bigint")),
    "outer join": lambda s, t: t.join(s, "id", "left"),
    "full join": lambda s, t: summed(s.join(t, "id", "full"), "load_date"),
    "SQL window": sql("SELECT load_date, sum(amount) OVER (ORDER BY load_date) AS n FROM {s}"),
    "SQL subquery": sql("SELECT load_date, amount - (SELECT max(amount) FROM {s}) AS n FROM {s}"),
    "SQL not exists": sql(
        "SELECT * FROM {s} a WHERE NOT EXISTS "
        "(SELECT 1 FROM {s} b WHERE b.id = a.id AND b.load_date < a.load_date)"
    ),
    "SQL in": sql("SELECT * FROM {s} WHERE id IN (SELECT id FROM {s} WHERE amount < 0)"),
    "SQL with": sql(
        "WITH a AS (SELECT id, load_date FROM {s}) SELECT x.* FROM a x JOIN a y ON x.id = y.id"
    ),
}
APART = {
    "group": lambda s, t: summed(s, "load_date", "id"),
    "renamed": lambda s, t: summed(s.withColumnRenamed("load_date", "d"), "d").toDF(
        "load_date", "n"
    ),
    "window": lambda s, t: s.withColumn("n", F.rank().over(BY("id", "load_date").orderBy("id"))),
    "lookup": lambda s, t: s.join(F.broadcast(t), "id", "left"),
    "lookup on the left": lambda s, t: t.join(s, "id"),
    "top of the lookup": lambda s, t: s.crossJoin(t.orderBy("id").limit(1).select("name")),
    "self join": lambda s, t: s.join(summed(s, "load_date"), "load_date", "left"),
    "full self join": lambda s, t: s.join(summed(s, "load_date"), "load_date", "full"),
    "join on the row": lambda s, t: s.join(s.select("_row_id", F.lit(1).alias("n")), "_row_id"),
    "dropDuplicates": lambda s, t: s.dropDuplicates(["id", "load_date"]).distinct(),
    "explode": lambda s, t: s.withColumn("n", F.explode(F.array("id", "amount"))).repartition(2),
    "uuid and a UDF": lambda s, t: s.withColumns(
        {"u": F.expr("uuid()"), "v": F.udf(lambda x: x, "bigint")("id")}
    ),
    "awkward text": lambda s, t: summed(
        s.select(F.lit('a, "b"\n  c').alias("x"), "*"), "x", "load_date"
    ),
    "wide": lambda s, t: summed(
        s.select(*(F.lit(n).alias(f"c{n}") for n in range(30)), "*"), "load_date"
    ),
    "SQL with": sql(
        "WITH a AS (SELECT load_date, sum(amount) AS n FROM {s} GROUP BY load_date) "
        "SELECT x.id, a.* FROM {s} x JOIN a ON x.load_date = a.load_date "
        "WHERE x.id IN (SELECT id FROM {t})"
    ),
}
UNPROVED = {
    "union": lambda s, t: summed(s.union(s), "load_date"),
    "mapInPandas": lambda s, t: summed(s.mapInPandas(lambda rows: rows, s.schema), "load_date"),
    "applyInPandas": lambda s, t: summed(
        s.groupBy("load_date").applyInPandas(lambda rows: rows, s.schema), "load_date"
    ),
    "through a struct": lambda s, t: summed(
        s.groupBy("id", "load_date")
        .agg(F.max(F.struct("amount", "load_date")).alias("r"))
        .select("r.*"),
        "load_date",
    ),
    "outer join made inner": lambda s, t: t.join(s, "id", "left").where("amount > 0"),
    "join in WHERE": sql("SELECT a.* FROM {s} a, {s} b WHERE a.load_date = b.load_date"),
    "correlated subquery": sql(
        "SELECT * FROM {s} a WHERE amount = "
        "(SELECT max(amount) FROM {s} b WHERE b.load_date = a.load_date)"
    ),
    "no load_date": lambda s, t: s.limit(1).select(F.lit(s.count()).alias("n")),
}


@pytest.fixture(scope="module")
def schemas():
    return {}


@pytest.fixture
def run(lake, schemas):
    lake._schemas = schemas
    run = lake.run_of(SALES, STORES)
    validate([SALES, STORES], run)
    return run


def proved(function, run):
    sales, stores = (run.lakehouse.empty(run.schemas[each]) for each in (SALES, STORES))
    result = function(traced(sales), stores.select("id", "name"))
    return "load_date" in result.columns and date_use(result).apart


@pytest.mark.parametrize("name", MIXING)
def test_a_function_that_mixes_load_dates_is_refused(run, name):
    with pytest.raises(ma.DeclarationError, match=r"gold/answer .*Drop per_load"):
        validate([per_load(MIXING[name])], run)


@pytest.mark.parametrize("name", APART | UNPROVED)
def test_an_innocent_function_passes(run, name):
    function = (APART | UNPROVED)[name]
    validate([per_load(function)], run)
    assert proved(function, run) == (name in APART)


def test_a_stray_bracket_in_a_text_is_no_reason_to_refuse(run):
    validate([per_load(lambda s, t: summed(s.select(F.lit(":)"), "*"), "load_date"))], run)


def test_nothing_is_proved_of_a_window_or_a_moved_date(run):
    assert not proved(MIXING["running sum"], run)
    assert not proved(lambda s, t: s.withColumn("n", F.monotonically_increasing_id()), run)
    assert not proved(lambda s, t: s.withColumn("load_date", F.date_add("load_date", 1)), run)


def queried(text):
    return lambda rows: rows.sparkSession.sql(text, r=rows)


TRANSFORMS = {
    "select": (True, lambda rows: rows.select("id", (rows.amount * 2).alias("amount"))),
    "lookup": (True, lambda rows: rows.join(rows.sparkSession.range(9).distinct(), "id", "left")),
    "sql": (True, queried("with a as (select id from {r}) select id, id + 1 as n from a")),
    "window": (False, lambda rows: rows.withColumn("n", F.count("id").over(BY("id")))),
    "own total": (False, lambda rows: rows.crossJoin(rows.agg(F.sum("amount").alias("n")))),
    "sql window": (
        False,
        queried("with a as (select id from {r}) select id, sum(id) over () as n from a"),
    ),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_of_one_row_at_a_time_is_told_from_others(run, name):
    expected, function = TRANSFORMS[name]
    table = items(transform=function)
    typed = parse_columns(no_arrivals(table, run.lakehouse.spark), table, InferredFormats())
    assert is_row_by_row(transform(traced(typed), table)) == expected


def deliver(lake):
    lake.deliver("stores/2025-01-01.csv", "id,name", "1,North", "2,South")
    lake.deliver("sales/2025-01-01.csv", "id,amount", "1,5", "2,6")
    lake.deliver("sales/2025-01-02.csv", "id,amount", "1,7")
    lake.load(DAY_1, SALES, STORES)
    lake.load(DAY_2, SALES)


def test_what_only_real_rows_show_is_refused_before_anything_is_written(lake):
    deliver(lake)
    outer = per_load(lambda s, t: t.where("name = 'South'").join(s, "id", "left"))
    assert "as an outer join does. Drop per_load" in lake.attempt(DAY_2, outer).errors
    undated = per_load(lambda s, t: s.withColumn("load_date", F.when(s.id == 1, s.load_date)))
    assert "drop per_load" in lake.attempt(DAY_2, undated).errors
    counted = per_load(lambda s, t: s.withColumn("n", F.lit(s.where("amount = 7").count())))
    assert "as first() or count() do" in lake.attempt(DAY_2, counted).errors
    assert not lake.has("gold/answer")


def test_what_is_not_proved_is_called_for_each_date(lake):
    def total(frames):
        import pandas as pd

        if frames := [frame for frame in frames if len(frame)]:
            rows = pd.concat(frames)
            yield rows.head(1).assign(amount=rows.amount.sum())

    def opaque(sales, stores):
        rows = sales.select("load_date", "amount").repartition(1)
        return rows.mapInPandas(total, rows.schema).withColumnRenamed("amount", "total")

    deliver(lake)
    for function in (opaque, by_view):
        lake.load(DAY_2, per_load(function))
        assert lake.rows("gold/answer", "load_date", "total") == [(DAY_1, 11), (DAY_2, 7)]


def test_a_pivot_and_a_share_of_the_same_table_follow_later_dates(lake):
    def share(sales, whole):
        return summed(sales, "load_date").crossJoin(whole.agg(F.sum("amount").alias("whole")))

    shares = per_load(share, [SALES, SALES])
    pivot = ma.gold(inputs=[SALES], per_load=True, name="pivot")(
        lambda sales: sales.groupBy("load_date").pivot("id").sum("amount")
    )
    for day, line in {DAY_1: "1,5", DAY_2: "2,6"}.items():
        lake.deliver(f"sales/{day}.csv", "id,amount", line)
        lake.load(day, shares, pivot)
    assert lake.rows("gold/answer", "total", "whole") == [(5, 11), (6, 11)]
    assert lake.rows("gold/pivot", "1", "2") == [(5, None), (None, 6)]


def test_which_dates_are_computed_again(lake):
    def computed(*inputs, **options):
        table = per_load(lambda s, a, b: s.crossJoin(a.select("name").limit(1)), inputs)
        reports = lake.load(DAY_3, table, **options).all
        return {report.load_date for report in reports if report.asset == "gold/answer"} - {DAY_3}

    others = items("others", columns={"id": "bigint", "name": "string"})
    lake.deliver("others/2025-01-03.csv", "id,name", "1,West")
    deliver(lake)
    assert computed(SALES, STORES, others) == {DAY_1, DAY_2}
    assert computed(SALES, STORES, others) == set()
    assert computed(SALES, STORES, others, full_refresh=True) == {DAY_1, DAY_2}
    assert computed(SALES, others, STORES) == {DAY_1, DAY_2}
    assert lake.rows("gold/answer", "name") == ["West"] * 3
