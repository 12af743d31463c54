"""What tells a table's files apart works on a bucket as on a disk."""

from medallion_assets.operations.maintain import maintain, require_no_errors
from medallion_assets.sources.discovery import find_files
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1


def test_upkeep_deletes_replaced_files_only_when_they_are_due(s3):
    table = items(key="id")
    for number in (1, 2, 3):
        s3.deliver(f"items/2025-01-01/{number}.csv", "id,amount", f"1,{number}")
        s3.load(DAY_1, table)
    for keep_days, files in [(15, 3), (0, 1)]:
        require_no_errors(maintain(s3.run_of(table), keep_days))
        assert len(s3.objects(f"lakehouse/silver/items/load_date={DAY_1}")) == files
    assert len(s3.objects(f"lakehouse/_medallion/silver/items/reserve/load_date={DAY_1}")) == 1
    assert s3.rows("silver/items", "amount") == [3]


def test_a_table_is_seen_from_inside(s3):
    s3.deliver("t/_delta_log/00000000000000000000.json", "{}")
    s3.deliver("t/part=1/a.parquet", "rows")
    table = items(files="t/part=1/*.parquet")
    [file] = find_files(s3.run_of(table).landing, table.source)
    assert "the Delta table in t/," in file.problem
