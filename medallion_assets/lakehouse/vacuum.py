"""Deletes the data files and log entries that no recent version of a table needs.

A version is recent if it was the current one at any time in the last days, however old it is.
"""

import json
import re
import time
from collections.abc import Iterator
from urllib.parse import unquote

from deltalake import DeltaTable

from medallion_assets.lakehouse.stored_table import StoredTable

HOURS_OF_A_LONG_LOAD = 24


def delete_old_files(stored: StoredTable, days: int) -> set[str]:
    """Returns their paths below the table's folder.

    Delta's vacuum only proposes them: once a checkpoint has dropped a replaced file's tombstone, it
    judges the file by its own age. Its `keep_versions` would replay the log for each version.
    """
    delta, hours = stored.delta, days * 24
    assert delta is not None
    replaced = delta.vacuum(hours, dry_run=True, enforce_retention_duration=False)
    # Files that no commit names were left by a crash, or belong to a load on another machine.
    unnamed = delta.vacuum(
        max(hours, HOURS_OF_A_LONG_LOAD), dry_run=True, enforce_retention_duration=False, full=True
    )
    if old := {*replaced, *unnamed}:
        old -= set(_removed_after(stored, _current_days_ago(delta, days)))
    for path in old:
        stored.store.root.delete(f"{stored.asset}/{path}")
    return old


def delete_old_log(stored: StoredTable, days: int) -> None:
    """A version is read from the last checkpoint at or before it, so the log is cut at one."""
    assert stored.delta is not None
    oldest, log = _current_days_ago(stored.delta, days), _log_files(stored)
    checkpoints = (version for version, path in log if path.endswith(".checkpoint.parquet"))
    first_kept = max((version for version in checkpoints if version <= oldest), default=0)
    for version, path in log:
        if version < first_kept:
            stored.store.root.delete(path)


def _current_days_ago(delta: DeltaTable, days: int) -> int:
    """The version that was current then; the earliest, where the writers' clocks disagree."""
    then = (time.time() - days * 86_400) * 1000
    later = (each["version"] for each in delta.history() if each.get("timestamp", then) >= then)
    return int(min(later, default=delta.version() + 1)) - 1


def _removed_after(stored: StoredTable, oldest: int) -> Iterator[str]:
    """With the table's present files, these are the files of `oldest` and all later versions."""
    for version, path in _log_files(stored):
        if version > oldest and path.endswith(f"/{version:020}.json"):
            lines = stored.store.root.read(path).splitlines()
            for action in map(json.loads, filter(None, lines)):
                if removal := action.get("remove"):
                    yield unquote(removal["path"])


def _log_files(stored: StoredTable) -> list[tuple[int, str]]:
    """Commits, checkpoints and checksums, each with its version, oldest first."""
    paths = (entry.path for entry in stored.store.root.entries(f"{stored.asset}/_delta_log"))
    numbered = (re.fullmatch(r".*/_delta_log/(\d{20})\.[^/]+", path) for path in paths)
    return sorted((int(found[1]), found[0]) for found in numbered if found)
