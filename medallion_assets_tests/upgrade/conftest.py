import shutil
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def released(lake, monkeypatch):
    """The project that format 1 wrote, as the current folder. `format_1/write.sh` has its story."""
    shutil.unpack_archive(FORMAT_1 / "project.tar.gz", lake.root)
    shutil.copy(FORMAT_1 / "pipeline.py", lake.root)
    (lake.root / "pyproject.toml").write_text('[tool.dagster]\nmodule_name = "pipeline"\n')
    monkeypatch.chdir(lake.root)
    return lake.root
