"""A lakehouse that the first release wrote opens whole, and loads go on from it."""

import json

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


def test_a_replay_keeps_the_corrections_and_the_file_that_left(lake, released, medallion):
    medallion("replay", "orders")
    assert_as_stored(lake)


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
