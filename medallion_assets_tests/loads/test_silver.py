from datetime import date
from decimal import Decimal

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.declarations.results import Counts
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, Lake


def test_the_three_outcomes(lake):
    table = items(
        columns={
            "id": "bigint",
            "who": ma.column("string", source="Cliente", case="upper"),
            "amount": "decimal(18,2)",
        },
        rules=[
            ma.expect_or_drop("valid_amount", "amount > 0", reason="Invalid amount"),
            ma.expect("has_customer", lambda: F.col("who").isNotNull()),
        ],
    )
    lake.deliver("items/2025-01-01.csv", "ID,cliente,Amount", "1, c1 ,250", "2,c2, -50", "3,,120")
    reports = lake.load(DAY_1, table)
    assert lake.rows("silver/items", "id", "who", "amount", "_quality_status", "_warnings") == [
        (1, "C1", Decimal(250), "PASS", []),
        (3, None, Decimal(120), "WARN", ["has_customer"]),
    ]
    assert lake.rows("quarantine/items", "id", "who", "amount", "_rules", "_reason") == [
        ("2", "c2", " -50", ["valid_amount"], "Invalid amount")
    ]
    assert reports["silver/items"].counts == Counts(rows_in=3, kept=2, warned=1, quarantined=1)
    assert reports.check("silver/items", "valid_amount").samples[0]["_source_row"] == "3"


def test_a_row_stands_in_quarantine_once_with_every_rule_it_broke(lake):
    rules = ma.expect_all_or_drop({"has_id": "id IS NOT NULL", "has_amount": "amount IS NOT NULL"})
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,", "\\N,NULL", "1,2")
    lake.load(DAY_1, items(rules=rules))
    assert lake.rows("quarantine/items", "_source_row", "_rules") == [
        (2, ["has_amount"]),
        (3, ["has_id", "has_amount"]),
    ]


def test_a_null_condition_fails_and_says_so(lake):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,")
    lake.load(DAY_1, items(rules=[POSITIVE]))
    [reason] = lake.rows("quarantine/items", "_reason")
    assert "NULL" in reason
    assert "where=" in reason


def test_a_misfit_is_never_judged_as_null(lake):
    rules = [ma.expect_or_fail("has_amount", "amount IS NOT NULL"), ma.expect("small", "id < 5")]
    lake.deliver("items/2025-01-01.csv", "id,amount", "7,twelve", "1,2,3")
    lake.load(DAY_1, items(rules=rules, key="id"))
    assert lake.rows("quarantine/items", "_source_row", "amount", "_rules", "_raw_text") == [
        (2, "twelve", ["types", "small"], None),
        (3, None, ["types"], "1,2,3"),
    ]
    assert 'amount: "twelve" is not a bigint' in lake.rows("quarantine/items", "_reason")[1]


def test_na_is_null_except_in_text(lake):
    lake.deliver("items/2025-01-01.csv", "country,amount", "NA,NA", "\\N,N/A")
    lake.load(DAY_1, items(columns={"country": "string", "amount": "bigint"}))
    assert lake.rows("silver/items", "country", "amount") == [("NA", None), (None, None)]


def test_a_header_alone_is_a_green_load_and_clears_an_earlier_version(lake):
    table = items(key="id", rules=[POSITIVE])
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6")
    lake.load(DAY_1, table)
    lake.deliver("items/2025-01-01.csv", "id,amount")
    report = lake.load(DAY_1, table)["silver/items"]
    assert lake.rows("silver/items", "id") == lake.rows("quarantine/items", "id") == []
    assert report.counts == Counts(rows_in=2, superseded=2)
    assert {result.outcome for result in report.results} == {"passed"}


def test_columns_bind_by_name_and_other_dates_stay(lake):
    table = items()
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,9")
    lake.deliver("items/2025-01-02.csv", "AMOUNT,I.D.", "8,2")
    lake.load(DAY_1, table)
    lake.load(DAY_2, table)
    assert lake.rows("silver/items", "id", "amount", "load_date") == [(1, 9, DAY_1), (2, 8, DAY_2)]


