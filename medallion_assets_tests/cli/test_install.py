"""The package as a user gets it: built as a wheel, and installed outside the checkout."""

import os
import runpy
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from medallion_assets_tests.lake import REPOSITORY, Lake


def call(*command, cwd, **environment):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MEDALLION_", "DAGSTER_", "PYTHONPATH"))
    }
    done = subprocess.run(
        command, cwd=cwd, env=inherited | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The commands of a new environment, which borrows only the dependencies from this one."""
    root = tmp_path_factory.mktemp("installed")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", root, cwd=REPOSITORY)
    venv.create(root / "venv", symlinks=True)
    python = root / "venv/bin/python"
    (packages,) = root.glob("venv/lib/*/site-packages")
    # Python reads no .pth files in a folder added this way, so the editable install stays out.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    call(python, "-m", "installer", *root.glob("*.whl"), cwd=root)
    found = call(python, "-c", "import medallion_assets as ma; print(ma.__file__)", cwd=root)
    assert Path(found).is_relative_to(packages)
    return python.parent


@pytest.fixture
def project(scripts, tmp_path):
    call(scripts / "medallion", "init", "my project", cwd=tmp_path)
    return tmp_path / "my project"


def test_the_starter_loads(scripts, project):
    output = call(scripts / "medallion", "run", cwd=project)

    assert "gold/customer_spend" in output
    lake = Lake(project / "data")
    assert lake.table("silver/orders").num_rows == 4
    assert lake.table("quarantine/orders").num_rows == 2
    assert lake.table("gold/customer_spend").num_rows == 4
    defs = runpy.run_path(str(project / "pipeline.py"))["defs"]
    days = defs.resolve_assets_def(["silver", "orders"]).partitions_def.get_partition_keys()
    assert len(days) <= 3  # two, unless midnight has passed
    for column in ["load_date", "order_date"]:
        assert {str(day) for day in lake.rows("silver/orders", column)} == set(days[:2])
    assert "data/lakehouse/" in (project / ".gitignore").read_text()


def test_dg_finds_the_starter(scripts, project, lake):
    dg = [scripts / "python", Path(sys.executable).with_name("dg")]
    first_day = min(project.glob("data/landing/orders/*")).name
    arguments = ["launch", "--assets", "*gold/customer_spend", "--partition", first_day]

    call(*dg, *arguments, cwd=project, DAGSTER_HOME=lake.environment["DAGSTER_HOME"])

    assert Lake(project / "data").table("gold/customer_spend").num_rows > 0
