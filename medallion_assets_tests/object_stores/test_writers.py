"""Writers on two machines share the bucket, and no lock."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from medallion_assets.errors import LoadError
from medallion_assets.lakehouse import publish
from medallion_assets.operations.waiting import find_waiting
from medallion_assets_tests.lake import DAY_1, REPOSITORY
from medallion_assets_tests.object_stores import writer

pytestmark = pytest.mark.embedded_only


@pytest.fixture
def race(s3):
    def start(name):
        (s3.root / name).mkdir(parents=True)
        process = subprocess.Popen(
            [sys.executable, "-m", writer.__name__],
            cwd=REPOSITORY,
            env=os.environ | {"TMPDIR": str(s3.root / name)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        running.enter_context(process)
        running.callback(process.kill)
        return process

    def answers():
        return [json.loads(machine.stdout.readline()) for machine in machines]

    def load_at_once(*days):
        for machine, day in zip(machines, days, strict=True):
            print(s3.place, day, file=machine.stdin, flush=True)
        return answers()

    with ExitStack() as running:
        machines = [start("one"), start("other")]
        assert answers() == ["ready", "ready"]
        yield load_at_once


@pytest.mark.long
def test_racing_loads_lose_and_double_nothing(s3, race):
    run, delivered = s3.run_of(writer.TOTAL), []
    # The first race is also one to create the tables. Those with bronze loaded are for silver.
    rounds = [((1, 1), False), ((2, 3), False), ((4, 4), True), ((5, 6), True)]
    for numbers, bronze_loaded in rounds:
        days = [DAY_1.replace(day=number) for number in numbers]
        for day in set(days):
            s3.deliver(f"items/{day}.csv", "id,amount", f"{day.day},5", f"{-day.day},-1")
            delivered = sorted([*delivered, day.day])
            if bronze_loaded:
                s3.load(day, writer.ITEMS.source)
        for errors in race(*days):
            for error in errors.splitlines():
                assert "another writer" in error or "is blocked" in error
        # What `medallion run` would do: a loser's commits leave work that it can find.
        for day in find_waiting(run.project.tables, run).dates:
            s3.attempt(day, writer.TOTAL)
        assert not find_waiting(run.project.tables, run).dates

        assert s3.table("bronze/items").num_rows == 2 * len(delivered)
        assert s3.rows("silver/items", "id") == delivered
        assert s3.table("quarantine/items").num_rows == len(delivered)
        assert s3.rows("gold/total", "amount") == [5 * len(delivered)]


@pytest.mark.parametrize("change", ["first rows", "more rows", "new column", "overwrite"])
def test_a_writer_that_was_overtaken_publishes_nothing(s3, change):
    lakehouse, asset = s3.run_of(writer.TOTAL).lakehouse, "bronze/numbers"

    def row(number, more=""):
        query = f"SELECT {number} AS id, DATE '{DAY_1}' AS load_date {more}"
        return stage.write(lakehouse.spark.sql(query))

    with lakehouse.writing(asset) as stage:
        if change != "first rows":
            publish.replace(lakehouse.open(asset), row(0), [DAY_1])
        slow = lakehouse.open(asset)
        publish.replace(lakehouse.open(asset), row(1), [DAY_1])
        late = row(2, ", 1 AS extra" if change in ("new column", "overwrite") else "")
        with pytest.raises(LoadError, match="another writer committed first"):  # noqa: PT012
            if change == "overwrite":
                publish.replace(slow, late, [DAY_1])
            else:
                publish.append(slow, late, slow.document)
    assert s3.table(asset).to_pylist() == [{"id": 1, "load_date": DAY_1}]
