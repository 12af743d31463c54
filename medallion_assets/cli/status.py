"""`medallion status`."""

from dataclasses import asdict

from medallion_assets.cli.output import (
    counted,
    outdated_note,
    say,
    show_json,
    show_table,
    some_dates,
)
from medallion_assets.cli.workspace import Workspace
from medallion_assets.declarations.results import Outcome
from medallion_assets.layers.status import TableStatus, find_status

_LINES_SHOWN = 10


def show_status(workspace: Workspace, *, as_json: bool) -> None:
    status = find_status(workspace.run())
    if as_json:
        show_json({"ok": status.ok, **asdict(status)})
        return
    show_table(
        ["table", "last load", "rows", "quarantined", "failing checks"],
        ([t.table, t.last_load, t.rows, t.quarantined, _checks(t)] for t in status.tables),
    )
    for table in status.tables:
        for error in table.errors[:_LINES_SHOWN]:
            say(f"\n{table.table}: {error}", "red")
        if table.outdated:
            say(f"\n{outdated_note(table.table, table.outdated)}", "yellow")
        lapsed = [
            f"{counted(e.corrections, 'correction')} of {e.file}: {e.cause}" for e in table.lapsed
        ]
        _show_list(f"Corrections of {table.table} that have lapsed", lapsed)
    if dates := {day for table in status.tables for day in table.waiting}:
        say(f"\nWork waits on {some_dates(dates)}. Load with `medallion run`.", "yellow")
    _show_list("Files that wait", status.waiting_files)
    _show_list("Files that match no table", status.unmatched_files)
    _show_list(
        "Stored tables that nothing declares (`medallion rename` or `medallion drop` them)",
        status.undeclared_tables,
    )


def _checks(table: TableStatus) -> str:
    worst_first = sorted(
        table.failing_checks, key=lambda c: (c.outcome != Outcome.FAILED, -c.failed)
    )
    return ", ".join(
        f"{check.rule} ({'FAILED, ' * (check.outcome == Outcome.FAILED)}{check.failed:,})"
        for check in worst_first
    )


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        more = [f"... and {len(lines) - _LINES_SHOWN:,} more"] if lines[_LINES_SHOWN:] else []
        say("\n  ".join([f"\n{title}:", *lines[:_LINES_SHOWN], *more]))
