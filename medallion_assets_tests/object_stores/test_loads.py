import gzip
import io
from dataclasses import replace
from datetime import date

import dagster as dg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from medallion_assets.errors import MedallionError
from medallion_assets.orchestration import automation
from medallion_assets.pipelines.sales.tables import sales_pipeline
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2, REPOSITORY
from medallion_assets_tests.orchestration.running import Sensor, definitions, failures, materialize


def test_the_sales_pipeline_gives_what_it_gives_on_disk(s3, lake):
    summary = sales_pipeline().summary
    for sample in sorted((REPOSITORY / "data/landing/sales").glob("*/sales.csv")):
        for each in (s3, lake):
            each.deliver(f"sales/{sample.parent.name}/sales.csv", sample.read_bytes())
            each.load(date.fromisoformat(sample.parent.name), summary)

    for asset in ["bronze/sales", "silver/sales", "quarantine/sales", "gold/sales_summary"]:
        columns = [name for name in lake.table(asset).column_names if not name.endswith("_at")]
        assert lake.rows(asset, *columns)
        assert s3.rows(asset, *columns) == lake.rows(asset, *columns)
    assert len(set(s3.rows("gold/sales_summary", "load_date"))) == 3
    assert s3.table("quality/results").num_rows == lake.table("quality/results").num_rows
    assert [path for path in s3.objects("lakehouse") if "/staging/" in path] == []


@pytest.mark.embedded_only
def test_awkward_names_and_binary_formats(s3):
    names = ["a b.csv", "ação.csv", "no #1.csv", "100%.csv", "a%20b.csv", "a+b&c=[d]?.csv"]
    for number, name in enumerate(names):
        s3.deliver(f"são #1 %/2025-01-01/{name}", "id,amount", f"{number},5")
    s3.deliver("são #1 %/2025-01-01/z.csv.gz", gzip.compress(b"id,amount\n6,5\n"))
    parquet = io.BytesIO()
    pq.write_table(pa.table({"id": [7], "amount": [5]}), parquet)
    s3.deliver("são #1 %/2025-01-01/z.parquet", parquet.getvalue())
    s3.files.create_dir(f"{s3.place}/landing/são #1 %/2025-01-01/v1.0")  # as a console makes one

    table = items(files="são #1 %/**/*")
    for _ in range(2):
        assert not any(report.failures for report in s3.load(DAY_1, table).all)
    assert s3.rows("silver/items", "id") == list(range(8))
    assert s3.rows("bronze/items", "_source_file") == sorted(
        f"são #1 %/2025-01-01/{name}" for name in [*names, "z.csv.gz", "z.parquet"]
    )


@pytest.mark.embedded_only
def test_a_key_that_cannot_be_opened_costs_that_file_only(s3, monkeypatch):
    def nameless():
        raise KeyError("getpwuid(): uid not found")

    monkeypatch.setattr("getpass.getuser", nameless)  # as in a container; the lock needs a name
    # SeaweedFS would drop one slash of "//", which obstore refuses just as it does a tab.
    for number, name in enumerate(["a.csv", "b\tc.csv", "z.csv"]):
        s3.deliver(f"items/2025-01-01/{name}", "id,amount", f"{number},5")
    reports = s3.attempt(DAY_1, items())
    assert reports.errors.startswith('items/2025-01-01/b\tc.csv has "//"')
    assert s3.rows("silver/items", "id") == [0, 2]


@pytest.mark.embedded_only
def test_a_lakehouse_prefix_that_the_engine_could_not_read_is_refused(s3):
    s3.settings = replace(s3.settings, lakehouse=f"s3://{s3.place}/my tables")
    with pytest.raises(MedallionError, match='for the " " in that path'):
        s3.load(DAY_1, items())
    assert s3.objects("my tables") == []


@pytest.mark.embedded_only
def test_landing_in_a_bucket_and_tables_on_disk(s3, lake):
    s3.deliver("área #1 %20/items/2025-01-01.csv", "id,amount", "1,5")
    landing = f"s3a://{s3.place}/landing/área #1 %20/"
    lake.settings = replace(s3.settings, landing=landing, lakehouse=lake.settings.lakehouse)
    lake.load(DAY_1, items())
    assert lake.rows("silver/items", "id") == [1]


@pytest.mark.embedded_only
def test_the_sensor_sees_new_and_changed_objects(s3, monkeypatch):
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0)
    with dg.DagsterInstance.ephemeral() as instance:
        tick = Sensor(instance, items())
        assert tick() is None
        for path in ["items/2025-01-01.csv", "items/2025-01-02.csv.part", "items2/2025-01-03.csv"]:
            s3.deliver(path, "id,amount", "1,5")
        assert [tick(), tick()] == [True, None]
        assert s3.rows("silver/items", "amount") == [5]
        s3.deliver("items/2025-01-01.csv", "id,amount", "1,6")
        assert tick(lost=True) == "lost"


@pytest.mark.embedded_only
def test_a_users_asset_reads_through_the_io_manager(s3):
    @dg.asset(ins={"rows": dg.AssetIn(["silver", "items"])})
    def mine(rows: pa.Table):
        return sorted(rows["id"].to_pylist())

    table = items()
    for day in (DAY_1, DAY_2):
        s3.deliver(f"items/{day}.csv", "id,amount", f"{day.day},5")
        s3.load(day, table)
    defs = dg.Definitions.merge(definitions(table), dg.Definitions(assets=[mine]))
    result = materialize(defs, None, "mine")
    assert failures(result) == []
    assert result.output_for_node("mine") == [1, 2]
