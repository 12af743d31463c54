import pytest


@pytest.fixture
def starter(lake, medallion, monkeypatch):
    """A project from `medallion init`, as the current folder, with its samples landed."""
    project = lake.root / "project"
    medallion("init", project)
    (project / "data/landing").rename(lake.landing)
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def loaded(starter, medallion):
    medallion("run")
    return starter
