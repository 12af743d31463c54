"""One file as bronze reads it, in a lakehouse that is thrown away."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from medallion_assets.declarations.bronze import bronze
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.engine.session import EMBEDDED
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.bronze.load import load_bronze
from medallion_assets.loads.plan import Request
from medallion_assets.loads.run import Run
from medallion_assets.settings import Settings
from medallion_assets.sources.ledger import Ledger

_ANY_DAY = date(2000, 1, 1)


@contextmanager
def in_bronze(file: Path, options: ReadOptions) -> Iterator[StoredTable]:
    """Its ledger has one delivery, with rows."""
    with tempfile.TemporaryDirectory(prefix="medallion-") as folder:
        landing = Path(folder, "landing")
        landing.mkdir()
        # Under its own name the file might be dated, or hidden. Readers need only its suffix.
        suffix = re.search(r"(\.[a-z]+)?(\.gz)?$", file.name.lower())
        link = landing / f"file{suffix[0] if suffix else ''}"
        try:
            link.symlink_to(file.resolve())
        except OSError:  # Windows keeps links for administrators
            shutil.copyfile(file, link)

        settings = replace(Settings.from_environment(), landing=str(landing))
        # A cluster cannot see this machine's folders.
        engine = EMBEDDED if settings.engine.startswith("sc://") else settings.engine
        settings = replace(settings, lakehouse=str(Path(folder, "lakehouse")), engine=engine)
        table = replace(bronze("file", files="*"), options=options)
        run = Run(Project.of([table], start=_ANY_DAY), settings)
        with run.lakehouse.explained():
            load_bronze(table, Request([_ANY_DAY]), Stage(run.lakehouse, "read"), run)
            stored = run.lakehouse.open(table.asset)
            _require_rows(file, Ledger.of(stored))
            yield stored


def _require_rows(file: Path, ledger: Ledger) -> None:
    if not ledger.deliveries:
        raise LoadError(f"{file.name} is named as an unfinished file is. Rename it.")
    if error := ledger.deliveries[0].error:
        raise LoadError(f"{file.name} cannot be read: {error}")
    if not ledger.deliveries[0].rows or not ledger.columns:
        raise LoadError(f"{file.name} has no rows to learn from. Give a file that has some.")
