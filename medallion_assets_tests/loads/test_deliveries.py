"""Which deliveries count, under each mode."""

import gzip

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3, DAY_4

UNUSABLE = {
    "no bytes": b"",
    "blank lines": b"\xef\xbb\xbf\r\n\r\n",
    "gzip of nothing": gzip.compress(b""),
    "an error in JSON": b'{"error": "timeout"}',
    "a web page": b"<html>502 Bad Gateway</html>",
    "a longer page": b"<!DOCTYPE html>\n<html>\n<body>id,amount\n</body></html>",
    "a message": b"Bad Gateway",
    "another header": b"id,price\n",
}


def ids(lake):
    return lake.rows("silver/items", "id")


def test_an_unusable_version_fails_files_and_supersedes_nothing(lake):
    gold = total_of(items(key="id"))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,6")
    lake.load(DAY_1, gold)
    for kind, content in UNUSABLE.items():
        lake.deliver("items/2025-01-01.csv", content)
        assert lake.attempt(DAY_1, gold).check("bronze/items", "files").failed == 1, kind
        assert (ids(lake), lake.rows("gold/total", "amount")) == ([1, 2], [11]), kind
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,7")
    lake.load(DAY_1, gold)
    assert lake.rows("gold/total", "amount") == [7]


@pytest.mark.parametrize(
    ("mode", "fails"),
    [
        ("append", False),
        ("accumulate", False),
        ("file", True),
        ("latest", True),
        ("snapshot", True),
    ],
)
def test_a_file_of_no_bytes_is_unusable_only_where_it_would_replace_rows(lake, mode, fails):
    lake.deliver("items/2025-01-01/a.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-02/a.csv", b"")
    lake.load(DAY_1, items(mode=mode))
    assert lake.attempt(DAY_2, items(mode=mode)).check("bronze/items", "files").failed == fails
    assert ids(lake) == [1]


@pytest.mark.parametrize("content", [b"", b"Bad Gateway"])
def test_declared_headings_are_no_sign_that_a_file_is_usable(lake, content):
    table = items(reading={"header": ["id", "amount"]})
    lake.deliver("items/2025-01-01.csv", "1,5")
    lake.load(DAY_1, table)
    lake.deliver("items/2025-01-01.csv", content)
    assert "replaces nothing" in lake.attempt(DAY_1, table).errors
    assert ids(lake) == [1]


def test_a_file_with_none_of_the_optional_columns_is_unusable(lake):
    table = items(columns={"id": ma.column("bigint", optional=True)})
    lake.deliver("items/2025-01-01.csv", "id", "1")
    lake.load(DAY_1, table)
    lake.deliver("items/2025-01-01.csv", "error", "timeout")
    assert "none of the declared columns" in lake.attempt(DAY_1, table).errors
    assert ids(lake) == [1]


def test_accumulate_keeps_every_version_and_copy_under_its_own_row_id(lake):
    table = items(mode="accumulate")
    for rows in (["1,5"], ["2,5"], ["1,5"]):
        lake.deliver("items/2025-01-01/events.csv", "id,amount", *rows)
        lake.load(DAY_1, table)
    lake.deliver("items/2025-01-02/copy.csv", "id,amount", "1,5")
    lake.load(DAY_2, table)
    assert ids(lake) == [1, 1, 1, 2]
    assert len(set(lake.rows("silver/items", "_row_id"))) == 4


def test_accumulate_doubles_no_file_that_is_put_back_mended_or_read_anew(lake):
    table = items(mode="accumulate")
    for lines in (["id,amount", "1,5"], ["id,price", "1,5"], ["id,amount", "1,5"]):
        lake.deliver("items/2025-01-01.csv", *lines)
        lake.attempt(DAY_1, table)
    lake.load(DAY_1, items(mode="accumulate", reading={"delimiter": ","}))
    assert (ids(lake), lake.rows("quarantine/items", "id")) == ([1], [])


def test_latest_takes_the_last_file_by_load_date_and_path(lake):
    table = items(mode="latest")
    lake.deliver("items/2025-01-02/1000.csv", "id,amount", "2,5")
    lake.load(DAY_2, table)
    lake.deliver("items/2025-01-02/0900.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-01/2300.csv", "id,amount", "0,5")
    lake.load(DAY_2, table)
    lake.load(DAY_1, table)
    assert ids(lake) == [2]


