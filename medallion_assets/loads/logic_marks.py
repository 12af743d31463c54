"""Tells with no engine whether a table's logic may have changed since a run last looked.

Only the engine knows for sure, and a sensor starts none. So it asks for a run when a mark differs.
"""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.declarations.tables import Gold, Table
from medallion_assets.declarations.versions import code_version, fingerprint
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.run import Run

_LARGEST_FILE = 1 << 20


def logic_mark(table: Table, run: Run) -> str:
    """Covers the code and the files that it names. The date stands for all else, as the clock."""
    if not isinstance(table, Gold):
        return code_version(table)
    days = datetime.now(UTC).date(), run.project.today()
    return fingerprint(code_version(table), sorted(_named_files(table)), days)


def is_marked(table: Table, run: Run) -> bool:
    with suppress(FileNotFoundError):
        return run.lakehouse.root.read(_path(table)).decode() == logic_mark(table, run)
    return False


def mark_logic(table: Table, run: Run) -> None:
    if not is_marked(table, run):
        run.lakehouse.root.write(_path(table), logic_mark(table, run).encode())


def _path(table: Table) -> str:
    return f"{private_folder(table.asset)}/logic_mark"


def _named_files(table: Gold) -> Iterator[str]:
    """A digest of each file whose name the function spells, here or beside its module."""
    code = getattr(inspect.unwrap(table.function), "__code__", None)
    folders = [Path.cwd(), *([Path(code.co_filename).parent] if code else [])]
    texts = python_logic(table.function, surroundings=False).texts
    found: set[Path] = set()
    for path in (folder / text for folder in folders for text in texts):
        with suppress(OSError, ValueError):  # most texts are no paths
            inside = [path / text for text in texts] if path.is_dir() else []
            found.update(each for each in (path, *inside) if each.is_file())
    for path in {each.resolve() for each in found if each.suffix != ".py"}:
        with suppress(OSError), path.open("rb") as file:
            start = hashlib.sha256(file.read(_LARGEST_FILE)).hexdigest()
            yield f"{start} {path.stat().st_size}"
