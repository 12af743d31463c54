"""Compaction, checkpoints and vacuum of one table. None of them changes a row."""

import time
from dataclasses import dataclass

from deltalake import DeltaTable

from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.lakehouse.float_bounds import without_float_bounds
from medallion_assets.lakehouse.retention import Retention
from medallion_assets.lakehouse.store import Store, private_folder
from medallion_assets.lakehouse.stored_table import StoredTable, is_older_format, set_properties
from medallion_assets.lakehouse.vacuum import HOURS_OF_A_LONG_LOAD, delete_old_files, delete_old_log

_TARGET_FILE_BYTES = 128 << 20


@dataclass(frozen=True)
class Maintained:
    """What was done to one table, or the `error` that stopped it."""

    table: str
    files_compacted: int = 0
    files_deleted: int = 0
    bytes_freed: int = 0
    error: str | None = None


def maintain_table(stored: StoredTable, keep_days: int | None) -> Maintained:
    """With no `keep_days`, the table's own number counts. The caller holds the table's lock."""
    delta, root = stored.delta, stored.store.root
    assert delta is not None
    retention = _settle_retention(delta, keep_days)
    sizes = {entry.path: entry.size for entry in root.entries(stored.asset)}
    compacted = delta.optimize.compact(
        _settled_partitions(stored),
        target_size=_TARGET_FILE_BYTES,
        writer_properties=without_float_bounds(stored.schema),
    )
    deleted = delete_old_files(stored, retention.files)
    delta.create_checkpoint()
    delete_old_log(stored, retention.log)
    _clear_abandoned_staging(stored.store, stored.asset)
    freed = sum(sizes.get(f"{stored.asset}/{path}", 0) for path in deleted)
    return Maintained(stored.asset, compacted["numFilesRemoved"], len(deleted), freed)


def _settle_retention(delta: DeltaTable, keep_days: int | None) -> Retention:
    """Stores a new number in the table, so that the weekly run does not undo it."""
    stored = Retention.of(delta)
    wanted = stored.keeping(stored.files if keep_days is None else keep_days)
    lasting = wanted.to_remember()
    changed = lasting.properties if keep_days and lasting != stored else {}
    # Compaction would clean the log of a table that lacks today's properties.
    if changed or is_older_format(delta):
        set_properties(delta, changed)
    return wanted


def _settled_partitions(stored: StoredTable) -> list[tuple[str, str, list[str]]] | None:
    """A stream that restarts takes back the files that it added last, so those stay as they are."""
    if "stream" not in stored.state or not stored.document.last_added:
        return None
    last = {file.load_date for file in stored.files if file.path in stored.document.last_added}
    return [(LOAD_DATE, "not in", sorted(map(str, last)))] if last else None


def _clear_abandoned_staging(lakehouse: Store, asset: str) -> None:
    for entry in list(lakehouse.root.entries(f"{private_folder(asset)}/staging")):
        if entry.changed_at < time.time() - 7 * HOURS_OF_A_LONG_LOAD * 3600:
            lakehouse.root.delete(entry.path)
