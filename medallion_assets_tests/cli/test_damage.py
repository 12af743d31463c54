"""A damaged table stops alone, and a full refresh mends it."""

import json

import pytest

from medallion_assets_tests.cli.test_closing_the_loop import HEADER, tables
from medallion_assets_tests.cli.test_run import edit


def states(lake, asset):
    return sorted((lake.lakehouse / asset / "_medallion").glob("*.json"))


def empty_block(lake, asset):
    (lake.lakehouse / "_medallion" / asset / "blocks/2024-11-01.json").write_text("")


DAMAGE = {
    "empty state": lambda lake, asset: states(lake, asset)[-1].write_text(""),
    "no state": lambda lake, asset: [path.unlink() for path in states(lake, asset)],
    "restored": lambda lake, asset: lake.delta(asset).restore(0),
    "updated": lambda lake, asset: lake.delta(asset).update({"customer_id": "'X'"}),
    "empty block": empty_block,
}


@pytest.mark.parametrize(
    ("asset", "damage"),
    [
        ("silver/orders", "empty state"),
        ("silver/orders", "restored"),
        ("silver/orders", "empty block"),
        ("quarantine/orders", "no state"),
        ("gold/customer_spend", "updated"),
        ("bronze/orders", "no state"),
        ("bronze/orders", "restored"),
    ],
)
def test_it_stops_alone_until_a_full_refresh(lake, loaded, medallion, asset, damage):
    before = tables(lake)
    DAMAGE[damage](lake, asset)
    edit(loaded, "[customer_spend]", '[customer_spend, ma.bronze("other", files="other/*")]')
    lake.deliver("other/2024-11-02.csv", "id", "1")
    selection = f"{asset.replace('quarantine', 'silver')}*"
    assert f"--full-refresh --select '{selection}'" in medallion("run", exit_code=1)
    assert lake.rows("bronze/other", "id") == ["1"]
    assert not json.loads(medallion("status", "--json"))["ok"]

    medallion("run", "--full-refresh", "--select", selection)
    assert tables(lake) == before
    assert lake.table("bronze/orders").num_rows == 7
    assert medallion("run") == "Nothing is waiting.\n"


def test_bronze_gives_up_no_file_that_left_landing_without_consent(lake, loaded, medallion):
    (lake.landing / "orders/2024-11-02/orders.csv").unlink()
    DAMAGE["no state"](lake, "bronze/orders")
    said = medallion("run", "--full-refresh", exit_code=1)
    assert "would lose orders/2024-11-02/orders.csv" in said
    assert lake.table("bronze/orders").num_rows == 7
    medallion("run", "--full-refresh", "--accept-loss", "bronze/orders")
    assert lake.rows("silver/orders", "order_id") == [101, 103]


def test_a_full_refresh_mends_lost_data_files_and_takes_waiting_ones(lake, loaded, medallion):
    for path in lake.lakehouse.glob("silver/orders/load_date=*/*.parquet"):
        path.unlink()
    assert "A data file of silver/orders is missing" in medallion("status")
    next(lake.lakehouse.glob("quarantine/orders/load_date=*/*.parquet")).unlink()
    assert "is missing" in medallion("status")
    medallion("report")
    lake.deliver("orders/2024-11-05.csv", HEADER, "7,C9,1,")
    medallion("run", "--full-refresh")
    assert lake.rows("silver/orders", "order_id") == [7, 101, 103, 104, 106]


def test_compaction_by_another_tool_is_no_damage(lake, starter, medallion):
    medallion("run")
    lake.deliver("orders/2024-11-02/more.csv", HEADER, "7,C9,1,")
    medallion("run")
    assert lake.delta("bronze/orders").optimize.compact()["numFilesRemoved"]
    assert medallion("run") == "Nothing is waiting.\n"


def test_a_date_that_was_blocked_does_not_stop_the_mending(lake, loaded, medallion):
    edit(loaded, "rules=[", 'rules=[ma.expect_or_fail("known", "order_id > 100"),')
    lake.deliver("orders/2024-11-03.csv", HEADER, "7,C9,1,")
    medallion("run", exit_code=1)
    DAMAGE["no state"](lake, "silver/orders")
    assert "--full-refresh" not in medallion("run", "--full-refresh", exit_code=1)
    assert json.loads(medallion("status", "--json"))["tables"][1]["rows"] == 4


def test_bronze_gives_up_no_replaced_version_without_consent(lake, loaded, medallion):
    lake.deliver("orders/2024-11-02/orders.csv", "<html>502</html>")
    DAMAGE["no state"](lake, "bronze/orders")
    assert "would lose orders/2024-11-02" in medallion("run", "--full-refresh", exit_code=1)
    assert lake.table("bronze/orders").num_rows == 7
