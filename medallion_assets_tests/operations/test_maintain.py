import shutil

import dagster as dg
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from medallion_assets.lakehouse.retention import Retention
from medallion_assets.operations.maintain import maintain, require_no_errors
from medallion_assets.operations.waiting import find_waiting
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2
from medallion_assets_tests.orchestration.running import definitions, failures

GOLD = total_of(items(key="id", rules=[POSITIVE]), per_load=True)


def load_three_times(lake):
    for number in (1, 2, 3):
        lake.deliver(f"items/2025-01-01/{number}.csv", "id,amount", f"1,{number}", f"{number},-1")
        lake.load(DAY_1, GOLD)


def test_by_default_recent_versions_stay_readable(lake):
    load_three_times(lake)
    assert definitions(GOLD).resolve_job_def("maintain_tables").execute_in_process().success
    first_load = DeltaTable(lake.lakehouse / "silver/items", version=1)
    assert first_load.scan().read_all()["amount"].to_pylist() == [1]
    assert len(lake.delta("quality/results").file_uris()) == 1
    schedule = definitions(GOLD).resolve_schedule_def("weekly_maintenance")
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING


def test_files_shrink_while_rows_and_state_stay(lake):
    load_three_times(lake)
    run = lake.run_of(GOLD)
    done = {upkeep.table: upkeep for upkeep in maintain(run, keep_days=0)}
    assert done["bronze/items"].files_compacted == 3
    assert done["silver/items"].bytes_freed > 0
    for asset in ("bronze/items", "silver/items", "quarantine/items", "gold/total"):
        assert len(list((lake.lakehouse / asset).glob("load_date=*/*.parquet"))) == 1
        assert (lake.lakehouse / asset / "_delta_log/_last_checkpoint").exists()
    assert find_waiting(run.project.tables, run).dates == {}

    lake.deliver("items/2025-01-01/3.csv", "id,amount")
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,7")
    lake.load(DAY_1, GOLD)
    lake.load(DAY_2, GOLD)
    assert lake.rows("gold/total", "load_date", "amount") == [(DAY_1, 2), (DAY_2, 7)]
    assert lake.table("bronze/items").num_rows == 7


def test_a_table_that_cannot_be_opened_stops_no_other(lake, medallion, monkeypatch):
    load_three_times(lake)
    monkeypatch.chdir(lake.root)
    (lake.root / "pipeline.py").write_text(
        f"from {__name__} import GOLD, definitions\ndefs = definitions(GOLD)"
    )
    foreign = lake.lakehouse / "silver/items"
    shutil.rmtree(foreign)
    for number in (1, 2):
        write_deltalake(foreign, pa.table({"id": [number]}), mode="overwrite")

    output = medallion("maintain", "--keep-days", 0, "-m", "pipeline", exit_code=1)

    assert "silver/items was not maintained: " in output
    assert "something else wrote" in output
    assert len(list(foreign.glob("*.parquet"))) == 2
    for asset in ("quarantine/items", "gold/total"):
        assert len(list((lake.lakehouse / asset).glob("load_date=*/*.parquet"))) == 1
    job = definitions(GOLD).resolve_job_def("maintain_tables")
    [failure] = failures(job.execute_in_process(raise_on_error=False))
    assert "silver/items was not maintained: " in failure


def test_loads_go_on_and_keep_a_remembered_number(lake):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.load(DAY_1, items())
    protocol = lake.delta("silver/items").protocol()
    require_no_errors(maintain(lake.run_of(items()), keep_days=60))

    reshaped = items(columns={"id": "bigint", "amount": "double"})
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,6.5")
    lake.load(DAY_2, reshaped)

    assert lake.rows("silver/items", "amount") == [5, 6.5]
    assert lake.delta("silver/items").protocol() == protocol
    for asset in ("bronze/items", "silver/items", "quality/results"):
        assert Retention.of(lake.delta(asset)) == Retention(files=60, log=60)