def test_a_second_run_commits_nothing(lake):
    gold = total_of(items(key="id", rules=[POSITIVE]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "1,6", "2,-6")
    assets = ["bronze/items", "silver/items", "quarantine/items", "gold/total"]
    lake.load(DAY_1, gold)
    versions = [lake.delta(asset).version() for asset in assets]
    lake.load(DAY_1, gold)
    assert [lake.delta(asset).version() for asset in assets] == versions


def test_a_fail_rule_leaves_silver_and_gold_as_they_were_on_every_date(lake):
    gold = total_of(items(rules=[ma.expect_or_fail("positive", "amount > 0")]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.load(DAY_1, gold)
    version = lake.delta("silver/items").version()
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,7", "3,-1")

    assert "positive" in lake.attempt(DAY_2, gold).errors
    assert lake.delta("silver/items").version() == version
    assert lake.rows("quarantine/items", "id") == ["3"]
    logged = lake.rows("quality/results", "outcome", "rule", "total", "failed", "samples")
    assert logged[0][:4] == ("failed", "positive", 2, 1)
    assert '"amount": "-1"' in logged[0][4]
    assert "silver/items is blocked on 2025-01-02" in lake.attempt(DAY_1, gold).errors

    lake.deliver("items/2025-01-02.csv", "id,amount", "2,7", "3,1")
    lake.load(DAY_2, gold)
    assert lake.rows("gold/total", "amount", "load_date") == [(13, DAY_2)]
    assert lake.rows("quarantine/items", "id") == []


@pytest.mark.parametrize(
    ("rows", "bad", "fails"), [(20, 10, False), (20, 11, True), (19, 19, False)]
)
def test_max_rejected(lake, rows, bad, fails):
    lines = (f"{n},{-1 if n < bad else 1}" for n in range(rows))
    lake.deliver("items/2025-01-01.csv", "id,amount", *lines)
    assert ("max_rejected" in lake.attempt(DAY_1, items(rules=[POSITIVE])).errors) == fails


@pytest.mark.parametrize(
    "transform",
    [
        lambda rows: rows.where("id > 1"),
        lambda rows: rows.unionByName(rows),
        lambda rows: rows.where("id > 1").unionByName(rows.where("id > 1")),
    ],
    ids=["loses", "doubles", "loses one and doubles another"],
)
def test_row_accounting_stops_a_transform_that_changes_the_rows(lake, transform):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,6")
    assert "row_accounting" in lake.attempt(DAY_1, items(key="id", transform=transform)).errors
    assert not lake.has("silver/items")


def test_a_transform_may_select_freely_and_carry_rules(lake):
    @ma.expect_or_drop("small_share", "share < 0.5")
    def shares(rows):
        assert rows.columns == ["id", "amount"]
        whole = F.sum("amount").over(Window.partitionBy())
        return rows.na.fill(0).select("id", (F.col("amount") / whole).alias("share"))

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,1", "2,3", "3,")
    lake.load(DAY_1, items(transform=shares, processed_at="done_at"))
    assert lake.rows("silver/items", "id", "share") == [(1, 0.25), (3, 0)]
    assert lake.table("silver/items").column_names == [
        "id", "share", "_row_id", "_source_file", "_source_row",
        "done_at", "_quality_status", "_warnings", "load_date",
    ]  # fmt: skip


def test_a_column_that_no_file_has_is_named_with_its_fix(lake):
    lake.deliver("items/2025-01-01.csv", "id,Order Dt", "1,2025-01-01")
    errors = lake.attempt(DAY_1, items(columns={"id": "bigint", "order_date": "date"})).errors
    assert 'items/2025-01-01.csv has no column for "order_date" (nearest: "Order Dt")' in errors
    assert not lake.has("silver/items")

    mended = items(columns={"id": "bigint", "order_date": ma.column("date", source="Order Dt")})
    lake.load(DAY_1, mended)
    assert lake.rows("silver/items", "order_date") == [date(2025, 1, 1)]


def test_a_new_column_rebuilds_every_date(lake):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,6")
    lake.load(DAY_1, items(columns={"id": "bigint"}))
    lake.load(DAY_2, items())
    assert lake.rows("silver/items", "id", "amount") == [(1, 5), (2, 6)]


def test_folders_with_awkward_names(tmp_path):
    lake = Lake(tmp_path / "Ação & co (2) #1 100%")
    table = items(key="id")
    lake.deliver("items/2025-01-01 [a] #1 50%.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-02 it's.csv", "id,amount", "1,6")
    lake.load(DAY_1, table)
    assert lake.load(DAY_2, table)["silver/items"].counts.kept == 1


def test_a_transform_whose_columns_follow_the_data_replaces_nothing(lake):
    table = items(transform=lambda rows: rows.drop("amount") if rows.count() == 2 else rows)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,5", "3,5")
    lake.load(DAY_1, table)
    assert "same columns" in lake.attempt(DAY_2, table).errors
    assert lake.rows("silver/items", "id", "amount") == [(1, 5)]
