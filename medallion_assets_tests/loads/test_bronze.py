import os
from datetime import date

import pytest

import medallion_assets as ma
from medallion_assets_tests.lake import DAY_1, DAY_2

RAW = ma.bronze("raw", files="raw/**/*.csv")


def test_values_stay_text_with_their_place(lake):
    lake.deliver("raw/2025-01-01/a.csv", "Zip Code,orderID", "00501, 7 ", ",8")
    lake.load(DAY_1, RAW)
    assert lake.rows("bronze/raw", "_source_row", "zip_code", "order_id", "_source_file") == [
        (2, "00501", " 7 ", "raw/2025-01-01/a.csv"),
        (3, "", "8", "raw/2025-01-01/a.csv"),
    ]
    assert lake.delta("bronze/raw").metadata().configuration["medallion.formatVersion"] == "2"


def test_names_that_collide_are_all_kept_and_keep_their_column(lake):
    lake.deliver("raw/2025-01-01.csv", "a!b,a%b,load_date,_row_id,", "1,2,3,4,5")
    lake.deliver("raw/2025-01-02.csv", "a%b,a!b", "20,10")
    lake.load(DAY_1, RAW)
    lake.load(DAY_2, RAW)
    assert lake.rows("bronze/raw", "a_b", "a_b_2", "load_date_2", "row_id", "column_5") == [
        ("1", "2", "3", "4", "5"),
        ("10", "20", None, None, None),
    ]


def test_a_new_column_widens_the_table(lake):
    lake.deliver("raw/2025-01-01.csv", "id", "1")
    lake.deliver("raw/2025-01-02.csv", "Ação,ID", "x,2")
    lake.load(DAY_1, RAW)
    lake.load(DAY_2, RAW)
    assert lake.rows("bronze/raw", "id", "acao") == [("1", None), ("2", "x")]


def test_a_ragged_row_is_kept_whole(lake):
    lake.deliver("raw/2025-01-01.csv", "a,b", "1,2", "3,4,5", "6,7")
    lake.load(DAY_1, RAW)
    assert lake.rows("bronze/raw", "_source_row", "a", "_raw_text") == [
        (2, "1", None),
        (3, None, "3,4,5"),
        (4, "6", None),
    ]


def test_only_a_changed_file_is_a_new_delivery(lake):
    lake.deliver("raw/2025-01-01.csv", "id", "1")
    lake.load(DAY_1, RAW)
    lake.deliver("raw/2025-01-01.csv", "id", "1")
    lake.load(DAY_1, RAW)
    assert lake.rows("bronze/raw", "id") == ["1"]

    before = (lake.landing / "raw/2025-01-01.csv").stat()
    same_size = lake.deliver("raw/2025-01-01.csv", "id", "2")
    os.utime(same_size, ns=(before.st_atime_ns, before.st_mtime_ns))
    lake.load(DAY_1, RAW)
    same_size.unlink()
    lake.load(DAY_1, RAW)
    assert lake.rows("bronze/raw", "id", "_delivery") == [("1", 1), ("2", 2)]


def test_an_undated_file_goes_to_a_named_date_but_not_to_a_backfill_or_the_past(lake):
    lake.deliver("raw/2025-01-02.csv", "id", "1")
    lake.load(DAY_2, RAW)
    lake.deliver("raw/export.csv", "id", "2")
    lake.load(DAY_1, RAW)
    lake.load(DAY_2, RAW, backfill=True)
    assert lake.rows("bronze/raw", "id") == ["1"]
    lake.load(DAY_2, RAW)
    assert lake.rows("bronze/raw", "id", "load_date") == [("1", DAY_2), ("2", DAY_2)]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("raw/2020-01-01.csv", "before start=2024-11-01"), ("raw/2025-13-01.csv", "is no date")],
)
def test_a_file_that_belongs_to_no_load_is_an_error(lake, path, cause):
    lake.deliver(path, "id", "1")
    errors = lake.attempt(DAY_1, RAW).errors
    assert path in errors
    assert cause in errors


def test_date_pattern(lake):
    lake.deliver("raw/export_15012025.csv", "id", "1")
    raw = ma.bronze("raw", files="raw/*.csv", date_pattern="ddMMyyyy")
    lake.load(date(2025, 1, 15), raw, backfill=True)
    assert lake.rows("bronze/raw", "id") == ["1"]


def test_hidden_and_unfinished_files_are_left(lake):
    for name in [".a.csv", "~$a.csv", "a.csv.part", ".sync/a.csv", "UPPER.CSV", "_mine.csv"]:
        lake.deliver(f"raw/2025-01-01/{name}", "name", name)
    lake.load(DAY_1, ma.bronze("raw", files="raw/**/*.csv*"))
    assert lake.rows("bronze/raw", "name") == ["UPPER.CSV", "_mine.csv"]
