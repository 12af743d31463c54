"""Dates that wait are loaded together, and end as if each had been loaded alone."""

from datetime import timedelta

import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.loads import plan
from medallion_assets.loads.load import load
from medallion_assets.operations.health.tables import find_health
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1

DAYS = [DAY_1 + timedelta(days=number) for number in range(5)]


def deliver(lake, *files, folder="items"):
    for day, rows in zip(DAYS, files, strict=False):
        lake.deliver(f"{folder}/{day}.csv", "id,amount", *rows)


def load_all(lake, table, days=DAYS, **options):
    """The results of `table`, by date."""
    run = lake.run_of(table, **options)
    *_, results = (load(each, days, run) for each in run.project.tables)
    return {result.load_date: result for result in results}


def failed(results):
    return [day for day, result in results.items() if result.error]


def problems(lake, table):
    return find_health(lake.run_of(table)).tables[table].problems


def test_one_commit_takes_them_all_and_each_has_its_own_counts(lake):
    deliver(lake, ["1,1", "2,-1"], ["1,5"], [], ["3,1", "4,1"])
    results = load_all(lake, items(key="id", rules=[POSITIVE]))
    counts = [(r.counts.kept, r.counts.quarantined, r.counts.superseded) for r in results.values()]
    assert counts == [(0, 1, 1), (1, 0, 0), (0, 0, 0), (2, 0, 0), (0, 0, 0)]
    assert len({tuple(r.check.name for r in each.results) for each in results.values()}) == 1
    assert lake.delta("bronze/items").version() == lake.delta("silver/items").version() == 1


def test_many_rows_are_loaded_in_parts(lake, monkeypatch):
    monkeypatch.setattr(plan, "MOST_ROWS", 4)
    deliver(lake, *([f"{n},1", "9,1"] for n in range(5)))
    table, heard = items(key="id"), []
    load(table.source, DAYS, lake.run_of(table))
    load(table, DAYS, lake.run_of(table), heard.append)
    assert heard == [2, 4]
    assert lake.rows("silver/items", "id") == [0, 1, 2, 3, 4, 9]


FAULTS = {
    "a row": {"rules": [ma.expect_or_fail("small", "amount < 100")]},
    "the table": {"rules": [ma.expect_or_fail("small", ma.aggregate("max(amount) < 100"))]},
    "a series": {"rules": [ma.expect_or_fail("small", ma.steady("sum(amount)", within=0.5))]},
    "an error": {"transform": lambda rows: rows.withColumn("x", F.expr("1 div (amount - 500)"))},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_date_is_blocked_alone(lake, fault):
    deliver(lake, ["1,1"], ["2,1"], ["3,1"], ["4,500"], ["5,1"])
    table = items(**FAULTS[fault])
    assert failed(load_all(lake, table)) == [DAYS[3]]
    assert lake.rows("silver/items", "id") == [1, 2, 3, 5]
    assert [problem.load_date for problem in problems(lake, table)] == [DAYS[3]]
    for check in find_health(lake.run_of(table)).checks()[table][: len(table.rules)]:
        assert (check.outcome, check.by_date[DAYS[3]].outcome) == ("failed", "failed")


def test_a_date_that_still_raises_holds_up_none_that_were_blocked_with_it(lake):
    def dividing(by):
        return items(transform=lambda rows: rows.withColumn("x", F.expr(f"1 div ({by})")))

    deliver(lake, ["1,1"], ["2,1"], ["3,500"])
    assert failed(load_all(lake, dividing("amount * 0"), DAYS[:3])) == DAYS[:3]
    assert failed(load_all(lake, dividing("amount - 500"), DAYS[:3])) == [DAYS[2]]
    assert lake.rows("silver/items", "id") == [1, 2]


def test_dates_that_reconcile_only_together_are_one_problem_and_mend_together(lake):
    other = items("other")
    table = items(rules=[ma.expect_or_fail("same", ma.reconciles("sum(amount)", other))])
    deliver(lake, ["1,1"], ["2,2"], ["3,3"], folder="other")
    deliver(lake, ["1,1"], ["2,9"], ["3,3"])
    assert failed(load_all(lake, table, DAYS[:3])) == DAYS[:3]
    [problem] = problems(lake, table)
    assert list(problem.together) == DAYS[:3]
    assert "silver/other" in str(problem.ways)

    deliver(lake, ["1,1"], ["2,2"])
    assert not failed(load_all(lake, table, DAYS[:3]))
    assert lake.rows("silver/items", "amount") == [1, 2, 3]


@pytest.mark.parametrize("mode", ["snapshot", "latest", "file"])
def test_a_dump_that_keeps_few_rows_is_held_against_the_one_before_it(lake, mode):
    deliver(lake, [f"{n},1" for n in range(30)], [f"{n % 2},2" for n in range(30)])
    assert failed(load_all(lake, items(mode=mode, key="id"), DAYS[:2])) == [DAYS[1]]
    assert lake.rows("silver/items", "amount") == [1] * 30


def test_outliers_that_wait_together_do_not_outvote_the_table(lake):
    levels = [(10, 20), (1000, 15), (1001, 15)]
    deliver(lake, *([f"{n},{level + n}" for n in range(rows)] for level, rows in levels))
    table = items(rules=[ma.expect_or_fail("usual", ma.no_outliers("amount"))])
    assert failed(load_all(lake, table, DAYS[:3])) == DAYS[1:3]


@pytest.mark.parametrize("bad", [2, 4])
@pytest.mark.parametrize("fault", ["the table", "an error"])
def test_a_full_refresh_mends_the_other_dates_and_blames_none_of_them(lake, fault, bad):
    deliver(lake, *([f"{n},{500 if n == bad else 1}"] for n in range(5)))
    table = items(**FAULTS[fault])
    load_all(lake, table)
    lake.delta("silver/items").delete("id = 0")
    assert failed(load_all(lake, table, DAYS[-1:], full_refresh=True)) == [DAYS[bad]]
    assert lake.rows("silver/items", "id") == [n for n in range(5) if n != bad]


def test_a_replay_that_raises_on_one_date_publishes_the_others(lake):
    def dividing(by):
        return items(transform=lambda rows: rows.withColumn("x", F.expr(f"998 div ({by})")))

    deliver(lake, ["1,1"], ["2,500"], ["3,1"])
    load_all(lake, dividing("amount"), DAYS[:3])
    table = dividing("amount - 500")
    assert failed(load_all(lake, table, DAYS[2:3], replay=table.asset)) == [DAYS[1]]
    assert lake.rows("silver/items", "id", "x") == [(1, -2), (2, 1), (3, -2)]


def test_consent_covers_one_date_of_those_that_need_it(lake):
    table = items()
    deliver(lake, *([f"{n},{day}" for n in range(20)] for day in (1, 2)))
    load_all(lake, table)
    deliver(lake, *([f"{n},{day}" for n in range(20)] for day in (3, 4)))
    assert failed(load_all(lake, table, accepted_losses=frozenset(["items"]))) == [DAYS[1]]
    assert set(lake.rows("silver/items", "amount")) == {2, 3}


def test_gold_is_computed_once_and_its_fault_is_one_problem(lake):
    gold = total_of(items(), rules=[ma.expect_or_fail("small", "amount < 100")])
    deliver(lake, ["1,1"], ["2,500"], ["3,1"])
    assert failed(load_all(lake, gold)) == DAYS
    assert len(problems(lake, gold)) == 1
    deliver(lake, ["1,1"], ["2,5"])
    assert not failed(load_all(lake, gold))
    assert (lake.rows("gold/total", "amount"), lake.delta("gold/total").version()) == ([7], 1)
