"""`medallion rename` and `medallion drop`."""

import typer

from medallion_assets.cli.output import say, show_table
from medallion_assets.cli.workspace import Workspace
from medallion_assets.operations.renaming import drop_table, find_droppable, holdings, rename_table


def rename_stored(workspace: Workspace, old_name: str, new_name: str) -> None:
    run = workspace.run()
    old, new = rename_table(old_name, new_name, run)
    say(f"Renamed {old} to {new}.")
    if any(table.asset == old for table in run.project.tables):
        say(f"{old} is still declared. Give it the new name before the next run.", "yellow")


def drop_stored(workspace: Workspace, name: str, *, confirmed: bool) -> None:
    run = workspace.run()
    asset = find_droppable(name, run)
    say(f"Dropping {asset} deletes these rows for good, with their history and check results:\n")
    show_table(["table", "rows"], holdings(asset, run).items())
    if not confirmed:
        typer.confirm("Drop it?", abort=True)
    drop_table(asset, run)
    say(f"Dropped {asset}.")
