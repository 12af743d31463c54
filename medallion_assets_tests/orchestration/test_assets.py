from functools import partial

import dagster as dg
import pytest

import medallion_assets as ma
from medallion_assets.orchestration import actions
from medallion_assets.orchestration.launcher import Launcher
from medallion_assets.orchestration.loader import Progress
from medallion_assets.orchestration.runtime import QUIET
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, START
from medallion_assets_tests.orchestration.running import (
    checks,
    definitions,
    failures,
    materialize,
    materialized,
)

DAY = str(DAY_1)


def test_the_gold_job_records_every_table_and_check(lake):
    defs = definitions(total_of(items(key="id", rules=[POSITIVE])))
    dg.Definitions.validate_loadable(defs)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6")
    result = defs.resolve_job_def("total_job").execute_in_process(partition_key=DAY)

    tables = materialized(result)
    assert {asset: each["dagster/row_count"].value for (asset, _), each in tables.items()} == {
        "bronze/items": 2,
        "silver/items": 1,
        "quarantine/items": 1,
        "gold/total": 1,
    }
    assert tables["silver/items", DAY]["dagster/column_schema"].schema.columns[0].type == "bigint"
    assert {name for _, name, _ in checks(result)} == {
        "files", "positive", "types", "key", "key_conflicts", "row_accounting", "max_rejected",
        "max_loss", "same_headings",
    }  # fmt: skip
    positive = checks(result)["silver/items", "positive", DAY]
    assert (positive.passed, positive.severity) == (False, dg.AssetCheckSeverity.WARN)
    counts = [positive.metadata[name].value for name in ("total", "passed", "failed", "dropped")]
    assert counts == [2, 1, 1, 1]
    assert positive.metadata["sample_rows"].records[0].data["amount"] == "-6"


def test_a_broken_fail_rule_fails_the_run_and_materialises_only_the_quarantine(lake):
    defs = definitions(total_of(items(rules=[ma.expect_or_fail("positive", "amount > 0")])))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6")
    result = materialize(defs, DAY_1, "*gold/total")
    assert not result.success
    assert set(materialized(result)) == {("bronze/items", DAY), ("quarantine/items", DAY)}
    positive = checks(result)["silver/items", "positive", DAY]
    assert (positive.passed, positive.severity) == (False, dg.AssetCheckSeverity.ERROR)
    assert positive.metadata["sample_rows"].records[0].data["id"] == "2"


def test_a_slip_in_gold_stops_the_run_before_bronze_is_written(lake):
    defs = definitions(total_of(items(), rules=[ma.expect("positive", "amout > 0")]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    result = materialize(defs, DAY_1)
    [message] = failures(result)
    assert 'Did you mean "amount"?' in message
    assert not checks(result)
    assert not lake.lakehouse.exists()


def test_one_bad_file_fails_the_run_while_the_others_arrive(lake):
    lake.deliver("items/2025-01-01/good.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-01/bad.csv", "id,price", *(f"{n},6" for n in range(30)))
    defs = definitions(total_of(items()))
    result = materialize(defs, DAY_1)
    [message] = failures(result)
    assert 'bad.csv has no column for "amount"' in message
    assert not checks(result)["bronze/items", "files", DAY].passed
    assert lake.rows("gold/total", "amount") == [5]

    lake.deliver("items/2025-01-01/bad.csv", "id,amount", "2,6")
    assert materialize(defs, DAY_1).success
    assert lake.rows("gold/total", "amount") == [11]
    assert lake.rows("quarantine/items", "id") == []


@pytest.mark.parametrize("selection", ["gold/total", "silver/items"])
def test_a_table_is_not_published_empty_while_its_files_wait(lake, selection):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    result = materialize(definitions(total_of(items())), DAY_2, selection)
    assert "Launch the job load_waiting" in failures(result)[0]
    assert not lake.has(selection)


def test_executing_all_checks_needs_no_partition(lake):
    defs = definitions(items(rules=[POSITIVE]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6")
    lake.deliver("items/2025-01-02.csv", "id,amount", "3,5")
    lake.load(DAY_1, items(rules=[POSITIVE]))
    job = defs.resolve_implicit_global_asset_job_def()
    job = job.get_subset(
        asset_selection=set(), asset_check_selection=job.asset_layer.asset_graph.asset_check_keys
    )
    result = job.execute_in_process(QUIET)
    positive = checks(result)["silver/items", "positive", None]
    assert (positive.passed, positive.metadata["total"].value) == (False, 3)
    assert checks(result)["bronze/items", "files", None].passed


def test_one_partition_in_a_new_dagster_does_not_retell_the_tables_past(lake):
    defs = definitions(items())
    for day in (DAY, "2025-01-02"):
        lake.deliver(f"items/{day}.csv", "id,amount", f"{day[-1]},5")
        result = materialize(defs, day, "*silver/items", instance=dg.DagsterInstance.ephemeral())
        assert {partition for _, partition in materialized(result)} == {day}


def test_a_merge_changes_no_job_of_the_users():
    @dg.job
    def theirs():
        dg.op(name="nothing")(lambda: None)()

    ours = definitions(items())
    assert ours.resolve_implicit_global_asset_job_def().executor_def.name == "in_process"
    for executor in (None, dg.multiprocess_executor):
        merged = dg.Definitions.merge(ours, dg.Definitions(jobs=[theirs], executor=executor))
        assert merged.resolve_job_def("theirs").executor_def is (executor or theirs.executor_def)
        for name in ("load_all", "load_waiting", "build_reports"):
            assert merged.resolve_job_def(name).executor_def.name == "in_process"


def test_a_command_runs_the_users_checks_and_assets_and_heeds_them(lake):
    partitions = dg.DailyPartitionsDefinition(START, end_offset=1)
    seen, checked, refused = [], [], {"2025-01-03"}

    @dg.asset_check(asset=["silver", "items"], blocking=True)
    def not_the_third(context):
        checked.append(context.run.tags["dagster/partition"])
        return dg.AssetCheckResult(passed=checked[-1] not in refused)

    @dg.asset(deps=[["gold", "total"]], partitions_def=partitions)
    def mailed(context):
        seen.append(context.partition_key)

    theirs = dg.Definitions(assets=[mailed], asset_checks=[not_the_third])
    defs = dg.Definitions.merge(definitions(total_of(items())), theirs)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-02.csv", "id,amount", "2,6")
    launcher = Launcher(defs, dg.DagsterInstance.ephemeral())
    work = partial(actions.load, keys=launcher.graph.select("*"))
    assert not launcher.launch("run", work, Progress()).problems
    assert seen == [DAY, "2025-01-02"]

    lake.deliver("items/2025-01-03.csv", "id,amount", "3,7")
    lake.deliver("items/2025-01-04.csv", "id,amount", "4,8")
    for _ in range(2):  # the second run loads no silver, and heeds the check all the same
        assert launcher.launch("run", work, Progress()).problems
    assert (lake.rows("gold/total", "amount"), len(seen)) == ([11], 2)

    refused.clear()
    assert not launcher.launch("run", work, Progress()).problems
    assert (lake.rows("gold/total", "amount"), checked[-2:]) == ([26], ["2025-01-03", "2025-01-04"])
