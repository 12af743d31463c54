"""With a real daemon, and Dagster's history in a real Postgres, nothing needs a click."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import dagster as dg
import pytest
from deltalake.exceptions import DeltaError

from medallion_assets.cli.init import write_starter
from medallion_assets_tests.orchestration.dagster_view import agreed_status
from medallion_assets_tests.orchestration.postgres import postgres_url

PATIENCE = 200  # seconds; only a fault or a very busy machine uses them up
HEADER = "order_id,customer_id,amount,order_date"
SETTINGS = """
telemetry: {{enabled: false}}
storage: {{postgres: {{postgres_url: "{url}"}}}}
concurrency: {{runs: {{max_concurrent_runs: 2}}, pools: {{default_limit: 1}}}}
"""
# While the file `pause` exists, a process that calls the gold function notes its id and waits.
PAUSING = """    import os, pathlib, time
    while os.path.exists("pause"):
        pathlib.Path(f"paused-{os.getpid()}").touch()
        time.sleep(0.1)
    return orders"""


@contextmanager
def started(program, *arguments):
    with open(f"{program}.log", "a") as log:
        command = [Path(sys.executable).with_name(program), *arguments]
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, [each.read_text() for each in Path().glob("*.log")]
        time.sleep(0.3)
    return found


@pytest.fixture
def instance(lake, monkeypatch):
    write_starter(lake.root / "project", date(2024, 11, 1))
    monkeypatch.chdir(lake.root / "project")
    pipeline = Path("pipeline.py")
    pipeline.write_text(pipeline.read_text().replace("    return orders", PAUSING))
    with postgres_url() as url:
        (lake.root / "dagster/dagster.yaml").write_text(SETTINGS.format(url=url))
        with dg.DagsterInstance.get() as instance:
            yield instance


@pytest.mark.long
@pytest.mark.timeout(600)
def test_killed_and_cancelled_runs_and_a_deleted_lakehouse_end_well(lake, instance, medallion):
    def runs(*statuses):
        wanted = [dg.DagsterRunStatus[each] for each in statuses]
        return instance.get_runs(dg.RunsFilter(job_name="load_waiting", statuses=wanted))

    def has_spent(amount):
        with suppress(DeltaError):
            done = not runs("STARTED", "STARTING", "QUEUED") and lake.has("gold/customer_spend")
            return done and lake.rows("gold/customer_spend", "total_spend") == [amount]

    lake.deliver("orders/2024-11-01/a.csv", HEADER, "1,C1,10,2024-11-01", "2,C1,-1,2024-11-01")
    Path("pause").touch()
    with started("medallion", "run"), started("medallion", "run"):
        wait_until(lambda: len(list(Path().glob("paused-*"))) == 2)
    assert len(runs("STARTED")) == 2  # which fill the queue
    for each in Path().glob("paused-*"):
        each.unlink()

    with started("dagster-daemon", "run", "-m", "pipeline"):
        wait_until(lambda: list(Path().glob("paused-*")))
        assert len(runs("FAILURE")) == 2
        [cancelled] = runs("STARTED")
        assert instance.run_launcher.terminate(cancelled.run_id)
        wait_until(lambda: runs("CANCELED"))
        Path("pause").unlink()
        wait_until(lambda: has_spent(10))

        lake.deliver("orders/2024-11-02/b.csv", HEADER, "3,C1,5,2024-11-02")
        shutil.rmtree(lake.lakehouse)
        wait_until(lambda: has_spent(15))
    [failing] = agreed_status(medallion)["silver/orders"]["failing_checks"]
    assert (failing["rule"], failing["load_dates"]) == ("valid_amount", ["2024-11-01"])
