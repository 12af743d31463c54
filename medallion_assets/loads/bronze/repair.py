"""Makes a damaged bronze table whole, from what it still holds and from the landing folder."""

from collections import Counter
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Bronze
from medallion_assets.engine.expressions import delivered_in, records
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable, document_folder, read_document
from medallion_assets.loads.bronze.reading import deliver
from medallion_assets.loads.run import Run
from medallion_assets.sources.ledger import Ledger
from medallion_assets.storage import Entry


class _Held(NamedTuple):
    """What is known of a delivery."""

    path: str
    load_date: date
    file_id: str
    rows: int


def repair(table: Bronze, stored: StoredTable, stage: Stage, run: Run) -> StoredTable:
    """Keeps each delivery whose rows and ledger entry agree, and reads the others again."""
    ledger, trusted = _newest_ledger(stored), _before_other_writers(stored)
    held = _held_in(trusted) if trusted else {}
    listed = {
        each.id: _Held(each.path, each.load_date, names.file_id(each.digest), each.rows)
        for each in ledger.deliveries
        if each.rows
    }
    sound = {each for each, found in held.items() if listed.get(each) == found}
    doubtful = {each: found for each, found in (listed | held).items() if each not in sound}
    newest = {found.path: found for _, found in sorted(doubtful.items())}
    again = {entry: each for each in newest.values() if (entry := _still_landed(each, run))}
    if lost := sorted({each.path for each in Counter(doubtful.values()) - Counter(again.values())}):
        _require_consent(table, stored, lost, run)

    ledger = ledger.without(doubtful).changed(last_id=max([ledger.last_id, *held]))
    if trusted and sound:
        kept = stage.write(trusted.read().where(delivered_in(sound)))
    else:
        kept = stage.nothing(stored.schema)
    stored = publish.replace(stored, kept, (), ledger)
    due = {entry: each.load_date for entry, each in again.items()}
    return publish.append(stored, *deliver(table, due, ledger, stored, stage, run))


def _newest_ledger(stored: StoredTable) -> Ledger:
    """The few state files before the current one are kept, and may still be readable."""
    folder = document_folder(stored.asset)
    paths = (entry.path for entry in stored.store.root.entries(folder))
    for path in sorted(paths, reverse=True):
        if path <= f"{folder}/{stored.stamp}.json" and (
            document := read_document(stored.store, path)
        ):
            return Ledger.of(document)
    return Ledger()


def _before_other_writers(stored: StoredTable) -> StoredTable | None:
    """None if the rows that we last wrote can no longer be read."""
    ours = StoredTable(stored.store, stored.asset, stored.own_version, rebuilding=True)
    return None if ours.lacks_files else ours


def _held_in(bronze: StoredTable) -> dict[int, _Held]:
    file_id = F.substring_index(names.ROW_ID, "-", 1).alias("file_id")
    rows = bronze.read().groupBy(names.DELIVERY, names.SOURCE_FILE, names.LOAD_DATE, file_id)
    return {row.pop(names.DELIVERY): _Held(*row.values()) for row in records(rows.count())}


def _still_landed(delivery: _Held, run: Run) -> Entry | None:
    with suppress(FileNotFoundError):
        if names.file_id(run.landing.digest(delivery.path)) == delivery.file_id:
            return run.landing.entry(delivery.path)
    return None


def _require_consent(table: Bronze, stored: StoredTable, lost: list[str], run: Run) -> None:
    if not run.accepts_loss(table.asset):
        raise LoadError(
            f"{stored.damage}. Mending it would lose {names.first_few(lost)}: "
            "deliveries that have left the landing folder, or been replaced there. Put them back, "
            f"restore the table's folder from a copy, or add --accept-loss {table.asset}."
        )
