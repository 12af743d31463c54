"""A lakehouse that the first release wrote opens whole, and loads go on from it."""

import json
import runpy
from itertools import count

import pytest

from medallion_assets_tests.cli.test_run import edit
from medallion_assets_tests.convergence.crashes import crashing
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_4

ORDERS = [(1, 11, DAY_2), (2, 20, DAY_1), (4, 40, DAY_1)]
BRONZE_ROWS = {"bronze/orders": 7, "bronze/customers": 5, "bronze/payments": 4}


def orders(lake, amount="amount"):
    return lake.rows("silver/orders", "id", amount, "load_date")


def assert_as_stored(lake):
    assert {asset: lake.table(asset).num_rows for asset in BRONZE_ROWS} == BRONZE_ROWS
    assert lake.rows("silver/customers", "id") == [1, 2, 3, 4]
    assert orders(lake) == ORDERS
    assert lake.rows("quarantine/orders", "id", "_discarded") == [
        ("3", False),
        ("5", False),
        ("6", True),
    ]
    assert lake.rows("gold/daily_sales", "load_date", "amount") == [(DAY_1, 60), (DAY_2, 11)]
    assert lake.rows("gold/paid", "amount") == [30]
    assert lake.rows("quality/corrections", "corrected_by") == ["steward"] * 2


def test_it_opens_whole_and_a_run_changes_no_row(lake, released, medallion):
    assert "silver/payments on 2025-01-03 failed" in medallion("run", exit_code=1)
    assert_as_stored(lake)
    status = json.loads(medallion("status", "--json"))
    assert [table["table"] for table in status["tables"] if table["errors"]] == ["silver/payments"]
    assert not any(table["outdated"] for table in status["tables"])


def test_its_rows_gain_their_place_as_a_rebuild_gives_it(lake, released, medallion):
    def places():
        return lake.rows("silver/orders", "_row_id", "_source_file", "_source_row")

    medallion("run", exit_code=1)
    migrated = places()
    assert all(None not in row for row in migrated)
    medallion("run", "--full-refresh", "--select", "silver/orders")
    assert places() == migrated


def test_a_replay_keeps_the_corrections_and_the_file_that_left(lake, released, medallion):
    medallion("replay", "orders")
    assert_as_stored(lake)


def test_its_quarantine_gains_columns_and_keeps_its_other_dates(lake, released, medallion):
    def open_rows():
        listed = json.loads(medallion("quarantine", "orders", "--json"))["rows"]
        return [(row["id"], row["_reason"]) for row in listed]

    before = open_rows()
    lake.deliver("orders/2025-01-04/a.csv", "id;customer;Net Value", "8;2;x")
    medallion("run", "--date", DAY_4, "--select", "+silver/orders", exit_code=None)
    assert open_rows()[:-1] == before
    assert lake.rows("quarantine/orders", "_mistyped") == [["amount"], None, None, None]
    medallion("report")
    assert "amount is not a" in (lake.lakehouse / "report/quality.html").read_text()


def test_loads_go_on(lake, released, medallion):
    lake.deliver("payments/2025-01-03.csv", "id,amount", "3,30", "4,40")
    lake.deliver("customers/south.csv", "id,name", "3,Cy", "4,Di", "9,Ed")
    lake.deliver("orders/2025-01-04/a.csv", "id;customer;Net Value", "2;2;22")
    medallion("run")
    assert orders(lake) == [(1, 11, DAY_2), (2, 22, DAY_4), (4, 40, DAY_1), (5, 50, DAY_2)]
    assert lake.rows("gold/daily_sales", "amount") == [22, 40, 61]
    assert lake.rows("gold/paid", "amount") == [100]
    assert lake.table("bronze/orders").num_rows == 8
    assert medallion("run") == "Nothing is waiting.\n"


def test_its_corrections_survive_a_column_that_is_renamed_later(lake, released, medallion):
    medallion("replay", "orders")
    for old, new in [('"amount": ma', '"net": ma'), ('"amount") / 10', '"net") / 10')]:
        edit(released, old, new)
    edit(released, 'rows.withColumn("tax"', 'rows.withColumn("amount", rows.net).withColumn("tax"')
    medallion("replay", "orders")
    assert orders(lake, "net") == ORDERS


def test_a_renamed_bronze_table_is_noticed_at_once(lake, released, medallion):
    edit(released, 'ma.bronze("orders"', 'ma.bronze("raw_orders"')
    assert "medallion rename bronze/orders bronze/raw_orders" in medallion("run", exit_code=1)
    medallion("rename", "bronze/orders", "raw_orders")
    medallion("replay", "orders")
    assert orders(lake) == ORDERS


@pytest.mark.long
def test_a_kill_at_any_write_of_the_upgrade_loses_nothing(lake, released):
    tables = [runpy.run_path("pipeline.py")["daily_sales"]]
    for writes in count():
        with crashing(after=writes):
            lake.load(DAY_2, *tables, replay="silver/orders")
            break
        assert_as_stored(lake)
    assert writes > 5
    assert_as_stored(lake)
    assert None not in lake.rows("quality/corrections", "cell")
    assert lake.delta("silver/orders").metadata().configuration["medallion.formatVersion"] == "2"
