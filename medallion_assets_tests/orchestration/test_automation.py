import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import dagster as dg
import pytest

import medallion_assets as ma
from medallion_assets.orchestration import automation
from medallion_assets.storage import Folder
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2
from medallion_assets_tests.orchestration.running import (
    Sensor,
    checks,
    definitions,
    execute,
    materialize,
    materialized,
)

PARENTS = items("parents", key="id")
CHILDREN = items("children", rules=[ma.expect_or_drop("known", ma.references("id", PARENTS))])
TABLES = [total_of(CHILDREN), items("unrelated")]


@pytest.fixture
def instance(lake):
    with dg.DagsterInstance.get() as instance:
        yield instance


@pytest.fixture
def no_settling(monkeypatch):
    monkeypatch.setattr(automation, "SETTLE_SECONDS", 0)


@pytest.fixture
def wait(monkeypatch):
    """Moves the sensor's clock on."""
    clock = SimpleNamespace(time=time.time)
    monkeypatch.setattr(automation, "time", clock)
    return lambda seconds: setattr(clock, "time", lambda now=clock.time: now() + seconds)


def test_whatever_waits_is_loaded_and_then_the_sensor_rests(lake, instance, no_settling):
    raw = ma.bronze("items", files="items/*.csv")
    first, second = (ma.silver(n, source=raw, columns={"amount": "bigint"}) for n in "ab")
    for day, amount in [("2025-01-01", 1000), ("2025-01-02", 1), ("2999-01-01", 7)]:
        lake.deliver(f"items/{day}.csv", "amount", amount)
    tick = Sensor(instance, first)
    assert [tick(), tick(), tick.said] == [True, None, "Nothing is waiting."]

    tick.defs = definitions(first, total_of(second))  # a new table on an old bronze one
    assert [tick(), tick()] == [True, None]
    assert lake.rows("gold/total", "amount") == [1001]


def test_a_changed_sql_file_is_work(lake, instance, no_settling):
    formula = lake.root / "formula.sql"

    @ma.gold(inputs=[items()])
    def total(rows):
        return rows.selectExpr(formula.read_text())

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    tick = Sensor(instance, total)
    for factor in (1, 2):
        formula.write_text(f"sum(amount) * {factor} AS amount")
        assert [tick(), tick()] == [True, None]
        assert lake.rows("gold/total", "amount") == [5 * factor]


def test_a_lost_run_is_tried_again_after_growing_pauses(lake, instance, no_settling, wait):
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    tick = Sensor(instance, items())
    for pause in (20, 40, 80):
        assert tick(lost=True) == "lost"
        wait(pause - 10)
        assert tick() is None
        wait(10)
    assert tick() is True


def test_a_broken_rule_is_not_tried_again_until_it_may_hold(lake, instance, no_settling, wait):
    def small(limit):
        return total_of(items(rules=[ma.expect_or_fail("small", f"amount < {limit}")]))

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,500")
    lake.deliver("items/2020-01-01.csv", "id,amount", "1,5")  # before the start
    tick = Sensor(instance, small(100))
    assert tick() is False
    wait(10_000)
    assert tick() is None
    assert "silver/items must be mended" in tick.said

    (lake.landing / "items/2020-01-01.csv").unlink()
    tick.defs = definitions(small(1000))
    assert [tick(), tick()] == [True, None]
    assert lake.rows("gold/total", "amount") == [500]


def test_a_file_that_may_still_grow_is_left_by_sensor_and_run(lake, instance):
    settled_before = time.time() - 1
    lake.deliver("parents/2025-01-01.csv", "id,amount", "1,5")
    assert Sensor(instance, *TABLES)() is None
    materialize(definitions(*TABLES), DAY_1, tags={"medallion/settled_before": str(settled_before)})
    assert lake.rows("bronze/parents", "_row_id") == []


def test_a_touched_file_is_hashed_once_and_starts_no_run(lake, instance, no_settling, monkeypatch):
    file, tick = lake.deliver("items/2025-01-01.csv", "id,amount", "1,5"), Sensor(instance, items())
    assert tick() is True
    hashed, digest = [], Folder.digest
    monkeypatch.setattr(Folder, "digest", lambda *given: hashed.append(given) or digest(*given))
    assert (tick(), hashed) == (None, [])
    file.touch()
    assert [tick(), tick(), len(hashed)] == [None, None, 1]


def test_the_schedule_loads_today_in_its_zone_even_from_a_late_tick(lake, instance, no_settling):
    defs = definitions(items(), timezone="Pacific/Kiritimati")
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    schedule, now = defs.resolve_schedule_def("daily_load"), datetime.now(UTC)
    context = dg.build_schedule_context(
        scheduled_execution_time=now - timedelta(days=1), repository_def=defs.get_repository_def()
    )
    [request] = schedule.evaluate_tick(context).run_requests
    days = [d for asset, d in materialized(execute(defs, request, instance)) if "silver" in asset]
    assert days == ["2025-01-01", str((now + timedelta(hours=14)).date())]
    assert schedule.execution_timezone == "Pacific/Kiritimati"


def test_gold_has_a_freshness_policy_and_references_are_edges(lake):
    graph = definitions(*TABLES).resolve_asset_graph()
    assert (
        graph.get(dg.AssetKey(["gold", "total"])).freshness_policy_or_from_metadata.fail_window.days
        == 2
    )
    assert (
        dg.AssetKey(["silver", "parents"])
        in graph.get(dg.AssetKey(["silver", "children"])).parent_keys
    )


def test_a_release_is_recorded_on_the_orphans_own_partition(lake):
    defs = definitions(*TABLES)
    lake.deliver("children/2025-01-01.csv", "id,amount", "1,5")
    assert not checks(materialize(defs, DAY_1))["silver/children", "known", str(DAY_1)].passed
    lake.deliver("parents/2025-01-02.csv", "id,amount", "1,5")
    with dg.DagsterInstance.get() as instance:
        result = materialize(defs, DAY_2, instance=instance)
    assert checks(result)["silver/children", "known", str(DAY_1)].passed
    assert materialized(result)["silver/children", str(DAY_1)]["kept"].value == 1
