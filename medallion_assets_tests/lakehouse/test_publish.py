import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets_tests.lake import DAY_1, DAY_2


def numbers(lakehouse, first, last, day):
    return lakehouse.spark.range(first, last + 1).withColumn("load_date", F.lit(day))


def test_a_writer_that_read_an_older_version_commits_nothing(lake):
    lakehouse = Lakehouse(lake.settings)
    with lakehouse.writing("t") as stage:
        first, second, third = (stage.write(numbers(lakehouse, n, n, DAY_1)) for n in (1, 2, 3))
        publish.replace(lakehouse.open("t"), first, [DAY_1])
        one, other = lakehouse.open("t"), lakehouse.open("t")
        publish.replace(one, second, [DAY_1])
        with pytest.raises(ma.LoadError, match="another writer committed first"):
            publish.replace(other, third, [DAY_1])
    assert lake.rows("t", "id") == [2]


def test_files_carry_the_statistics_that_readers_skip_by(lake):
    lakehouse = Lakehouse(lake.settings)
    with lakehouse.writing("t") as stage:
        rows = numbers(lakehouse, 1, 1, DAY_1).union(numbers(lakehouse, 7, 7, DAY_2))
        publish.replace(lakehouse.open("t"), stage.write(rows), [DAY_1, DAY_2])
    adds = pa.table(lake.delta("t").get_add_actions(flatten=True)).sort_by("min.id")
    assert adds["min.id"].to_pylist() == adds["max.id"].to_pylist() == [1, 7]


@pytest.mark.parametrize(("version", "message"), [(None, "something else wrote"), ("3", "Upgrade")])
def test_a_foreign_or_newer_table_is_refused(lake, version, message):
    write_deltalake(lake.lakehouse / "t", pa.table({"id": [1]}))
    if version:
        properties = {"medallion.formatVersion": version}
        lake.delta("t").alter.set_table_properties(properties, raise_if_not_exists=False)
    with pytest.raises(ma.LoadError, match=message):
        Lakehouse(lake.settings).open("t")
