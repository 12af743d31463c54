"""Changes of a declaration that would lose what is stored. They are refused before any write."""

from contextlib import suppress

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Bronze, Silver, Table
from medallion_assets.errors import DamagedTableError, LoadError
from medallion_assets.lakehouse.corrections_log import CORRECTIONS, read_corrections
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.bronze.due_files import has_changed, landed_files, unread_files
from medallion_assets.loads.run import Run
from medallion_assets.loads.silver.losses import (
    how_to_consent,
    newly_unusable,
    some_paths,
    unusable_history,
)
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.stored_tables import (
    holds,
    require_no_rename,
    stored_tables,
    undeclared_tables,
)
from medallion_assets.sources.discovery import find_files, matches
from medallion_assets.sources.ledger import Delivery, Ledger


def require_nothing_lost(table: Table, run: Run) -> None:
    """A bronze table answers for its readers too, since it is written first."""
    readers = run.project.readers_of(table) if isinstance(table, Bronze) else []
    require_no_rename(run.lakehouse, *(each.asset for each in (table, *table.upstream, *readers)))
    if not run.full_refresh and not run.engine_free:  # a sensor's tick stays short
        for asset in filter(None, (table.asset, table.quarantine)):
            run.lakehouse.open(asset).require_data_files()
    if isinstance(table, Bronze):
        _require_history_kept(table, run)
        _require_corrections_kept(table, run)
        for reader in readers:
            with suppress(DamagedTableError):  # which stops that table alone
                _require_same_feed(reader, run)
    elif isinstance(table, Silver):
        if not holds(run.lakehouse, table.asset):
            _require_corrections_kept(table.source, run)
        _require_same_feed(table, run)


def record_consent(table: Bronze, run: Run) -> None:
    """Corrections that were let go of stay where they are, and stop no later load."""
    for asset in _corrections_with_no_table(table, run) if run.accepted_losses else ():
        run.lakehouse.root.write(_abandoned_mark(asset), b"{}")


def _require_same_feed(table: Silver, run: Run) -> None:
    if run.accepts_loss(table.asset) or not holds(run.lakehouse, table.asset):
        return
    stored = StoredSilver(table, run)
    if stored.has_other_source:
        raise _other_source(stored)
    if stored.lacks_corrections:
        raise LoadError(
            f"{table.asset} was made with corrections that {CORRECTIONS} no longer holds, so its "
            f"fixes would be undone. Restore that table's folder. To do without them, use "
            f"`medallion run --full-refresh --accept-loss {table.asset}`."
        )
    if lost := newly_unusable(stored, stored.state.live):
        # Files that wait may take their place. The load itself then has the last word.
        source, ledger = table.source, stored.ledger
        unread = unread_files(source, landed_files(source, ledger, run), ledger, run)
        waiting = {file.entry.path for file in unread if has_changed(file, run.landing)}
        if waiting and table.mode in ("snapshot", "latest", "file"):
            return
        staying = {each.id for each in lost if each.path not in waiting}
        if refusal := unusable_history(stored, staying & stored.feed.select_all().live.keys()):
            raise LoadError(refusal)


def _other_source(stored: StoredSilver) -> LoadError:
    table, lakehouse = stored.table, stored.run.lakehouse
    others = [
        asset for asset in stored_tables(lakehouse, ("bronze",)) if asset != table.source.asset
    ]
    made_from = (a for a in others if lakehouse.open(a, rebuilding=True).id == stored.source_id)
    old = next(made_from, None)
    if old or not stored.source_id:
        cause = f"was made from {old or 'another bronze table'}, and now reads {table.source.asset}"
        way = (
            "If that is the same table under a new name, run "
            f"`medallion rename {old or 'bronze/OLD'} {table.source.asset}`"
        )
    else:
        cause = f"was made from a bronze table that is gone, and now reads {table.source.asset}"
        way = "Restore that table's folder, or `medallion rename` it back"
    return LoadError(
        f"{table.asset} {cause}, so its {stored.silver.rows.total():,} rows would go. {way}. "
        f"To start anew from {table.source.asset}, use {how_to_consent(table.asset)}.",
        command=old and f"medallion rename {old} {table.source.asset}",
    )


def _require_history_kept(table: Bronze, run: Run) -> None:
    """A new table over an undeclared one's files would lack those that have left landing."""
    if holds(run.lakehouse, table.asset) or _is_accepted(table, run):
        return
    for asset, deliveries in _undeclared_deliveries(table, run).items():
        landed = {file.entry.path for file in find_files(run.landing, table)}
        if gone := [each for each in deliveries if each.rows and each.path not in landed]:
            raise LoadError(
                f"{table.asset} is new, and takes the files of {asset}, which nothing declares "
                f"now. It would lack the {sum(each.rows for each in gone):,} rows of "
                f"{some_paths(gone)}, which left the landing folder. If it is the same table under "
                f"a new name, run `medallion rename {asset} {table.asset}`. To start anew, use "
                f"{how_to_consent(table.asset)}.",
                command=f"medallion rename {asset} {table.asset}",
            )


def _require_corrections_kept(table: Bronze, run: Run) -> None:
    for asset in _corrections_with_no_table(table, run):
        if not _is_accepted(table, run) and not run.accepts_loss(asset):
            readers = run.project.readers_of(table)
            new = next((r.asset for r in readers if not holds(run.lakehouse, r.asset)), None)
            raise LoadError(
                f"{asset} has corrections to the files of {table.asset}, but is no longer "
                "declared, so they would be lost. If it has a new name, run "
                f"`medallion rename {asset} {new or 'silver/NEW'}`. If it is not needed, run "
                f"`medallion drop {asset}`.",
                command=new and f"medallion rename {asset} {new}",
            )


def _corrections_with_no_table(table: Bronze, run: Run) -> list[str]:
    declared = {each.asset for each in run.project.tables}
    left = [each for each in read_corrections(run.lakehouse) if each.table not in declared]
    left = [each for each in left if not holds(run.lakehouse, _abandoned_mark(each.table, ""))]
    if not left:
        return []
    own = Ledger.of(run.lakehouse.open(table.asset, rebuilding=True)).deliveries
    taken = (*own, *(d for each in _undeclared_deliveries(table, run).values() for d in each))
    # A correction of format 1 may not name its file's path.
    files = {(names.file_id(each.digest), path) for each in taken for path in (each.path, None)}
    return sorted({c.table for c in left if (names.file_of(c.row_id), c.source_file) in files})


def _undeclared_deliveries(table: Bronze, run: Run) -> dict[str, list[Delivery]]:
    """Of each bronze table that nothing declares, the deliveries that `table` would take."""
    return {
        asset: [
            each
            for each in Ledger.of(run.lakehouse.open(asset, rebuilding=True)).deliveries
            if any(matches(glob, each.path) for glob in table.files)
        ]
        for asset in undeclared_tables(run, ("bronze",))
    }


def _is_accepted(table: Bronze, run: Run) -> bool:
    return any(run.accepts_loss(each.asset) for each in (table, *run.project.readers_of(table)))


def _abandoned_mark(asset: str, name: str = "/corrections.json") -> str:
    return f"{private_folder(asset)}/abandoned{name}"
