"""How the time follows rows, rules, columns and files."""

import time
from datetime import date
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv

import medallion_assets as ma
from benchmarks.measure import typical
from benchmarks.project import DAY, Project
from benchmarks.sales_file import write_sales_file
from medallion_assets.declarations.project import Project as Tables
from medallion_assets.loads.load import load
from medallion_assets.loads.run import Run
from medallion_assets.settings import Settings

RUNS = 3


def table(scratch):
    yield ["Case", "Time", "Against", "Time", "Ratio", "Target"]
    yield _row("50 million rows", "5 million", *_rows(scratch), "11x, in 3 GB")
    yield _row("1,000 files of 1,000 rows", "One file", *_files(scratch), "2x")
    few, many = (_silver_seconds(scratch / f"rules-{n}", 2_000_000, 10, n) for n in (8, 100))
    yield _row("100 rules on 2 million rows", "8 rules", many, few, "1.5x")
    wide = _silver_seconds(scratch / "wide", 100_000, 200, 8)
    yield _row("200 columns of 100,000 rows", "10 of 2 million", wide, few, "1x")


def _row(case, base, time, base_time, target):
    seconds = [getattr(each, "seconds", each) for each in (time, base_time)]
    shown = [
        f"{each:.1f} s" if isinstance(each, float) else str(each) for each in (time, base_time)
    ]
    return [case, shown[0], base, shown[1], f"{seconds[0] / seconds[1]:.2f}x", target]


def _rows(scratch):
    for rows, runs in [(50_000_000, 1), (5_000_000, RUNS)]:
        project = Project(scratch / "rows")
        write_sales_file(project.landing / "sales/sales.csv", rows)
        yield typical([project.emptied().materialize() for _ in range(runs)])


def _files(scratch):
    for files in (1_000, 1):
        project, rows = Project(scratch / f"files-{files}"), 1_000_000 // files
        for number in range(files):
            write_sales_file(project.landing / f"sales/{number}.csv", rows, first=number * rows)
        yield typical([project.emptied().materialize() for _ in range(RUNS)])


def _silver_seconds(root, rows, width, rules):
    """Bronze and silver in this process, with no Dagster. Half the columns are text."""
    project, chance = Project(root), np.random.default_rng(2)
    columns = {f"c{n}": "string" if n % 2 else "bigint" for n in range(width)}
    values = {name: chance.integers(0, 100_000, rows) for name in columns}
    project.landing.mkdir(parents=True)
    pyarrow.csv.write_csv(pa.table(values), project.landing / "table.csv")
    actions = [ma.expect, ma.expect_or_drop]
    # About 3% of the rows break a rule, however many rules there are.
    declared = [
        actions[n % 2](
            f"rule_{n}", f"c{2 * n % width} NOT BETWEEN {n * 900} AND {n * 900 + 3000 // rules}"
        )
        for n in range(rules)
    ]
    silver = ma.silver("t", source=ma.bronze("t", files="*.csv"), columns=columns, rules=declared)
    settings = Settings(
        landing=str(project.landing), lakehouse=str(root / "lakehouse"), engine="embedded"
    )
    ma.session(settings)
    times = []
    for _ in range(RUNS):
        project.emptied()
        run, started = Run(Tables.of([silver], start=DAY), settings), time.perf_counter()
        for each in run.project.tables:
            assert not load(each, [date.fromisoformat(DAY)], run)[0].error
        times.append(time.perf_counter() - started)
    return median(times)