@pytest.mark.parametrize("path", ["{}/ytd.csv", "ytd_{}.csv", "{0}/ytd_{0}.csv"])
def test_mode_file_sets_the_date_in_a_path_aside(lake, path):
    table = items(mode="file")
    lake.deliver(f"items/{path.format(DAY_1)}", "id,amount", "1,5")
    lake.deliver(f"items/{DAY_1}/other.csv", "id,amount", "9,5")
    lake.deliver(f"items/{path.format(DAY_2)}", "id,amount", "1,5", "2,5")
    lake.load(DAY_2, table)
    lake.load(DAY_1, table)
    assert ids(lake) == [1, 2, 9]


def test_an_undated_snapshot_is_all_that_lay_in_landing(lake):
    table = items(mode="snapshot")
    lake.deliver("items/north.csv", "id,amount", "1,5")
    south = lake.deliver("items/south.csv", "id,amount", "2,5")
    lake.load(DAY_1, table)
    lake.deliver("items/east.csv", "id,amount", "3,5")
    lake.load(DAY_2, table)
    assert ids(lake) == [1, 2, 3]

    south.unlink()
    lake.load(DAY_3, table)
    assert ids(lake) == [1, 2, 3]  # clearing the landing folder removes no rows
    lake.deliver("items/north.csv", "id,amount", "4,5")
    lake.load(DAY_3, table)
    assert ids(lake) == [3, 4]

    lake.deliver("items/south.csv", "id,amount", "2,5")
    lake.load(DAY_4, table)
    assert ids(lake) == [2, 3, 4]
    assert lake.table("bronze/items").num_rows == 4


def test_copies_all_count_when_the_transform_reads_their_path(lake):
    def with_store(rows):
        return rows.withColumn("store", F.regexp_extract("_source_file", r"store=(\d)", 1))

    table = items(key=["store", "id"], transform=with_store)
    for number in (1, 2):
        lake.deliver(f"items/store={number}/s.csv", "id,amount", "1,5")
        lake.load(DAY_1, table)
    assert lake.rows("silver/items", "store", "id") == [("1", 1), ("2", 1)]
    assert len(set(lake.rows("silver/items", "_row_id"))) == 2


def test_a_keyless_table_names_the_copy_that_it_skips(lake):
    table = items()
    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}.csv", "id,amount", "1,5")
        skipped = lake.load(day, table).check("silver/items", "skipped_copies")
    assert skipped.outcome == "warned"
    assert "items/2025-01-02.csv was skipped" in skipped.summary
    assert "items/2025-01-01.csv" in skipped.summary
    assert ids(lake) == [1]


def test_a_copy_that_is_read_with_other_options_is_still_a_copy(lake):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.load(DAY_1, items())
    (lake.landing / "items/2025-01-01.csv").rename(lake.landing / "items/2025-01-02.csv")
    lake.load(DAY_2, items(reading={"delimiter": ","}))
    assert ids(lake) == [1]


@pytest.mark.parametrize("still_landed", [True, False])
def test_a_new_date_pattern_moves_the_files_that_were_undated(lake, still_landed):
    old = lake.deliver("items/orders_20250101.csv", "id,amount", "1,5", "2,-1")
    lake.load(DAY_4, total_of(items(key="id", rules=[POSITIVE]), per_load=True))
    if not still_landed:
        old.unlink()
    lake.deliver("items/orders_20250102.csv", "id,amount", "1,6")
    dated = items(key="id", rules=[POSITIVE], reading={"date_pattern": "yyyyMMdd"})
    lake.load(DAY_2, total_of(dated, per_load=True))
    assert lake.rows("bronze/items", "load_date") == [DAY_1, DAY_1, DAY_2]
    assert lake.rows("quarantine/items", "load_date") == [DAY_1]
    assert lake.rows("gold/total", "amount", "load_date") == [(6, DAY_2)]


def test_row_accounting_tells_a_lost_row_from_a_doubled_one(lake):
    def joined(rows):
        lookup = rows.sparkSession.createDataFrame([(1,), (1,)], "id bigint")
        return rows.join(lookup, "id", "inner")

    lake.deliver("items/2025-01-01/a.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-01/b.csv", "id,amount", "2,5")
    result = lake.attempt(DAY_1, items(transform=joined)).check("silver/items", "row_accounting")
    assert [(row["_source_file"][-5:], row["_reason"]) for row in result.samples] == [
        ("a.csv", "It would be doubled"),
        ("b.csv", "It would be lost"),
    ]
    assert not lake.has("silver/items")


def test_an_orphan_is_released_after_its_rule_is_renamed(lake):
    parents = items("parents", key="id")

    def children(rule):
        return items(rules=[ma.expect_or_drop(rule, ma.references("id", parents))])

    lake.deliver("parents/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,5")
    lake.load(DAY_1, children("known"))
    lake.deliver("parents/2025-01-02.csv", "id,amount", "2,5")
    lake.load(DAY_2, children("has_parent"))
    assert ids(lake) == [1, 2]


