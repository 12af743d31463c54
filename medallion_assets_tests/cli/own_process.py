"""A loaded starter project, in which each command and job gets a new process."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

from medallion_assets.cli.init import write_starter
from medallion_assets_tests.lake import Lake

_EVERY_KIND_OF_JOB = """
spend = ma.dashboard(
    "spend", orders, date="order_date", charts=[ma.chart("Spend", sum="amount")]
)
defs = ma.build_definitions(
    [customer_spend], start="2024-11-01", downloads=[ma.download(raw_orders)], dashboards=[spend]
)
"""


class Starter:
    def __init__(self, folder):
        self.folder = folder
        self.pipeline = folder / "pipeline.py"
        self.lake = Lake(folder / "data")

    @classmethod
    def loaded(cls, folder):
        write_starter(folder, date(2024, 11, 1))
        starter = cls(folder)
        declarations = starter.pipeline.read_text().partition("defs = ")[0]
        starter.pipeline.write_text(declarations + _EVERY_KIND_OF_JOB)
        starter.call("medallion run")
        return starter

    def copy(self, folder):
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
        return Starter(folder)

    def edit(self, old, new):
        self.pipeline.write_text(self.pipeline.read_text().replace(old, new))

    @property
    def spend(self):
        return sum(self.lake.rows("gold/customer_spend", "total_spend"))

    def call(self, line):
        """What a line of the shell prints. It must succeed."""
        program, *arguments = shlex.split(line)
        places = {"DAGSTER_HOME": str(self.folder / ".dagster"), "no_proxy": "*"}
        done = subprocess.run(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=self.folder,
            env=os.environ | self.lake.environment | places,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def execute(self, job, **config_by_op):
        ops = {op: {"config": config} for op, config in config_by_op.items()}
        (self.folder / "run.yaml").write_text(json.dumps({"ops": ops}))
        self.call(f"dagster job execute -m pipeline -j {job} -c run.yaml")
