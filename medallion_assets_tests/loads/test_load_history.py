import pyarrow as pa
import pytest

import medallion_assets as ma
from medallion_assets.lakehouse.logs import append_to_log
from medallion_assets.lakehouse.results_log import RESULTS, SCHEMA
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3, DAY_4


def deliver(lake, day, rows):
    lake.deliver(f"items/{day}/a.csv", "id,amount", *(f"{n},{day.day}" for n in range(rows)))


@pytest.mark.parametrize("options", [{"mode": "snapshot"}, {"key": "id"}], ids=str)
def test_steady_remembers_superseded_loads_and_forgets_blocked_ones(lake, options):
    table = items(rules=ma.expect_or_fail("size", ma.steady(within=0.25)), **options)
    deliver(lake, DAY_1, 4)
    lake.load(DAY_1, table)
    deliver(lake, DAY_2, 1)
    blocked = lake.attempt(DAY_2, table).check("silver/items", "size")
    assert blocked.samples == ({"_measured": "1", "_earlier": "4"},)
    assert lake.load(DAY_3, table).check("silver/items", "size").total == 0
    deliver(lake, DAY_4, 5)
    lake.load(DAY_4, table)
    lake.load(DAY_1, table)
    logged = {row for row in lake.rows(RESULTS, "load_date", "measured") if row[1] is not None}
    assert logged == {(DAY_1, 4), (DAY_4, 5)}


@pytest.mark.parametrize("per_load", [False, True])
def test_steady_in_gold_with_a_log_that_lacks_its_column(lake, per_load):
    rule = ma.expect("size", ma.steady("sum(amount)"))
    total = total_of(items(mode="append"), rules=rule, per_load=per_load)
    older = pa.Table.from_pylist([{"rule": "size"}], SCHEMA).drop_columns("measured")
    append_to_log(lake.run_of(total).lakehouse, RESULTS, older)
    deliver(lake, DAY_1, 2)
    assert lake.load(DAY_1, total).check("gold/total", "size").failed == 0
    deliver(lake, DAY_2, 9)
    assert lake.load(DAY_2, total).check("gold/total", "size").failed == 1


def test_steady_holds_file_mode_loads_when_an_old_date_is_run_again(lake):
    table = items(rules=ma.expect_or_fail("size", ma.steady(within=0.25)), mode="file")
    for day, rows in ((DAY_1, 4), (DAY_2, 5)):
        deliver(lake, day, rows)
        assert lake.load(day, table).check("silver/items", "size").measured == rows
    assert lake.load(DAY_1, table).check("silver/items", "size").failed == 0


def test_fresh_holds_when_an_old_date_is_run_again_but_not_when_files_stop(lake):
    rules = [ma.expect("new", ma.fresh("at", days=1)), ma.expect("past", ma.not_in_future("at"))]
    rules += [ma.expect("usual", ma.no_outliers("id")), ma.expect("whole", ma.no_gaps("id"))]
    table = items(columns={"id": "bigint", "at": "date"}, mode="snapshot", rules=rules)
    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}/a.csv", "id,at", f"1,{day}")
    loads = [lake.load(day, table) for day in (DAY_1, DAY_2, DAY_1, DAY_4)]
    assert [each.check("silver/items", "new").failed for each in loads] == [0, 0, 0, 1]
