"""`medallion maintain`."""

from dataclasses import asdict

from medallion_assets.cli.output import say, show_json, show_table
from medallion_assets.cli.workspace import Workspace
from medallion_assets.operations.maintain import maintain, require_no_errors


def maintain_tables(workspace: Workspace, keep_days: int | None, *, as_json: bool) -> None:
    done = maintain(workspace.run(), keep_days)
    if as_json:
        show_json(list(map(asdict, done)))
    elif not done:
        say("No table has been loaded yet.")
    elif kept := [each for each in done if not each.error]:
        show_table(
            ["table", "files compacted", "files deleted", "kB freed"],
            ([t.table, t.files_compacted, t.files_deleted, t.bytes_freed // 1000] for t in kept),
        )
    require_no_errors(done)
