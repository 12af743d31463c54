from pyspark.sql import Window
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.declarations.results import Counts
from medallion_assets.loads.load import load
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2


def test_gold_is_the_current_answer_whatever_date_runs(lake):
    gold = total_of(items())
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,6")
    lake.load(DAY_2, gold)
    lake.load(DAY_1, gold)
    assert lake.rows("gold/total", "amount", "load_date") == [(11, DAY_2)]
    assert not lake.has("quarantine/total")


def test_inputs_join_without_colliding(lake):
    @ma.gold(inputs=[items(), items("names", columns={"id": "bigint", "name": "string"})])
    def joined(amounts, names):
        rank = F.row_number().over(Window.orderBy("id"))
        return amounts.join(names, "id", "inner").withColumn("rank", rank)

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("names/2025-01-01.csv", "id,name", "1,Ana")
    lake.load(DAY_1, joined)
    assert lake.rows("gold/joined", "id", "amount", "name", "rank") == [(1, 5, "Ana", 1)]


def test_gold_rules_warn_and_drop(lake):
    @ma.expect("small", "amount < 6")
    @ma.gold(inputs=[items()])
    @ma.expect_or_drop("positive", "amount > 0")
    def copied(rows):
        return rows.select("id", "amount")

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,6", "3,-7")
    report = lake.load(DAY_1, copied)["gold/copied"]
    assert lake.rows("gold/copied", "id") == [1, 2]
    assert lake.rows("quarantine/copied", "id", "_rules") == [(3, ["positive"])]
    assert report.counts == Counts(rows_in=3, kept=2, warned=1, quarantined=1)


def test_a_failed_gold_holds_back_the_gold_below_it(lake):
    total = total_of(items(), rules=[ma.expect_or_fail("small", "amount < 10")])
    below = ma.gold(inputs=[total], name="below")(lambda rows: rows)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.load(DAY_1, below)
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,6")
    reports = lake.attempt(DAY_2, below)
    assert reports.check("gold/total", "small").samples[0]["amount"] == "11"
    [held_back] = load(below, [DAY_2], lake.run_of(below))
    assert "gold/total is blocked on 2025-01-02" in held_back.error
    assert lake.rows("gold/total", "amount") == lake.rows("gold/below", "amount") == [5]


def test_a_function_that_needs_data_to_know_its_columns(lake):
    @ma.gold(inputs=[items()])
    @ma.expect_or_fail("has_top", "top = 6")
    def against_top(rows):
        return rows.select(
            "id", F.lit(rows.orderBy(F.desc("amount")).first()["amount"]).alias("top")
        )

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,6")
    lake.load(DAY_1, against_top)
    assert lake.rows("gold/against_top", "id", "top") == [(1, 6), (2, 6)]


def test_the_function_stays_callable(lake):
    gold = total_of(items())
    rows = lake.run_of(gold).lakehouse.spark.createDataFrame([(2,), (3,)], "amount bigint")
    assert gold(rows).first()["amount"] == 5
