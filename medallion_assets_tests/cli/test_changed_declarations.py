"""Renames, drops, consent and a moved `start`, on the starter project."""

import json
import shutil
from decimal import Decimal

import pytest

from medallion_assets.storage.local import LocalFolder
from medallion_assets_tests.cli.test_closing_the_loop import HEADER, export, save, tables
from medallion_assets_tests.cli.test_run import edit


@pytest.fixture
def fixed(loaded, medallion):
    rows = export(medallion)
    rows["105"]["amount"] = "12"
    save(rows)
    medallion("fix", "orders", "bad.csv")
    return loaded


def status(medallion):
    return json.loads(medallion("status", "--json"))


def test_a_renamed_bronze_table_stops_until_it_is_moved(lake, fixed, medallion):
    before = tables(lake)
    shutil.rmtree(lake.landing / "orders/2024-11-01")
    edit(fixed, 'ma.bronze("orders"', 'ma.bronze("raw_orders"')
    assert "medallion rename bronze/orders bronze/raw_orders" in medallion("run", exit_code=1)
    assert not lake.has("bronze/raw_orders")
    assert status(medallion)["undeclared_tables"] == ["bronze/orders"]

    medallion("rename", "orders", "raw_orders")
    assert medallion("run") == "Nothing is waiting.\n"
    medallion("replay", "orders")
    assert tables(lake) == before


def test_silver_that_is_pointed_at_other_files_needs_consent(lake, loaded, medallion):
    edit(loaded, 'ma.bronze("orders", files="orders/', 'ma.bronze("web", files="web/')
    lake.deliver("web/2024-11-01.csv", HEADER, "1,C1,5,")
    lake.deliver("web/2024-11-03.csv", HEADER, "2,C1,5,")
    assert "made from bronze/orders" in medallion("run", exit_code=1)
    medallion("run", "--full-refresh", exit_code=1)
    assert lake.table("silver/orders").num_rows == 4
    medallion("run", "--accept-loss", "orders")
    assert lake.rows("silver/orders", "order_id") == [1, 2]
    assert lake.rows("quarantine/orders", "order_id") == []


def test_a_deleted_bronze_table_does_not_empty_silver(lake, loaded, medallion):
    shutil.rmtree(lake.lakehouse / "bronze")
    shutil.rmtree(lake.landing / "orders/2024-11-01")
    assert "a bronze table that is gone" in medallion("run", exit_code=1)
    assert lake.table("silver/orders").num_rows == 4


def test_a_rename_takes_all_along_even_if_it_is_cut_off(lake, fixed, medallion, monkeypatch):
    kept, results = tables(lake)[0], lake.rows("quality/results", "table").count("silver/orders")
    edit(fixed, 'ma.silver(\n    "orders"', 'ma.silver(\n    "sales"')
    assert "medallion rename silver/orders silver/sales" in medallion("run", exit_code=1)

    move = LocalFolder.move_tree
    with monkeypatch.context() as patch:
        patch.setattr(LocalFolder, "move_tree", lambda *args: move(*args) or 1 / 0)
        with pytest.raises(ZeroDivisionError):
            medallion("rename", "orders", "sales")
    assert "A rename did not finish" in medallion("run", exit_code=1)
    medallion("rename", "silver/orders", "silver/sales")

    assert lake.rows("quality/corrections", "table") == ["silver/sales"]
    assert lake.rows("quality/results", "table").count("silver/sales") == results
    assert lake.rows("quarantine/sales", "order_id") == ["102"]
    assert "older rules" not in medallion("run")
    medallion("replay", "sales")
    assert lake.rows("silver/sales", "order_id", "customer_id", "amount", "load_date") == kept
    assert status(medallion)["undeclared_tables"] == []


