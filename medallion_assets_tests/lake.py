"""A landing folder and a lakehouse to try things in."""

import os
from dataclasses import replace
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Bronze
from medallion_assets.loads.bronze.files_check import check_files
from medallion_assets.loads.load import load
from medallion_assets.loads.run import Run
from medallion_assets.settings import Settings

REPOSITORY = Path(__file__).parent.parent
ENGINE = os.environ.get("MEDALLION_ENGINE") or "embedded"
START = "2024-11-01"
DAY_1, DAY_2, DAY_3, DAY_4 = (date(2025, 1, day) for day in (1, 2, 3, 4))


def public_data(path):
    found = REPOSITORY.parent / "shared" / "data" / path
    if not found.exists():
        pytest.skip(f"the public test data is not at ../shared/data/{path}")
    return found


class Reports(dict):
    """The reports of one run's own date, by asset."""

    def __init__(self, reports):
        self.all = reports
        super().__init__()
        for report in reports:
            self.setdefault(report.asset, report)

    @property
    def errors(self):
        return "\n".join(report.error for report in self.all if report.error)

    def check(self, asset, name):
        results = (r for report in self.all if report.asset == asset for r in report.results)
        return next(result for result in results if result.check.name == name)


class Lake:
    def __init__(self, root, engine=ENGINE):
        self.root = Path(root)
        self.landing = self.root / "landing"
        self.lakehouse = self.root / "lakehouse"
        places = {"landing": str(self.landing), "lakehouse": str(self.lakehouse)}
        self.settings = replace(Settings.from_environment(), engine=engine, **places)
        self._schemas = {}

    @property
    def environment(self):
        return {
            "MEDALLION_LANDING": self.settings.landing,
            "MEDALLION_LAKEHOUSE": self.settings.lakehouse,
            "MEDALLION_ENGINE": self.settings.engine,
            "DAGSTER_HOME": str(self.root / "dagster"),
        }

    def deliver(self, path, *lines):
        """Lands a file: lines of text, or one `bytes`."""
        target = self.landing / path
        target.parent.mkdir(parents=True, exist_ok=True)
        binary = lines and isinstance(lines[0], bytes)
        target.write_bytes(lines[0] if binary else "".join(f"{each}\n" for each in lines).encode())
        return target

    def run_of(self, *tables, **options):
        project = Project.of(tables, start=START)
        return Run(project, self.settings, schemas=self._schemas, **options)

    def attempt(self, load_date, *tables, **options):
        """Loads the tables and their upstream as Dagster does, skipping those below a failure."""
        run = self.run_of(*tables, **options)
        reports, stopped = [], set()
        for table in run.project.tables:
            if stopped.isdisjoint(table.upstream):
                own = load(table, [load_date], run)
                reports += own
                if isinstance(table, Bronze):
                    reports += check_files(table, [load_date], run)
                if not own[0].error:
                    continue
            stopped.add(table)
        return Reports(reports)

    def load(self, load_date, *tables, **options):
        reports = self.attempt(load_date, *tables, **options)
        assert not reports.errors, reports.errors
        return reports

    def has(self, asset):
        return any((self.lakehouse / asset).glob("_delta_log/*.json"))

    def delta(self, asset):
        return DeltaTable(self.lakehouse / asset)

    def table(self, asset):
        """As any Delta reader sees it."""
        return pa.table(self.delta(asset).scan())

    def rows(self, asset, *columns):
        """Sorted tuples of `columns`; for one column, its sorted values."""
        table = self.table(asset)
        rows = zip(*(table[name].to_pylist() for name in columns), strict=True)
        ordered = sorted(rows, key=lambda row: [(value is None, value) for value in row])
        return [row[0] for row in ordered] if len(columns) == 1 else ordered
