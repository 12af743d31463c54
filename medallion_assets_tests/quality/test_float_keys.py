"""0.0 and -0.0 are one value wherever rows are matched, and so are all NaNs."""

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.declarations.conditions import References
from medallion_assets.quality.references import find_parents, parent_keys, rooted_keys
from medallion_assets.quality.table_rules import judge_table
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2

COLUMNS = {"id": "double", "amount": "bigint"}
# 0.0, -0.0, and NaNs with and without a sign.
BITS = [0, 1 << 63, 0x7FF8 << 48, 0xFFF8 << 48]
TWINS = pa.array(BITS, pa.uint64()).view(pa.float64())


@pytest.fixture
def frame(lake):
    spark = lake.run_of(items()).lakehouse.spark
    return lambda **columns: spark.createDataFrame(pa.table(columns))


def stored(lake, asset="silver/items"):
    return sorted((str(key), amount) for key, amount in lake.rows(asset, "id", "amount"))


def test_a_key_in_one_file_and_across_loads(lake):
    table = items(columns=COLUMNS, key="id")
    lake.deliver("items/2025-01-01.csv", "id,amount", "0.0,1", "-0.0,2", "1.5,3")
    reports = lake.load(DAY_1, table)
    assert stored(lake) == [("-0.0", 2), ("1.5", 3)]
    assert reports.check("silver/items", "key_conflicts").failed == 1

    lake.deliver("items/2025-01-02.csv", "id,amount", "-0.0,4", "0.0,4", "2.5,5")
    reports = lake.load(DAY_2, table)
    assert stored(lake) == [("0.0", 4), ("1.5", 3), ("2.5", 5)]
    assert reports.check("silver/items", "key_conflicts").failed == 0


def test_computed_keys_and_sequences(lake):
    def twins(rows):
        nan = F.col("id") * float("inf")
        key = F.when(F.col("amount") == 3, nan).when(F.col("amount") == 4, -nan)
        return rows.withColumns({"at": F.col("id"), "id": F.coalesce(key, -F.col("id"))})

    lake.deliver("items/2025-01-01.csv", "id,amount", "0.0,1", "-0.0,2", "0,3", "0,4", "-7,5")
    lake.load(DAY_1, items(columns=COLUMNS, key="id", sequence_by="at", transform=twins))
    assert stored(lake) == [("0.0", 2), ("7.0", 5), ("nan", 4)]


def test_distinct_rows_at_any_depth(lake):
    def nested(rows):
        point = F.struct(F.col("id").cast("float").alias("x"))
        return rows.withColumns({"point": point, "path": F.array(point)})

    lake.deliver("items/2025-01-01.csv", "id,amount", "-0.0,1", "0.0,1", "0.0,2", ",2")
    lake.load(DAY_1, items(columns=COLUMNS, distinct=True, transform=nested))
    assert stored(lake) == [("-0.0", 1), ("0.0", 2), ("None", 2)]


def test_values_in_a_map_do_not_conflict(lake):
    def mapped(rows):
        return rows.withColumn("by_name", F.create_map(F.lit("x"), F.col("id")))

    lake.deliver("items/2025-01-01.csv", "id,amount", "-0.0,1", "0.0,1", "1,2", "2,2")
    reports = lake.load(DAY_1, items(columns=COLUMNS, key="amount", transform=mapped))
    assert reports.check("silver/items", "key_conflicts").failed == 1


@pytest.mark.parametrize(
    ("condition", "total", "failed"),
    [
        (ma.unique("id"), 4, 4),
        (ma.aggregate("count(*) = 2 AND max(id) >= 0", by="id"), 2, 0),
        (ma.reconciles("sum(amount)", items(), by="id"), 2, 0),
    ],
)
def test_groups(frame, condition, total, failed):
    rows, other = frame(id=TWINS, amount=[1, 2, 3, 4]), frame(id=TWINS[1:3], amount=[3, 7])
    result = judge_table(rows, ma.expect("rule", condition), lambda _: other, DAY_1, None)
    assert (result.total, result.failed) == (total, failed)


@pytest.mark.parametrize("parents", [TWINS[::2], TWINS[1::2], TWINS])
def test_each_child_finds_one_parent(frame, parents):
    link = ma.references("id", items(columns=COLUMNS, key="id"))
    assert isinstance(link, References)
    children = frame(id=pa.concat_arrays([TWINS, pa.array([1.5])]))
    joined, orphan = find_parents(children, "link", ["id"], parent_keys(link, frame(id=parents)))
    assert joined.count() == 5
    assert joined.where(orphan).toArrow()["id"].to_pylist() == [1.5]


def test_rows_find_their_parents_in_their_own_table(frame):
    rows = frame(
        id=pa.concat_arrays([TWINS[1:3], pa.array([1.0, 2.0, 3.0])]),
        boss=pa.concat_arrays([pa.nulls(2, pa.float64()), TWINS[::3], pa.array([9.0])]),
    )
    keys = rooted_keys(rows, ["id"], [ma.expect_or_drop("link", ma.references("boss", "self"))])
    assert sorted(map(str, keys.toArrow()["id"].to_pylist())) == ["0.0", "1.0", "2.0", "nan"]
    joined, orphan = find_parents(rows, "link", ["boss"], keys)
    assert joined.where(orphan).toArrow()["id"].to_pylist() == [3.0]