def test_rename_and_drop_refuse_what_is_unclear(lake, loaded, medallion):
    for arguments, message in [
        (["rename", "orders", "sales"], "may be bronze/orders or silver/orders"),
        (["rename", "silver/orders", "gold/orders"], "stays in its layer"),
        (["rename", "silver/orders", "orders"], "exists already"),
        (["rename", "silver/orders", "silver/.."], "cannot name a table"),
        (["rename", "silver/order", "sales"], 'Did you mean "silver/orders"'),
        (["drop", "silver/orders", "--yes"], "is declared"),
        (["drop", "../lakehouse", "--yes"], "holds no table"),
        (["run", "--accept-loss", "order"], "names no silver or bronze table"),
    ]:
        assert message in medallion(*arguments, exit_code=1)
    assert medallion("run") == "Nothing is waiting.\n"


def test_drop_removes_a_table_with_all_that_is_its_own(lake, fixed, medallion):
    edit(fixed, "[customer_spend]", "[raw_orders]")
    assert "medallion drop silver/orders" in medallion("run", exit_code=1)
    assert "quality/corrections" in medallion("drop", "orders", exit_code=1)
    assert lake.has("silver/orders")
    medallion("drop", "orders", "--yes")
    assert not any(map(lake.has, ["silver/orders", "quarantine/orders"]))
    assert lake.rows("quality/corrections", "table") == []
    assert "silver/orders" not in lake.rows("quality/results", "table")
    assert status(medallion)["undeclared_tables"] == ["gold/customer_spend"]
    assert medallion("run") == "Nothing is waiting.\n"


def test_consent_lets_one_load_through_and_forget_needs_none(lake, starter, medallion):
    edit(starter, 'key=["order_id"],', 'key=["order_id"], mode="snapshot",')
    shutil.rmtree(lake.landing)
    for day, rows in [(1, 100), (2, 30), (3, 2)]:
        lake.deliver(f"orders/2024-11-0{day}.csv", HEADER, *(f"{n},C1,1," for n in range(rows)))
    medallion("run", "--accept-loss", "silver/orders", exit_code=1)
    assert lake.table("silver/orders").num_rows == 30

    large = lake.deliver("orders/2024-11-04.csv", HEADER, *(f"{n},C1,1," for n in range(50)))
    medallion("run")
    large.unlink()
    medallion("forget", large, "--yes")
    assert lake.rows("gold/customer_spend", "total_spend") == [2]


def test_loads_go_on_after_start_moves_forward(lake, loaded, medallion):
    rows = export(medallion)
    edit(loaded, 'start="2024-11-01"', 'start="2024-11-03"')
    rows["102"]["amount"] = "50"
    save(rows)
    medallion("fix", "orders", "bad.csv")
    lake.deliver("orders/2024-11-04.csv", HEADER, "7,C9,1,")
    (lake.landing / "orders/2024-11-01/orders.csv").touch()
    medallion("run")
    assert {("C002", Decimal("130.5")), ("C9", 1)} <= set(tables(lake)[2])
    assert medallion("run") == "Nothing is waiting.\n"
    lake.deliver("orders/2024-11-02/late.csv", HEADER, "8,C9,1,")
    assert "dated before start" in medallion("run", exit_code=1)


def test_a_pattern_that_matches_no_file_is_a_warning(loaded, medallion):
    medallion("run", "--fail-on", "warn")
    edit(loaded, "orders/**/*.csv", "order/*.csv")
    assert "no file has ever matched" in medallion("run", "--fail-on", "warn", exit_code=1)


def test_a_changed_setting_is_noticed_by_run_and_status(lake, starter, medallion, monkeypatch):
    rate = 'F.lit(int(__import__("os").environ["{}"]))'
    edit(starter, 'F.sum("amount")', f'(F.sum("amount") * {rate.format("GOLD")})')
    transform = f'lambda rows: rows.withColumn("rate", {rate.format("SILVER")})'
    edit(starter, "    rules=[", f"    transform={transform},\n    rules=[")
    monkeypatch.setenv("GOLD", "1")
    monkeypatch.setenv("SILVER", "1")
    medallion("run")
    assert medallion("run") == "Nothing is waiting.\n"

    monkeypatch.setenv("GOLD", "2")
    monkeypatch.setenv("SILVER", "2")
    _, silver, gold = status(medallion)["tables"]
    assert (len(silver["outdated"]), len(gold["waiting"])) == (2, 1)
    assert "judged under older rules" in medallion("run")
    assert ("C001", 550) in tables(lake)[2]
