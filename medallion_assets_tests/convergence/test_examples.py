"""Short histories that once ended in other tables than a rebuild gives."""

import pytest

import medallion_assets as ma
from medallion_assets_tests.convergence.history import History
from medallion_assets_tests.convergence.model.files import File
from medallion_assets_tests.convergence.model.shapes import Shape
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2


def test_gold_that_loses_its_last_drop_rule_empties_its_quarantine(lake):
    table = items()
    lake.deliver(f"items/{DAY_1}.csv", "id,amount", "1,5")
    lake.load(DAY_1, total_of(table, rules=[ma.expect_or_drop("large", "amount > 9")]))
    assert lake.rows("quarantine/total", "amount") == [5]

    lake.load(DAY_1, total_of(table))
    assert lake.rows("gold/total", "amount") == [5]
    assert lake.rows("quarantine/total", "amount") == []


def test_under_accumulate_the_later_version_of_a_file_wins_a_key(lake, monkeypatch):
    history = History(lake, monkeypatch, [Shape(key=True, mode="accumulate")])
    history.land("items/events.csv", File("2,,1,1 1,,1,1"))
    history.run(DAY_2)
    history.land("items/events.csv", File("1,,1,9"))
    history.settle()


@pytest.mark.parametrize(
    "shape",
    [Shape(mode="accumulate"), Shape(mode="append", transform="with_file")],
    ids=["accumulate", "transform"],
)
def test_a_correction_outlasts_an_unusable_version_of_its_file(lake, monkeypatch, shape):
    history, file = History(lake, monkeypatch, [shape]), File("1,,1,x")
    history.land("items/a.csv", file)
    history.settle()
    history.fix("items/a.csv", DAY_2, 2, "amount", "3")
    history.land("items/a.csv", File(form="web page"))
    history.settle()
    history.land("items/a.csv", file)
    history.settle()


def test_forgetting_a_copy_moves_no_correction_to_another(lake, monkeypatch):
    history = History(lake, monkeypatch, [Shape(mode="accumulate")])
    for day, lines in [(DAY_1, "1,,1,1"), (DAY_2, "2,,1,1"), (DAY_2, "1,,1,1")]:
        history.land("items/a.csv", File(lines))
        history.run(day)
    history.fix("items/a.csv", DAY_1, 2, "amount", "9")
    history.forget("items/a.csv", DAY_1)
    history.settle()


def test_a_correction_lets_no_row_of_an_unusable_file_through(lake, monkeypatch):
    history = History(lake, monkeypatch, [Shape(mode="append")])
    history.land(f"items/{DAY_1}/a.csv", File("1,,1,1"))
    history.land(f"items/{DAY_1}/b.csv", File("2,,1,1", "noted"))
    history.settle()
    history.fix(f"items/{DAY_1}/a.csv", DAY_1, 2, "amount", "9")
    history.declare("items", since=DAY_1)
    history.settle()


@pytest.mark.timeout(60)
def test_a_table_that_refers_to_itself_takes_a_correction(lake, monkeypatch):
    history = History(lake, monkeypatch, [Shape(key=True, parent="self")])
    history.land("items/a.csv", File("1,,1,1 2,1,1,x"))
    history.settle()
    history.fix("items/a.csv", DAY_2, 3, "amount", "3")
    history.settle()
