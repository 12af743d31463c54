import subprocess
import sys
from dataclasses import replace

import dagster as dg
import pytest

import medallion_assets as ma
from medallion_assets.orchestration.launcher import Launcher
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1
from medallion_assets_tests.orchestration.running import definitions, materialize, materialized

ITEMS = items(rules=[ma.expect_or_fail("positive", "amount > 0")])
BOARD = ma.dashboard("stock", ITEMS, date="load_date", cards={"Items": "id"})
DEFS = definitions(ITEMS, dashboards=[BOARD])


def test_selecting_everything_loads_and_then_reports(lake):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    result = materialize(DEFS, DAY_1, "*")
    assert result.success
    for name in ["quality", "stock"]:
        file = lake.lakehouse / f"report/{name}.html"
        assert materialized(result)[f"report/{name}", None]["url"].value == file.as_uri()
    assert "No data yet" not in file.read_text(encoding="utf-8")


def test_loads_leave_reports_out(lake):
    @dg.asset(deps=[dg.AssetKey(["report", "stock"])])
    def mailed(): ...

    defs = dg.Definitions.merge(DEFS, dg.Definitions(assets=[mailed]))
    launcher = Launcher(defs, dg.DagsterInstance.ephemeral())
    tables = defs.resolve_job_def("load_all").asset_layer.executable_asset_keys
    assert {key.path[0] for key in tables} == {"bronze", "silver", "quarantine"}
    assert launcher.graph.downstream([ITEMS.source]) == launcher.graph.select("*") == tables
    with pytest.raises(ma.MedallionError, match="medallion report"):
        launcher.graph.select("report/stock")


def test_definitions_import_no_template():
    code = "import sys, medallion_assets.definitions; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).split()
    assert {"medallion_assets.report", "jinja2"}.isdisjoint(modules)


def test_a_refused_dashboard_loses_its_page_and_stops_no_other(lake):
    instance = dg.DagsterInstance.ephemeral()
    assert Launcher(DEFS, instance).build_reports()[1] == []
    wrong = definitions(ITEMS, dashboards=[replace(BOARD, date="amount")])
    paths, [error] = Launcher(wrong, instance).build_reports()
    assert list(paths) == ["quality"]
    assert "date= needs a date" in error
    assert not (lake.lakehouse / "report/stock.html").exists()


def test_the_sensor_builds_once_after_loads_have_ended(lake):
    with dg.DagsterInstance.get() as instance:
        cursor = None

        def builds():
            nonlocal cursor
            context = dg.build_sensor_context(instance=instance, cursor=cursor, definitions=DEFS)
            tick = DEFS.resolve_sensor_def("refresh_reports").evaluate_tick(context)
            cursor = tick.cursor
            return len(tick.run_requests)

        assert builds() == 0
        lake.deliver("items/2025-01-01.csv", "id,amount", "1,-5")
        assert not materialize(DEFS, DAY_1, "*silver/items", instance=instance).success
        job = DEFS.resolve_job_def("load_waiting")
        running = instance.create_run_for_job(job, tags=job.run_tags)
        assert builds() == 0
        instance.report_run_failed(running)
        assert builds() == 1
        Launcher(DEFS, instance).build_reports()
        assert builds() == 0


@pytest.mark.parametrize(
    ("dashboards", "message"),
    [
        ([BOARD, BOARD], "another report has this name"),
        ([replace(BOARD, name="Quality")], "another report has this name"),
        ([replace(BOARD, table=items())], "add silver/items to"),
        ([ITEMS], "what ma.dashboard returns"),
    ],
)
def test_slips(dashboards, message):
    with pytest.raises(ma.DeclarationError, match=message):
        definitions(ITEMS, dashboards=dashboards)
