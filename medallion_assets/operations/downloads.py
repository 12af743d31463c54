"""A download's files in the landing folder: placing the new one, and clearing the old."""

import hashlib
import time
from contextlib import suppress
from datetime import date
from pathlib import Path

from medallion_assets.declarations.versions import reading_version
from medallion_assets.errors import LoadError
from medallion_assets.loads.run import Run
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.discovery import date_in
from medallion_assets.sources.downloads.declaration import Download
from medallion_assets.sources.ledger import Ledger


def land(download: Download, file: Path, run: Run, *, usable: bool) -> str | None:
    """The path that `file` landed at. None if it equals the last download, which then stands."""
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    earlier = own_files(download, run)
    with suppress(FileNotFoundError):
        if earlier and run.landing.digest(earlier[-1]) == digest:
            return None
    stamp = (usable and _stamp_to_replace(download, earlier, run)) or time.time_ns() // 1000
    path = download.path(run.project.today(), stamp)
    try:
        run.landing.write(path, file)
    except OSError as error:
        raise LoadError(f"{run.landing.url(path)} cannot be written: {error.strerror}.") from None
    return path


def _stamp_to_replace(download: Download, landed: list[str], run: Run) -> int | None:
    """Under "file" and "snapshot", a download replaces the last good one only by its name."""
    ledger = Ledger.of(run.lakehouse.open(download.table.asset))
    feeds = [Feed(reader, ledger) for reader in run.project.readers_of(download.table)]
    modes = {feed.table.mode for feed in feeds} - {"latest"}
    if not modes or modes - {"file", "snapshot"}:
        return None
    good = [d.path for d in ledger.deliveries if not any(feed.problem(d) for feed in feeds)]
    return next(filter(None, map(download.stamp_of, reversed(landed + good))), None)


def clear_earlier(download: Download, run: Run) -> list[str]:
    """Deletes the downloads before the last whose very content bronze has read."""
    ledger = Ledger.of(run.lakehouse.open(download.table.asset))
    options = reading_version(download.table.options)
    cleared = []
    for path in own_files(download, run)[:-1]:
        held = ledger.latest.get(path)
        if held is None or held.error or held.options != options:
            continue
        with suppress(FileNotFoundError):  # another run cleared it
            if held.digest == run.landing.digest(path):
                run.landing.delete(path)
                cleared.append(path)
    return cleared


def own_files(download: Download, run: Run) -> list[str]:
    """Oldest first."""
    paths = (entry.path for entry in run.landing.entries(download.into))
    stamps = {path: stamp for path in paths if (stamp := download.stamp_of(path)) is not None}
    pattern = download.table.date_pattern
    return sorted(stamps, key=lambda path: (stamps[path], date_in(path, pattern) or date.min))
