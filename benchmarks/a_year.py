"""365 daily loads of 20 thousand rows, and what each command then costs."""

import os
import time
from datetime import date, timedelta
from unittest.mock import patch

import dagster as dg

from benchmarks.daily_pipeline import START, defs
from benchmarks.measure import typical
from benchmarks.project import Project
from benchmarks.sales_file import write_sales_file

DAYS, RUNS = 365, 5
ROWS = 20_001  # whole orders, of three lines each


def table(scratch):
    young, old = (Project(scratch / name, "benchmarks.daily_pipeline") for name in ("young", "old"))
    for number in range(DAYS - 1):
        _deliver(old, number)
    backfill = old.medallion("run")
    first, last = [], []
    _deliver(young, 0)
    for number in range(DAYS - 1, DAYS - 1 + RUNS):
        first.append(young.emptied().materialize(START))
        last.append(old.materialize(_deliver(old, number)))
    ratio = typical(last).seconds / typical(first).seconds

    yield ["Case", "Time", "Target"]
    yield ["The first load", str(typical(first)), ""]
    yield ["The 365th load", f"{typical(last)}: {ratio:.2f}x", "1.3x"]
    per_day = backfill.seconds / (DAYS - 1)
    yield ["`medallion run` of 364 days", f"{backfill}: {per_day:.2f} s a day", ""]
    for command, target in [("run", ""), ("status", "1.5 s"), ("report", "5 s, 5 MB")]:
        taken = str(typical([old.medallion(command) for _ in range(3)]))
        if command == "report":
            taken += f"; {(old.root / 'lakehouse/report/quality.html').stat().st_size / 1e6:.1f} MB"
        yield [f"`medallion {command}`{', with nothing new' * (command == 'run')}", taken, target]
    yield ["`medallion maintain`", str(old.medallion("maintain")), ""]
    yield ["An idle sensor tick over 10,000 files", f"{_idle_tick(scratch):.1f} s", ""]


def _deliver(project, number):
    """All customers come on the first day, and 100 more on each, so references are checked anew."""
    day = date.fromisoformat(START) + timedelta(days=number)
    write_sales_file(project.landing / f"sales/{day}.csv", ROWS, first=number * ROWS)
    ids = range(200_000 + number * 100, 200_100 + number * 100) if number else range(200_000)
    (project.landing / "customers").mkdir(exist_ok=True)
    emails = "".join(f"customer{each}@example.com\n" for each in ids)
    (project.landing / f"customers/{day}.csv").write_text(f"email\n{emails}")
    return day


def _idle_tick(scratch):
    project = Project(scratch / "idle", "benchmarks.daily_pipeline")
    (project.landing / "customers").mkdir(parents=True)
    for number in range(10_000):
        (project.landing / f"customers/{START}-{number}.csv").write_text(f"email\n{number}\n")
    project.medallion("run")
    instance = dg.DagsterInstance.from_config(str(project.root / "dagster"))
    with patch.dict(os.environ, project.environment), instance:
        sensor = defs.resolve_sensor_def("new_files")
        # The first tick compares all of Dagster's record with the tables, and the next need not.
        first = sensor.evaluate_tick(dg.build_sensor_context(definitions=defs, instance=instance))
        context = dg.build_sensor_context(definitions=defs, instance=instance, cursor=first.cursor)
        started = time.perf_counter()
        assert not sensor.evaluate_tick(context).run_requests
        return time.perf_counter() - started
