import pytest

import medallion_assets as ma
from medallion_assets.declarations.results import Counts
from medallion_assets.loads.silver import merge
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3


def silver(lake):
    return lake.rows("silver/items", "id", "amount", "load_date")


def test_repeated_keys_give_one_row_and_a_warning(lake):
    table = items(key="id")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,10")
    lake.deliver("items/2025-01-02.csv", "id,amount", "1,20", "1,30", "2,5", "2,5", ",1")
    lake.load(DAY_1, table)
    reports = lake.load(DAY_2, table)
    assert silver(lake) == [(1, 30, DAY_2), (2, 5, DAY_2)]
    assert reports["silver/items"].counts == Counts(rows_in=5, kept=2, quarantined=1, superseded=2)
    conflicts = reports.check("silver/items", "key_conflicts")
    assert (conflicts.outcome, conflicts.failed) == ("warned", 1)
    assert conflicts.samples[0]["amount"] == "20"


def test_an_old_load_never_undoes_a_newer_one_and_returns_when_that_is_rejected(lake):
    table = items(key="id", rules=[POSITIVE])
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,10")
    lake.deliver("items/2025-01-02.csv", "id,amount", "1,20")
    for day in (DAY_2, DAY_1, DAY_1):
        lake.load(day, table)
    assert silver(lake) == [(1, 20, DAY_2)]
    lake.load(DAY_2, items(key="id", rules=[ma.expect_or_drop("small", "amount < 15")]))
    assert silver(lake) == [(1, 10, DAY_1)]


def test_a_new_version_of_a_key_rewrites_only_the_file_that_held_it(lake, monkeypatch):
    def files():
        return set(lake.delta("silver/items").file_uris())

    monkeypatch.setattr(merge, "_SMALL_DATE", 0)
    table = items(key="id")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,1", "2,2", "3,3", "4,4")
    lake.load(DAY_1, table)
    lake.deliver("items/2025-01-02.csv", "id,amount", "1,10")
    lake.load(DAY_2, table)
    lake.deliver("items/2025-01-02.csv", "id,amount")
    before = files()
    lake.load(DAY_2, table)  # the first version of 1 returns, in a file of its own
    [returned] = files() - before
    assert len(before & files()) == len(files()) - 1 > 0

    lake.deliver("items/2025-01-03.csv", "id,amount", "2,20")
    lake.load(DAY_3, table)
    assert returned in files()
    assert lake.rows("silver/items", "id", "amount", "_source_file", "_source_row") == [
        (1, 1, "items/2025-01-01.csv", 2),
        (2, 20, "items/2025-01-03.csv", 2),
        (3, 3, "items/2025-01-01.csv", 4),
        (4, 4, "items/2025-01-01.csv", 5),
    ]


def test_a_load_whose_keys_are_counted_in_turns(lake, monkeypatch):
    monkeypatch.setattr(merge, "_KEYS_PER_TURN", 15)
    lake.deliver("items/2025-01-01.csv", "id,amount", *(f"{n % 20},{n}" for n in range(40)))
    lake.load(DAY_1, items(key="id"))
    assert lake.rows("silver/items", "amount") == list(range(20, 40))


def test_sequence_by_beats_arrival(lake):
    table = items(key="id", sequence_by="amount")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,9", "1,3", "2,")
    lake.deliver("items/2025-01-02.csv", "id,amount", "1,5", "1,", "2,1")
    lake.load(DAY_1, table)
    lake.load(DAY_2, table)
    assert silver(lake) == [(1, 9, DAY_1), (2, 1, DAY_2)]


def test_a_file_sent_again_restores_its_values_under_a_key(lake):
    table = items(key="id", rules=[POSITIVE])
    for day, amount in [(DAY_1, 10), (DAY_2, 20), (DAY_3, 10)]:
        lake.deliver("items/prices.csv", "id,amount", f"1,{amount}", f"2,-{amount}")
        lake.load(day, table)
    assert silver(lake) == [(1, 10, DAY_3)]
    assert lake.rows("quarantine/items", "amount") == ["-10", "-20"]


@pytest.mark.parametrize(("distinct", "expected"), [(False, [1, 1, 1, None]), (True, [1, None])])
def test_without_a_key_only_copies_of_a_file_or_distinct_remove_rows(lake, distinct, expected):
    table = items(distinct=distinct)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,", "1,")
    lake.deliver("items/2025-01-02/again.csv", "id,amount", "1,", "1,")
    lake.deliver("items/2025-01-02/other.csv", "id,amount", "1,", ",1")
    lake.load(DAY_2, table)
    lake.load(DAY_1, table)
    assert lake.rows("silver/items", "id") == expected
    assert silver(lake)[0] == (1, None, DAY_1)


@pytest.mark.parametrize(
    ("mode", "kept", "rejected"),
    [("append", [1, 3, 4], ["2"]), ("file", [3, 4], []), ("snapshot", [4], [])],
)
def test_modes(lake, mode, kept, rejected):
    table = items(mode=mode, rules=[POSITIVE])
    lake.deliver("items/export.csv", "id,amount", "1,5", "2,-5")
    lake.deliver("items/2025-01-01.csv", "id,amount", "3,5")
    lake.load(DAY_1, table)
    lake.deliver("items/export.csv", "id,amount", "4,5")
    lake.load(DAY_2, table)
    assert lake.rows("silver/items", "id") == kept
    assert lake.rows("quarantine/items", "id") == rejected


def test_a_keyless_path_that_comes_again_asks_for_a_mode(lake):
    lake.deliver("items/export.csv", "id,amount", "1,5")
    lake.load(DAY_1, items())
    lake.deliver("items/export.csv", "id,amount", "1,5", "2,5")
    assert 'mode="append"' in lake.attempt(DAY_2, items()).errors
    lake.load(DAY_2, items(mode="file"))
    assert lake.rows("silver/items", "id") == [1, 2]


def test_an_unchanged_file_stays_a_part_of_its_snapshot(lake):
    table = items(mode="snapshot")
    lake.deliver("items/north.csv", "id,amount", "1,5")
    for day in (DAY_1, DAY_2, DAY_3):
        lake.deliver("items/south.csv", "id,amount", f"2,{day.day}")
        lake.load(day, table)
    assert lake.rows("silver/items", "id", "amount") == [(1, 5), (2, 3)]


@pytest.mark.parametrize("content", [b"id,amount\n", b"id,price\n2,5\n", b"\x00\xff\x81\x00\x9d"])
def test_a_bad_snapshot_is_blocked_until_a_later_one_supersedes_it(lake, content):
    table = items(mode="snapshot")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.load(DAY_1, table)
    lake.deliver("items/2025-01-02.csv", content)
    assert lake.attempt(DAY_2, table).check("silver/items", "whole_snapshot").outcome == "failed"
    assert silver(lake) == [(1, 5, DAY_1)]
    lake.deliver("items/2025-01-03.csv", "id,amount", "3,5")
    lake.load(DAY_3, total_of(table))
    assert silver(lake) == [(3, 5, DAY_3)]


def test_odd_names_loaded_twice(lake):
    columns = {"OrderId": "bigint", "unit_price": "double", "1st": "string", "a_b": "string"}
    table = items(columns=columns, key="orderid")
    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}.csv", "OrderId,Unit Price,1st,a--b", f"1,2.5,x,{day.day}")
        lake.load(day, table)
    assert lake.rows("silver/items", *columns) == [(1, 2.5, "x", "2")]
