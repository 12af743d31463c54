"""`medallion quarantine`."""

import os
import shlex
from pathlib import Path
from typing import Any

from medallion_assets.cli.output import say, show_json, show_table
from medallion_assets.cli.workspace import Workspace
from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.declarations.wording import counted
from medallion_assets.engine.expressions import records
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.sensitive.samples import shown_quarantine
from medallion_assets.operations.quarantine.export import export_rows
from medallion_assets.operations.quarantine.rows import (
    Filters,
    count_by,
    in_file_order,
    rows_to_review,
)

_GROUPS = {"rule": names.RULES, "load_date": names.LOAD_DATE, "source_file": names.SOURCE_FILE}
_GROUPS_SHOWN = 10
_UNSHOWN = (names.ROW_ID, names.RULES, names.LOAD_DATE, names.DISCARDED, names.MISTYPED)


def show_quarantine(
    workspace: Workspace,
    name: str,
    filters: Filters,
    *,
    limit: int,
    export: Path | None,
    as_json: bool,
) -> None:
    run = workspace.run()
    table = run.project.table_named(name)
    counts: dict[str, dict[str, int]] = {}
    listed: list[dict[str, Any]] = []
    with run.lakehouse.explained(), discreetly(table, run):
        rows = rows_to_review(table, filters, run)
        if rows is not None:
            counts = {by: count_by(rows, c) for by, c in _GROUPS.items() if c in rows.columns}
            listed = shown_quarantine(records(in_file_order(rows).limit(limit)), table, run)
        total = sum(counts.get("load_date", {}).values())
        if export and total and rows is not None:
            export_rows(table, rows, export, run)

    kind = "kept with a warning" if filters.warned else "discarded" if filters.discarded else "open"
    if as_json:
        show_json({"table": table.asset, "total": total, "counts": counts, "rows": listed})
    elif export and total:
        say(f"Wrote {counted(total, 'row')} to {export.name}.")
        if isinstance(table, Silver):
            path = shlex.quote(os.path.relpath(export, workspace.called_from))
            say(f"Edit values, or put yes under _discard. Then: medallion fix {table.name} {path}")
    else:
        asset = table.asset if filters.warned else table.quarantine
        say(f"{asset}: {counted(total, 'row')} {kind}.")
        if total:
            _show_counts(counts)
            _show_rows(listed, total)


def _show_counts(counts: dict[str, dict[str, int]]) -> None:
    for by, sizes in counts.items():
        say()
        shown = [[size, value] for value, size in sizes.items()]
        if others := len(shown[_GROUPS_SHOWN:]):
            shown[_GROUPS_SHOWN:] = [[None, f"... and {others:,} more"]]
        show_table(["rows", by.replace("_", " ")], shown)


def _show_rows(rows: list[dict[str, Any]], total: int) -> None:
    if rows:
        say()
        unshown = {
            *_UNSHOWN,
            *([] if any(r.get(names.RAW_TEXT) for r in rows) else [names.RAW_TEXT]),
        }
        columns = [name for name in rows[0] if name not in unshown]
        show_table(columns, ([row[name] for name in columns] for row in rows))
    if total > len(rows):
        say(f"\n{total - len(rows):,} more. Raise --limit, or use --export.")
