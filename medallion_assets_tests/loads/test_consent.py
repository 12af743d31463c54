"""Loss needs consent."""

import pytest

import medallion_assets as ma
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3

ACCEPT = {"accepted_losses": frozenset(["items"])}


def deliver(lake, path, ids, amount=5):
    lake.deliver(path, "id,amount", *(f"{each},{amount}" for each in ids))


def ids(lake):
    return lake.rows("silver/items", "id")


@pytest.mark.parametrize(
    ("before", "after", "max_loss", "blocked"),
    [(20, 9, 0.5, True), (20, 10, 0.5, False), (19, 1, 0.5, False), (20, 17, 0.1, True)],
)
def test_max_loss(lake, before, after, max_loss, blocked):
    table = items(mode="snapshot", max_loss=max_loss)
    deliver(lake, "items/2025-01-01.csv", range(before))
    deliver(lake, "items/2025-01-02.csv", range(after))
    lake.load(DAY_1, table)
    result = lake.attempt(DAY_2, table).check("silver/items", "max_loss")
    assert (result.outcome == "failed", len(ids(lake))) == (blocked, before if blocked else after)


def test_a_parent_that_shrinks_takes_no_children_unasked_at_once_or_bit_by_bit(lake):
    parents = items("parents", key="id", mode="snapshot")
    table = items(key="id", rules=[ma.expect_or_drop("known", ma.references("amount", parents))])
    deliver(lake, "parents/2025-01-01.csv", [1, 2])
    deliver(lake, "items/2025-01-01/a.csv", range(10), amount=1)
    deliver(lake, "items/2025-01-02/a.csv", range(10, 20), amount=1)
    deliver(lake, "items/2025-01-02/b.csv", [20, 21], amount=2)
    lake.load(DAY_1, table)
    lake.load(DAY_2, table)

    deliver(lake, "parents/2025-01-03.csv", [2])
    errors = lake.attempt(DAY_3, table).errors
    assert "from 22 rows to 2: 20 would go to quarantine for known" in errors
    assert "For example: id = " in errors
    assert "--accept-loss silver/items" in errors
    for day in (DAY_2, DAY_1):
        assert "max_loss" in lake.attempt(day, table).errors
    assert (len(ids(lake)), lake.rows("quarantine/items", "id")) == (22, [])

    lake.load(DAY_3, table, **ACCEPT)
    assert (ids(lake), lake.table("quarantine/items").num_rows) == ([20, 21], 20)


def test_a_replay_was_asked_for_but_lets_no_new_file_through(lake):
    deliver(lake, "items/2025-01-01.csv", range(40))
    lake.load(DAY_1, items(mode="snapshot"))
    strict = items(mode="snapshot", max_rejected=1, rules=[ma.expect_or_drop("few", "id < 19")])
    assert "max_loss" in lake.attempt(DAY_1, strict).errors
    replay = {"replay": "silver/items", "withdrawing": True}
    lake.load(DAY_1, strict, **replay)
    assert len(ids(lake)) == 19

    lake.load(DAY_1, items(mode="snapshot"))
    deliver(lake, "items/2025-01-02.csv", [1])
    assert "max_loss" in lake.attempt(DAY_2, items(mode="snapshot"), **replay).errors


@pytest.mark.parametrize("key", ["id", None])
def test_a_file_that_is_overwritten_with_other_rows_stops_or_accumulates(lake, key):
    for hour in range(3):
        deliver(lake, "items/2025-01-01/events.csv", range(20 * hour, 20 * hour + 20))
        errors = lake.attempt(DAY_1, items(key=key)).errors
        assert ('mode="accumulate"' in errors) == bool(hour)
        assert ids(lake) == list(range(20))
    lake.load(DAY_1, items(key=key, mode="accumulate"))
    assert ids(lake) == list(range(60))


def test_a_mended_file_passes_if_it_keeps_half_its_keys_or_with_consent(lake):
    table = items(key="id")
    for rows, amount in [(range(20), 5), (range(10, 30), 6)]:
        deliver(lake, "items/2025-01-01.csv", rows, amount)
        lake.load(DAY_1, table)
    deliver(lake, "items/2025-01-01.csv", range(21, 41))
    result = lake.attempt(DAY_1, table).check("silver/items", "max_loss")
    assert (result.outcome, result.failed, result.total) == ("failed", 11, 20)
    assert "keeps only 9 of its 20 published rows" in result.summary
    assert lake.load(DAY_1, table, **ACCEPT)["silver/items"].used_consent
    lake.load(DAY_1, table)
    assert ids(lake) == list(range(21, 41))


@pytest.mark.parametrize("key", ["id", None])
@pytest.mark.parametrize("folder", ["2025-01-02", "undated"])
def test_two_dumps_in_one_snapshot_stop_or_the_latest_counts(lake, key, folder):
    table = items(key=key, mode="snapshot")
    deliver(lake, f"items/{folder}/0900.csv", [1, 2, 3])
    lake.load(DAY_1 if folder == "undated" else DAY_2, table)
    deliver(lake, f"items/{folder}/1000.csv", [2, 3, 4])
    assert 'mode="latest"' in lake.attempt(DAY_2, table).errors
    assert ids(lake) == [1, 2, 3]
    lake.load(DAY_2, items(key=key, mode="latest"))
    assert ids(lake) == [2, 3, 4]


def test_an_empty_snapshot_needs_consent(lake):
    table = items(mode="snapshot")
    deliver(lake, "items/2025-01-01.csv", [1])
    deliver(lake, "items/2025-01-02.csv", [])
    lake.load(DAY_1, table)
    assert "--accept-loss" in lake.attempt(DAY_2, table).errors
    lake.load(DAY_2, table, **ACCEPT)
    lake.load(DAY_2, table)
    assert ids(lake) == []


@pytest.mark.parametrize(
    ("added", "blocked"), [("_source_file", True), ("left(_source_file, 18)", False)]
)
def test_a_column_that_only_names_the_file_hides_no_repeats(lake, added, blocked):
    table = items(
        mode="snapshot", transform=lambda rows: rows.selectExpr("id", f"{added} AS place")
    )
    deliver(lake, "items/2025-01-01/a.csv", [1, 2, 3])
    deliver(lake, "items/2025-01-01/b.csv", [2, 3, 4])
    assert ("mostly repeat each other" in lake.attempt(DAY_1, table).errors) == blocked