def test_a_replay_publishes_the_other_dates_when_the_newest_fails(lake):
    for day, rows in [(DAY_1, ["1,5", "2,-5"]), (DAY_2, ["3,500"])]:
        lake.deliver(f"items/{day}.csv", "id,amount", *rows)
        lake.load(day, items(rules=[POSITIVE]))
    table = items(rules=[ma.expect_or_fail("small", "amount < 100")])
    reports = lake.attempt(DAY_2, table, replay="silver/items").all
    failed = {each.load_date: bool(each.error) for each in reports if each.asset == table.asset}
    assert failed == {DAY_1: False, DAY_2: True}
    assert ids(lake) == [1, 2, 3]


@pytest.mark.parametrize(
    "total",
    [
        lambda rows: F.sum("amount").over(Window.partitionBy("id")),
        lambda rows: F.lit(rows.agg(F.sum("amount")).first()[0] or 1).cast("bigint"),
    ],
    ids=["window", "first"],
)
def test_a_transform_that_looks_at_other_rows_sees_one_load_date_also_in_a_replay(lake, total):
    table = items(transform=lambda rows: rows.withColumn("share", rows.amount / total(rows)))
    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}.csv", "id,amount", f"1,{day.day}", f"1,{3 * day.day}")
        lake.load(day, table)
    lake.load(DAY_2, table, replay="silver/items")
    assert lake.rows("silver/items", "share") == [0.25, 0.25, 0.75, 0.75]


def test_under_accumulate_a_later_version_wins_its_key_wherever_the_row_stands(lake):
    table = items(mode="accumulate", key="id")
    for rows in (["2,1", "1,1"], ["1,2"]):
        lake.deliver("items/2025-01-01.csv", "id,amount", *rows)
        assert not lake.load(DAY_1, table).check("silver/items", "key_conflicts").failed
    for row in ("1,3", "3,3"):  # a newer date takes the key, and gives it back
        lake.deliver("items/2025-01-02.csv", "id,amount", row)
        lake.load(DAY_2, table)
    lake.load(DAY_2, items(mode="accumulate", key="id", rules=[ma.expect_or_drop("a", "id > 1")]))
    assert lake.rows("silver/items", "id", "amount") == [(1, 2), (2, 1), (3, 3)]


def test_a_file_that_is_put_back_after_an_outage_undoes_nothing(lake):
    table = items(key="id")
    for day, path, lines in [
        (DAY_1, "a", ["id,amount", "1,1"]),
        (DAY_2, "a", ["<html>502</html>"]),
        (DAY_3, "b", ["id,amount", "1,2"]),
        (DAY_4, "a", ["id,amount", "1,1"]),
    ]:
        lake.deliver(f"items/{path}.csv", *lines)
        reports = lake.attempt(day, table)
    assert (reports.errors, lake.rows("silver/items", "amount")) == ("", [2])


def test_a_date_pattern_moves_a_file_that_has_left_to_before_start_too(lake):
    old = lake.deliver("items/a_30102024.csv", "id,amount", "1,5")
    lake.load(DAY_4, items(key="id"))
    old.unlink()
    lake.deliver("items/a_02012025.csv", "id,amount", "1,6")
    lake.load(DAY_2, items(key="id", reading={"date_pattern": "ddMMyyyy"}))
    assert lake.rows("silver/items", "amount") == [6]


@pytest.mark.parametrize(("newer", "together"), [("dump_10", True), ("dump_9 (1)", False)])
def test_latest_warns_when_a_file_that_may_be_newer_sorts_first(lake, newer, together):
    table = items(mode="latest")
    lake.deliver("items/2025-01-01/dump_9.csv", "id,amount", "1,5")
    if not together:
        assert not lake.load(DAY_1, table).check("silver/items", "latest_file").failed
    lake.deliver(f"items/2025-01-01/{newer}.csv", "id,amount", "2,5")
    warning = lake.load(DAY_1, table).check("silver/items", "latest_file")
    assert f"{newer}.csv may be the newest" in warning.summary


def test_an_empty_json_list_is_a_part_of_a_snapshot_with_no_rows(lake):
    lake.deliver("items/2025-01-01/north.json", '[{"id": 1, "amount": 5}]')
    lake.deliver("items/2025-01-01/south.json", "[]")
    lake.deliver("items/2025-01-01/west.json", '{"data": [], "page": 1}')
    reports = lake.load(DAY_1, items(mode="snapshot"))
    assert (ids(lake), reports.check("silver/items", "same_headings").failed) == ([1], 0)
