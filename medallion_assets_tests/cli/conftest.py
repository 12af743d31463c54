import runpy
import shutil
from datetime import date

import pytest

from medallion_assets.cli.init import write_starter
from medallion_assets.loads.load import load


@pytest.fixture
def starter(lake, medallion, monkeypatch):
    """A project from `medallion init`, as the current folder, with its samples landed."""
    project = lake.root / "project"
    write_starter(project, date(2024, 11, 1))
    (project / "data/landing").rename(lake.landing)
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def loaded(lake, starter, medallion, tmp_path_factory):
    """The starter after `medallion run`, which is run once and its lakehouse copied."""
    kept = tmp_path_factory.getbasetemp() / "loaded-starter"
    if not kept.exists():
        medallion("run")
        shutil.copytree(lake.lakehouse, kept)
        return starter
    shutil.copytree(kept, lake.lakehouse)
    raw = runpy.run_path("pipeline.py")["raw_orders"]
    # So that bronze knows these copies of its files, and none waits.
    load(raw, [date(2024, 11, 1), date(2024, 11, 2)], lake.run_of(raw))
    return starter
