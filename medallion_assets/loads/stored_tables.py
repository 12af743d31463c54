"""The tables and files that are there, whether or not anything declares them."""

import json

from medallion_assets.declarations.tables import Bronze
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.run import Run
from medallion_assets.sources.discovery import is_ignored, matches

LAYERS = ("bronze", "silver", "gold")
RENAMING = "_medallion/renaming.json"


def stored_tables(lakehouse: Lakehouse, layers: tuple[str, ...] = LAYERS) -> list[str]:
    found = (f"{layer}/{name}" for layer in layers for name in lakehouse.root.folders(layer))
    return [asset for asset in found if holds(lakehouse, asset)]


def undeclared_tables(run: Run, layers: tuple[str, ...] = LAYERS) -> list[str]:
    """A stream's table needs no declaration, and those of other writers are not ours to list."""
    declared = {table.asset for table in run.project.tables}
    root = run.lakehouse.root
    return [
        asset
        for asset in stored_tables(run.lakehouse, layers)
        if asset not in declared
        and any(root.entries(f"{asset}/_medallion"))
        and not any(root.entries(f"{private_folder(asset)}/checkpoint"))
    ]


def holds(lakehouse: Lakehouse, asset: str) -> bool:
    return any(lakehouse.root.entries(asset))


def unfinished_rename(lakehouse: Lakehouse) -> tuple[str, str] | None:
    try:
        old, new = json.loads(lakehouse.root.read(RENAMING))
    except FileNotFoundError:
        return None
    return old, new


def require_no_rename(lakehouse: Lakehouse, *assets: str) -> None:
    """Of any table, unless some are named."""
    if (rename := unfinished_rename(lakehouse)) and (not assets or set(rename) & set(assets)):
        command = f"medallion rename {rename[0]} {rename[1]}"
        raise LoadError(f"A rename did not finish. Run `{command}` again.", command=command)


def unmatched_files(run: Run) -> list[str]:
    """Landed files that no table takes."""
    globs = [glob for t in run.project.tables if isinstance(t, Bronze) for glob in t.files]
    landed = (entry.path for entry in run.landing.entries() if not is_ignored(entry.path))
    return sorted(path for path in landed if not any(matches(glob, path) for glob in globs))
