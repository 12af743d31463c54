import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import medallion_assets as ma
from medallion_assets.sources.discovery import find_files
from medallion_assets.storage.local import LocalFolder
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1

UUID = "0b9c1a52-7f3e-4d6a-9c55-2e8f1d7a4b60"


class WatchedFolder(LocalFolder):
    def __init__(self, location):
        super().__init__(location)
        self.listings, self.listed = [], 0

    def entries(self, below=""):
        self.listings.append(below)
        for entry in super().entries(below):
            self.listed += 1
            yield entry


def found(lake, glob, *paths, landing=None):
    """The problem of each file that `glob` finds, once `paths` have landed."""
    for path in paths:
        lake.deliver(path)
    landing = landing or LocalFolder(str(lake.landing))
    files = find_files(landing, ma.bronze("raw", files=glob))
    assert not any(file.problem and file.load_date for file in files)
    return {file.entry.path: file.problem for file in files}


@pytest.mark.parametrize(
    ("glob", "matched", "others"),
    [
        ("o/{*.csv,*.tsv}", "o/a.csv o/b.TSV", "o/c.txt o/d/e.csv"),
        ("{a/b,c}/*.csv", "a/b/1.csv c/2.csv", "a/3.csv b/4.csv"),
        ("o/{eu/**/*.csv,us.csv}", "o/eu/1.csv o/eu/x/2.csv o/us.csv", "o/eu.csv"),
        ("o/{a,b{1,2{x,}}}.csv", "o/a.csv o/b1.csv o/b2.csv o/b2x.csv", "o/b.csv"),
        ("o/{?,[0-9,}]x}.csv", "o/a.csv o/1x.csv o/,x.csv o/}x.csv", "o/ax.csv"),
        ("o/{**,x}/*.csv", "o/1.csv o/a/b/2.csv", "p/3.csv"),
        ("o/*{*,a}.csv", "o/1.csv", "o/a/2.csv"),
        ("o/**.csv", "o/1.csv o/a/b/2.csv", "o/3.tsv"),
        ("o/*.{csv}", "o/1.csv", "o/1.{csv}"),
        ("o/*.csv{,.gz}", "o/1.csv o/1.csv.gz", "o/1.gz"),
        ("{EU,us}/a{}.csv", "eu/a.csv US/a.csv", "uk/a.csv"),
        ("o/{a,b*.csv", "o/{a,b1.csv", "o/a o/b1.csv"),
        ("o/a},{b,c}.csv", "o/a},b.csv", "o/b.csv"),
        ("o/[{]a,b[}].csv", "o/{a,b}.csv", "o/a.csv"),
        ("o/{a+(1),b|c}.csv", "o/a+(1).csv o/b|c.csv", "o/b.csv o/aa1.csv"),
    ],
)
def test_globs(lake, glob, matched, others):
    paths = matched.split()
    assert found(lake, glob, *paths, *others.split()) == dict.fromkeys(paths)


def test_a_download_is_held_to_the_same_braces():
    raw = ma.bronze("feed", files="{feed/**/*.csv,old/*.tsv}")
    ma.download(raw)
    with pytest.raises(ma.DeclarationError, match="would not read"):
        ma.download(raw, suffix=".tsv")


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/00000000000000000000.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Iceberg", f"metadata/00001-{UUID}.gz.metadata.json"),
        ("Iceberg", f"metadata/{UUID}-m0.avro"),
    ],
)
@pytest.mark.parametrize(
    ("table", "glob"),
    [
        ("x/t/", "**/*.parquet"),
        ("x/t/", "x/t/**/*.parquet"),
        ("x/t/", "x/t/data/day=2025-01-01/*.parquet"),
        ("", "**/*.parquet"),
        ("", "data/*/*.parquet"),
    ],
)
def test_the_files_of_a_table_are_refused(lake, kind, log, table, glob):
    path = f"{table}data/day=2025-01-01/a.parquet"
    problem = found(lake, glob, table + log, path)[path]
    assert f"the {kind} table in {table or 'the landing folder'}," in problem


def test_files_beside_a_table_are_not_refused(lake):
    plain = ["t2/a.parquet", "a.parquet", "t/b.csv", "p/a.parquet", "p/metadata/a.metadata.json"]
    problems = found(lake, "**/*", "t/_delta_log/0.json", "t/no_ending", *plain)
    assert problems.pop("t/no_ending")
    assert problems == dict.fromkeys(plain)


def test_looking_for_a_table_lists_little(lake):
    for number in range(100):
        lake.deliver(f"metadata/{number}.json")
        lake.deliver(f"a/other/{number}.parquet")
    landing = WatchedFolder(str(lake.landing))
    assert found(lake, "a/b/*.csv", "a/b/1.csv", landing=landing) == {"a/b/1.csv": None}
    assert landing.listings == ["a/b"]
    assert found(lake, "a/b/*.parquet", "a/b/1.parquet", landing=landing) == {"a/b/1.parquet": None}
    assert len(landing.listings) == 8
    assert landing.listed < 30


def test_no_deleted_row_is_loaded(lake):
    rows = pa.table({"id": [1, 2], "amount": [10, 20]})
    write_deltalake(lake.landing / "items/t", rows)
    DeltaTable(lake.landing / "items/t").delete("id = 2")
    pq.write_table(pa.table({"id": [3], "amount": [30]}), lake.landing / "items/plain.parquet")

    reports = lake.attempt(DAY_1, items(files="**/*.parquet"))

    assert reports.check("bronze/items", "files").failed == 2
    assert "the Delta table in items/t/, whose files also hold deleted" in reports.errors
    assert "Land an export" in reports.errors
    assert lake.rows("bronze/items", "id") == ["3"]


def test_a_lakehouse_in_the_landing_folder_does_not_feed_itself(lake):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "1,6")
    lake.load(DAY_1, items(key="id"))
    lake.lakehouse.rename(lake.landing / "lakehouse")
    staged = "lakehouse/_medallion/silver/items/staging/a/0/load_date=2025-01-01/a.parquet"

    problems = found(lake, "**/*.{parquet,json}", staged)

    assert any("table in lakehouse/silver/items/," in each for each in problems.values())
    assert all(problems.values())
