"""Reads one file as bronze does, into a lakehouse that is thrown away."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path

from medallion_assets.declarations.bronze import bronze
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.engine.session import EMBEDDED
from medallion_assets.errors import LoadError, UnreadableFileError
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.bronze.load import load_bronze
from medallion_assets.loads.plan import Request
from medallion_assets.loads.run import Run
from medallion_assets.settings import Settings
from medallion_assets.sources.ledger import Ledger
from medallion_assets.sources.readers import delimited, formats
from medallion_assets.sources.readers.rows import Layout, Source

_ANY_DAY = date(2000, 1, 1)
_SEPARATOR = re.compile(r"[,;\t|^~¦\x01]|::|  ")
_LINES_EXAMINED = 100
_ROWS_PER_SHORT_ROW = 20  # where fewer are short, they are more likely damaged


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


def first_look(file: Path, options: ReadOptions) -> tuple[ReadOptions, str | None]:
    """The options that its first rows need, and a likely delimiter if they read as one column."""
    source = Source(file.name, file.stat().st_size, lambda: file.open("rb"))
    with suppress(UnreadableFileError):  # the load that follows says why
        layout = formats.describe(source, options)
        if layout.format == "csv" and len(layout.header) == 1:
            return options, _separator(source, layout)
        if layout.format == "csv" and layout.header:
            padding = replace(options, pad_short_rows=True)
            rows, faults = _rows_and_faults(source, layout)
            short = faults - _rows_and_faults(source, formats.describe(source, padding))[1]
            if short * _ROWS_PER_SHORT_ROW >= rows + faults and short >= min(rows, 2):
                return padding, None
    return options, None


def _rows_and_faults(source: Source, layout: Layout) -> tuple[int, int]:
    """Of the first block. A line of one field, such as a footer, is no fault here."""
    batches = list(islice(delimited.read(source, layout), 2))
    lines = [text for each in batches if each.raw_text for text in each.raw_text.to_pylist()]
    good = sum(len(each.numbers) for each in batches[:1] if not each.raw_text)
    return good, sum(layout.details["delimiter"] in line for line in lines)


def _separator(source: Source, layout: Layout) -> str | None:
    lines = [*layout.header]
    for rows in islice(delimited.read(source, layout), 1):
        lines += rows.values[0][:_LINES_EXAMINED].to_pylist()
    counts = Counter(mark for line in lines for mark in set(_SEPARATOR.findall(line)))
    # Words with spaces are common, so a space counts only if every line has as many.
    if len({line.count(" ") for line in lines}) == 1 and " " in lines[0]:
        counts[" "] = len(lines)
    return next((mark for mark, count in counts.most_common(1) if count * 4 >= len(lines)), None)
