"""Downloads that came whole, but hold no data that their table can use."""

import json
from contextlib import suppress
from pathlib import Path

from medallion_assets.declarations.versions import reading_version
from medallion_assets.errors import LoadError, UnreadableFileError
from medallion_assets.loads.bronze.files_check import check_files
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import touches_sensitive
from medallion_assets.loads.silver.losses import newly_unusable
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.operations.downloads import own_files
from medallion_assets.operations.forget import Withdrawal, withdraw
from medallion_assets.sources.binding import bind
from medallion_assets.sources.deliveries import Feed, unreadable
from medallion_assets.sources.downloads.declaration import Download
from medallion_assets.sources.headers import name_columns
from medallion_assets.sources.ledger import Delivery, Ledger
from medallion_assets.sources.readers import formats
from medallion_assets.sources.readers.rows import Source

_LONGEST_ERROR_BYTES = 1 << 16


def refuse_error_report(download: Download, file: Path, run: Run) -> None:
    """Bronze would take `{"error": ...}` for a row, and with an empty list beside it for none."""
    answer = None
    if file.stat().st_size <= _LONGEST_ERROR_BYTES:
        with suppress(ValueError, RecursionError):
            answer = json.loads(file.read_bytes())
    if not isinstance(answer, dict):
        return
    readers = run.project.readers_of(download.table)
    declared = {h.lower() for reader in readers for c in reader.columns for h in c.headings}
    errors = {key for key in answer if key.lower() in {"error", "errors"} - declared}
    rest = (value for key, value in answer.items() if key not in errors)
    if any(map(answer.get, errors)) and not any(v and isinstance(v, list | dict) for v in rest):
        raise LoadError(
            'Nothing landed: the server answered 200, but with {"error": ...} in place of data. '
            "Check the URL and its credentials, or run the job again later."
        )


def looks_usable(download: Download, file: Path, run: Run) -> bool:
    """Whether it opens, and has the columns that each of the table's readers requires."""
    table, today = download.table, run.project.today()
    source = Source(file.name, file.stat().st_size, lambda: file.open("rb"))
    try:
        layout = formats.describe(source, table.options)
    except UnreadableFileError:
        return False
    header = name_columns(layout.header, Ledger.of(run.lakehouse.open(table.asset)).headers)
    return bool(layout.details.get("empty_list")) or not any(
        bind(header, reader.columns, [c for c in reader.columns if c.is_required(today)]).problem
        for reader in run.project.readers_of(table)
    )


def unusable_downloads(download: Download, run: Run) -> dict[Delivery, str]:
    """Those that bronze has read and that still lie in the landing folder, each with its fault."""
    table, ledger = download.table, Ledger.of(run.lakehouse.open(download.table.asset))
    discreet = touches_sensitive(table, run)
    feeds = [Feed(reader, ledger, discreet=discreet) for reader in run.project.readers_of(table)]
    found = {}
    for held in filter(None, map(ledger.latest.get, own_files(download, run))):
        faults = (
            [unreadable(held, discreet)] if held.error else [_fault(held, feed) for feed in feeds]
        )
        if held.options == reading_version(table.options) and any(faults):
            found[held] = next(filter(None, faults))
    return found


def set_aside(download: Download, delivery: Delivery, run: Run) -> str:
    """Moves its file to where no load looks, and returns that path.

    Bronze forgets it too, unless some table has rows of it.
    """
    table = download.table
    silvers = (StoredSilver(reader, run) for reader in run.project.readers_of(table))
    if all(_fault(delivery, s.feed) and not newly_unusable(s, [delivery.id]) for s in silvers):
        withdraw(Withdrawal(delivery.path, {table: [delivery]}, {}), run)
    aside = f"{download.into}/.unusable{delivery.path.removeprefix(download.into)}"
    with suppress(FileNotFoundError):  # another run moved it
        run.landing.move(delivery.path, aside)
    check_files(table, [delivery.load_date], run)  # or its failure would stand in the results
    return aside


def _fault(delivery: Delivery, feed: Feed) -> str | None:
    blank = f"{delivery.path} holds no table." if feed.is_blank(delivery) else None
    return feed.problem(delivery) or blank
