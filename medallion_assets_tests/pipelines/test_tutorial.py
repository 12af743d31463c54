"""Runs the tutorial's `sh` blocks in one shell. Each prints the `text` block after it, if any."""

import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from medallion_assets_tests.lake import REPOSITORY

PAGE = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, flags=re.MULTILINE | re.DOTALL)
STEPS = [
    (commands, shown if next_language == "text" else "")
    for (language, commands), (next_language, shown) in pairwise([*BLOCKS, ("", "")])
    if language == "sh"
]
END_OF_STEP = "--- end of step ---"


def follow_the_tutorial(folder):
    """What each step prints."""
    shutil.copytree(REPOSITORY / "data/landing", folder / "data/landing")
    # Left by a reader who has followed the page in this clone.
    shutil.rmtree(folder / "data/landing/orders/2024-11-03", ignore_errors=True)
    shutil.copy(REPOSITORY / "pyproject.toml", folder)
    ours = ("MEDALLION_", "DAGSTER_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment["COLUMNS"] = "200"
    script = "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in STEPS)
    shell = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=200,
    )
    assert shell.returncode == 0, shell.stdout
    return shell.stdout.split(f"{END_OF_STEP}\n")[:-1]


def steady(output):
    """Without durations and trailing spaces, and as if run in the clone."""
    output = output.replace(f"{REPOSITORY}/", "")
    return [re.sub(r"\d+\.\d s$", "N s", line.rstrip()) for line in output.strip("\n").splitlines()]


def test_the_commands_print_what_the_page_shows(tmp_path):
    assert STEPS
    for (commands, shown), printed in zip(STEPS, follow_the_tutorial(tmp_path), strict=True):
        assert steady(printed) == steady(shown), commands


def test_the_quoted_code_is_the_pipelines():
    source = (REPOSITORY / "medallion_assets/pipelines/orders.py").read_text(encoding="utf-8")
    for language, code in BLOCKS:
        if language == "python":
            assert " ".join(code.split()) in " ".join(source.split())
