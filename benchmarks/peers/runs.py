"""Starts each version of the sales job as one timed process."""

import json
import os
import sys
from pathlib import Path

from benchmarks.measure import Measurement, measure
from benchmarks.peers.environments import SOURCES, program

LOAD_DATE = "2025-01-15"
_MATERIALIZE = ["-m", "dagster", "asset", "materialize", "--partition", LOAD_DATE]


def materialize_sales(landing: Path, lakehouse: Path) -> Measurement:
    selection = ["-m", "medallion_assets.definitions", "--select", "*gold/sales_summary"]
    folders = {"MEDALLION_LANDING": str(landing), "MEDALLION_LAKEHOUSE": str(lakehouse)}
    return measure([sys.executable, *_MATERIALIZE, *selection], env=folders | _instance(lakehouse))


def materialize_dbt(landing: Path, output: Path) -> Measurement:
    project, output = SOURCES / "dbt", output.resolve()
    env = _instance(output) | {
        "PATH": f"{program('dbt').parent}{os.pathsep}{os.environ['PATH']}",
        "SALES_FILE": str(landing.resolve() / "sales/*.csv"),
        "SALES_DATABASE": str(output / "sales.duckdb"),
        "DBT_TARGET_PATH": str(output / "target"),
        "DBT_LOG_PATH": str(output / "logs"),
    }
    # Untimed, and for each run: dbt throws its saved parse away when the database's path changes.
    parse = [program("dbt", "dbt"), "parse", "--vars", json.dumps({"load_date": LOAD_DATE})]
    measure(parse, env=env, cwd=project)
    selection = ["-f", project / "definitions.py", "--select", "*"]
    return measure([program("dbt"), *_MATERIALIZE, *selection], env=env, cwd=output)


def run_spark(landing: Path, output: Path) -> Measurement:
    env = {"PYSPARK_PYTHON": str(program("spark")), "SPARK_LOCAL_IP": "127.0.0.1"}
    return _run_script("spark", landing, output, env)


def run_polars(landing: Path, output: Path) -> Measurement:
    return _run_script("polars", landing, output, {})


def _run_script(peer: str, landing: Path, output: Path, env: dict[str, str]) -> Measurement:
    arguments = [_sales_file(landing), output.resolve(), LOAD_DATE]
    return measure([program(peer), SOURCES / peer / "sales.py", *arguments], env=env)


def _sales_file(landing: Path) -> Path:
    return landing.resolve() / "sales/sales.csv"


def _instance(output: Path) -> dict[str, str]:
    """The same Dagster instance for the product and for dbt."""
    home = output.resolve() / ".dagster"
    home.mkdir(parents=True, exist_ok=True)
    (home / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    return {"DAGSTER_HOME": str(home)}
