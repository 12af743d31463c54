"""Renames or drops a stored table, with its quarantine, corrections and results."""

import json
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations.names import require_identifier, suggestion
from medallion_assets.errors import MedallionError
from medallion_assets.lakehouse import corrections_log, results_log
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.logs import amend_log
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.run import Run
from medallion_assets.loads.stored_tables import (
    LAYERS,
    RENAMING,
    holds,
    require_no_rename,
    stored_tables,
    unfinished_rename,
)

_LOGS = {
    corrections_log.CORRECTIONS: corrections_log.SCHEMA,
    results_log.RESULTS: results_log.SCHEMA,
}


def rename_table(old_name: str, new_name: str, run: Run) -> tuple[str, str]:
    """Returns the two asset keys. Until it has finished, neither table loads."""
    lakehouse = run.lakehouse
    with lakehouse.explained(), lakehouse.lock("renaming"):
        old, new = _rename_to_do(old_name, new_name, run)
        if old == new:
            raise MedallionError(f"{new} exists already. Give another name.")
        with lakehouse.lock(old), lakehouse.lock(new):
            if not unfinished_rename(lakehouse):
                _require_free(old, new, run)
                lakehouse.root.write(RENAMING, json.dumps([old, new]).encode())
            if quarantine := _quarantine_of(old, lakehouse):
                lakehouse.root.move_tree(quarantine, f"quarantine/{_name(new)}")
            lakehouse.root.move_tree(old, new)
            for folder in lakehouse.root.folders(private_folder(old)):  # all but its lock
                source, target = (f"{private_folder(asset)}/{folder}" for asset in (old, new))
                lakehouse.root.move_tree(source, target)
            lakehouse.root.delete_tree(f"{private_folder(new)}/abandoned")
            _amend_logs(lakehouse, partial(_renamed, old, new))
            lakehouse.root.delete(RENAMING)
    return old, new


def find_droppable(name: str, run: Run) -> str:
    """The asset key of the one stored table of that name that nothing declares."""
    require_no_rename(run.lakehouse)
    found = _stored(name, run)
    declared = {table.asset for table in run.project.tables}
    if not (free := [asset for asset in found if asset not in declared]):
        raise MedallionError(
            f"{found[-1]} is declared, so the next run would make it again. Remove its declaration "
            "first. To rebuild it, use `medallion run --full-refresh`."
        )
    return _only(free, name)


def holdings(asset: str, run: Run) -> dict[str, int]:
    """The rows that dropping the table would delete, by where they lie."""
    lakehouse = run.lakehouse
    tables = filter(None, (asset, _quarantine_of(asset, lakehouse)))
    rows = {each: lakehouse.open(each, rebuilding=True).rows.total() for each in tables}
    if corrections := corrections_log.read_corrections(lakehouse, asset):
        rows[corrections_log.CORRECTIONS] = len(corrections)
    return rows


def drop_table(asset: str, run: Run) -> None:
    """The table itself goes last, so that after a kill it is still there to be dropped."""
    lakehouse = run.lakehouse
    with lakehouse.explained(), lakehouse.lock(asset):
        _amend_logs(lakehouse, lambda rows: rows.filter(pc.field("table") != asset))
        private = (
            f"{private_folder(asset)}/{f}" for f in lakehouse.root.folders(private_folder(asset))
        )
        for folder in filter(None, (_quarantine_of(asset, lakehouse), *private, asset)):
            lakehouse.root.delete_tree(folder)
        if holds(lakehouse, asset):
            raise MedallionError(f"{lakehouse.root.url(asset)} could not be deleted whole.")


def _rename_to_do(old_name: str, new_name: str, run: Run) -> tuple[str, str]:
    if begun := unfinished_rename(run.lakehouse):
        if old_name in (begun[0], _name(begun[0])) and _name(new_name) == _name(begun[1]):
            return begun
        require_no_rename(run.lakehouse)
    require_identifier(_name(new_name), role="table")
    layer = new_name.rpartition("/")[0]
    found = _stored(old_name, run)
    if layer and not (found := [asset for asset in found if asset.startswith(f"{layer}/")]):
        raise MedallionError(f"A table stays in its layer, so {old_name} cannot become {new_name}.")
    # Of a bronze and a silver table with one name, the declarations tell which was renamed.
    declared = {table.asset for table in run.project.tables}
    old = _only([asset for asset in found if asset not in declared] or found, old_name)
    return old, f"{old.partition('/')[0]}/{_name(new_name)}"


def _require_free(old: str, new: str, run: Run) -> None:
    lakehouse = run.lakehouse
    quarantine = _quarantine_of(old, lakehouse) and f"quarantine/{_name(new)}"
    for taken in filter(None, (new, quarantine)):
        if holds(lakehouse, taken):
            raise MedallionError(
                f"{taken} exists already. Choose another name; or, to put {old} in its place, "
                f"first move it aside with `medallion rename {new} {_name(new)}_old`."
            )


def _stored(name: str, run: Run) -> list[str]:
    """A table whose folder was deleted by hand counts while it has corrections."""
    corrected = (each.table for each in corrections_log.read_corrections(run.lakehouse))
    stored = list(dict.fromkeys([*stored_tables(run.lakehouse, LAYERS), *corrected]))
    if found := [asset for asset in stored if name in (asset, _name(asset))]:
        return found
    hint = f" {suggestion(name, stored)}" if stored else ""
    raise MedallionError(f'The lakehouse holds no table "{name}".{hint}')


def _only(assets: list[str], name: str) -> str:
    if assets[1:]:
        raise MedallionError(f'"{name}" may be {" or ".join(assets)}. Give one with its layer.')
    return assets[0]


def _quarantine_of(asset: str, lakehouse: Lakehouse) -> str | None:
    """A silver table has the first claim to the quarantine of its name."""
    layer, quarantine = asset.partition("/")[0], f"quarantine/{_name(asset)}"
    owns = layer == "silver" or (layer == "gold" and not holds(lakehouse, f"silver/{_name(asset)}"))
    return quarantine if owns and holds(lakehouse, quarantine) else None


def _amend_logs(lakehouse: Lakehouse, amend: Callable[[pa.Table], pa.Table]) -> None:
    for log, schema in _LOGS.items():
        amend_log(lakehouse, log, schema, amend)


def _renamed(old: str, new: str, rows: pa.Table) -> pa.Table:
    tables = pc.if_else(pc.equal(rows["table"], old), new, rows["table"])
    return rows.set_column(rows.schema.get_field_index("table"), "table", tables)


def _name(asset: str) -> str:
    return asset.rpartition("/")[2]
