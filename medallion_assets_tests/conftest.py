import os
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from medallion_assets.cli.main import app
from medallion_assets_tests.lake import ENGINE, Lake
from medallion_assets_tests.webhook import troubles, webhook  # noqa: F401

os.environ["SPARK_CONF_DIR"] = str(Path(__file__).with_name("spark-conf"))
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"


def pytest_runtest_setup(item):
    if ENGINE != "embedded" and item.get_closest_marker("embedded_only"):
        pytest.skip("holds for the embedded engine alone")


@pytest.fixture
def lake(tmp_path, monkeypatch):
    """An empty lake that the environment points to. All tests share one engine."""
    lake = Lake(tmp_path)
    for name, value in lake.environment.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "dagster").mkdir()
    (tmp_path / "dagster" / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    return lake


@pytest.fixture
def medallion(monkeypatch):
    """Calls the command in this process, with the user's module imported afresh each time."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.chdir(os.getcwd())

    def call(*arguments, exit_code=0):
        sys.modules.pop("pipeline", None)
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert exit_code in (None, result.exit_code), result.output
        return result.output

    return call


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and workers must all give a test the same name."""
    return argname if isinstance(val, bytes) else None
