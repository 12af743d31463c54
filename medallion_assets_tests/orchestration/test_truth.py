"""Dagster shows of each partition what `medallion status` says."""

import json
import runpy
import shutil
from pathlib import Path

import dagster as dg
import pytest

from medallion_assets.orchestration.runtime import QUIET
from medallion_assets_tests.orchestration.dagster_view import agreed_status, shown_in_dagster
from medallion_assets_tests.orchestration.running import materialize, materialized

FIRST, SECOND, THIRD = "2025-01-01", "2025-01-02", "2025-01-03"
HEADER = "id,shop,amount"
PIPELINE = """
import medallion_assets as ma
from medallion_assets_tests.examples import items, total_of

shops = items("shops", columns={"id": "bigint"}, key="id")
sales = items(
    "sales",
    columns={"id": "bigint", "shop": "bigint", "amount": "bigint"},
    rules=[
        ma.expect_or_drop("known", ma.references("shop", shops)),
        ma.expect_or_drop("positive", "amount > 0"),
        ma.expect_or_fail("small", "amount < 100"),
        ma.expect("unique", ma.unique("id")),
    ],
)
total = total_of(sales, rules=[ma.expect("enough", "amount > 20")])
defs = ma.build_definitions([total], start="2025-01-01")
"""


@pytest.fixture
def failing(lake, medallion, monkeypatch):
    """Gives the dates on which each check fails, once Dagster has been found to agree."""
    monkeypatch.chdir(lake.root)
    Path("pipeline.py").write_text(PIPELINE)
    Path("pyproject.toml").write_text('[tool.dagster]\nmodule_name = "pipeline"\n')
    lake.deliver(f"shops/{FIRST}.csv", "id", "1")
    return lambda: {
        check["rule"]: check["load_dates"]
        for table in agreed_status(medallion).values()
        for check in table["failing_checks"]
    }


def backfill(*days):
    defs = runpy.run_path("pipeline.py")["defs"]
    with dg.DagsterInstance.get() as instance:
        options = {"instance": instance, "tags": {"dagster/backfill": "abc"}}
        return [materialize(defs, day, "*gold/total", **options).success for day in days]


def backfill_at_once(*days):
    """One run over a range, as the UI launches for these assets."""
    job = runpy.run_path("pipeline.py")["defs"].resolve_job_def("load_all")
    assert job.backfill_policy == dg.BackfillPolicy.single_run()
    ends = {"start": days[0], "end": days[-1]}
    tags = {f"dagster/asset_partition_range_{end}": day for end, day in ends.items()}
    with dg.DagsterInstance.get() as instance:
        return job.execute_in_process(QUIET, instance=instance, tags=tags, raise_on_error=False)


def test_after_a_backfill_of_several_dates_in_one_run(lake, failing):
    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,5", "2,1,-4")
    lake.deliver(f"sales/{THIRD}.csv", HEADER, "3,1,30", "4,1,1")
    result = backfill_at_once(FIRST, THIRD)
    assert result.success
    kept = [
        materialized(result)["silver/sales", day]["kept"].value for day in (FIRST, SECOND, THIRD)
    ]
    assert kept == [1, 0, 2]
    assert lake.delta("silver/sales").version() == 1
    assert lake.rows("gold/total", "amount") == [36]
    assert failing() == {"positive": [FIRST]}


def test_the_good_dates_of_a_backfill_reach_the_tables_below_a_bad_one(lake, medallion, failing):
    strict = 'key="id", rules=[ma.expect_or_fail("real", "id > 0")])'
    Path("pipeline.py").write_text(PIPELINE.replace('key="id")', strict))
    lake.deliver(f"shops/{SECOND}.csv", "id", "0")
    lake.deliver(f"sales/{SECOND}.csv", HEADER, "2,1,30")
    lake.deliver(f"sales/{THIRD}.csv", HEADER, "3,1,30")
    assert not backfill_at_once(FIRST, THIRD).success
    assert lake.rows("silver/sales", "id") == [3]
    assert failing() == {"real": [SECOND]}
    assert agreed_status(medallion)["silver/sales"]["load_dates"][SECOND] == "held back"


def test_after_a_run_a_late_parent_a_fix_and_a_replay(lake, medallion, failing):
    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,5", "2,2,30", "3,1,-4")
    lake.deliver(f"sales/{SECOND}.csv", HEADER, "4,1,6")
    medallion("run")
    assert failing() == {"known": [FIRST], "positive": [FIRST], "enough": [FIRST, SECOND]}

    lake.deliver(f"shops/{THIRD}.csv", "id", "2")
    medallion("run")
    assert failing() == {"positive": [FIRST]}

    [row_id] = lake.rows("quarantine/sales", "_row_id")
    Path("fix.csv").write_text(f"_row_id,amount\n{row_id},4\n")
    medallion("fix", "sales", "fix.csv")
    assert failing() == {}

    Path("pipeline.py").write_text(PIPELINE.replace("amount < 100", "amount < 10"))
    medallion("replay", "sales", exit_code=1)
    assert failing() == {"small": [FIRST]}
    assert shown_in_dagster()["silver/sales"][0][FIRST] == "FAILED"


@pytest.mark.parametrize("launcher", ["command", "backfill", "range"])
def test_after_a_block_that_is_mended_a_day_late(lake, medallion, failing, launcher):
    def load(*days, succeeds):
        if launcher == "command":
            medallion("run", exit_code=0 if succeeds else 1)
        elif launcher == "range":
            assert backfill_at_once(*days).success == succeeds
        else:
            assert backfill(*days) == [succeeds] * len(days)

    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,500")
    lake.deliver(f"sales/{SECOND}.csv", HEADER, "2,1,30", "2,1,-1")
    load(FIRST, SECOND, succeeds=False)
    assert failing() == {"small": [FIRST], "positive": [SECOND]}
    tables = json.loads(medallion("status", "--json"))["tables"]
    assert {each["table"]: list(each["load_dates"].values()) for each in tables[-2:]} == {
        "silver/sales": ["blocked", "published"],
        "gold/total": ["held back", "held back"],
    }

    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,50")
    load(FIRST, succeeds=True)
    assert failing() == {"positive": [SECOND]}
    assert lake.rows("gold/total", "amount") == [80]


def test_after_a_held_back_run_of_a_date_with_no_files(lake, medallion, failing):
    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,500")
    medallion("run", exit_code=1)
    with dg.DagsterInstance.get() as instance:
        defs = runpy.run_path("pipeline.py")["defs"]
        assert not materialize(defs, THIRD, "gold/total", instance=instance).success
    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,5")
    medallion("run")
    assert failing() == {"enough": [FIRST]}


def test_after_loads_that_dagster_never_heard_of(lake, medallion, failing, monkeypatch):
    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,50", "2,1,-1")
    lake.deliver(f"sales/{SECOND}.csv", HEADER, "3,1,-1")
    medallion("run")
    shutil.rmtree(lake.lakehouse)
    (lake.landing / f"sales/{SECOND}.csv").unlink()
    lake.deliver(f"sales/{FIRST}.csv", HEADER, "1,1,50", "2,9,1")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("DAGSTER_HOME", str(lake.root / "other"))
        medallion("run")
    assert "Nothing is waiting" in medallion("run")
    assert failing() == {"known": [FIRST]}
