"""`medallion status`."""

from dataclasses import asdict
from typing import Any

from medallion_assets.cli.output import outdated_note, say, show_json, show_table
from medallion_assets.cli.workspace import Workspace
from medallion_assets.declarations.results import Outcome
from medallion_assets.declarations.tables import Silver, Table
from medallion_assets.declarations.wording import counted, dates
from medallion_assets.errors import LoadError
from medallion_assets.loads.run import Run
from medallion_assets.loads.stored_tables import undeclared_tables, unmatched_files
from medallion_assets.operations.health.checks import CheckHealth
from medallion_assets.operations.health.problems import Problem, ProblemKind, ways_in_words
from medallion_assets.operations.health.tables import Health, State, TableHealth, find_health
from medallion_assets.operations.quarantine.open_rows import OpenRows

_LINES_SHOWN = 10


def show_status(workspace: Workspace, *, as_json: bool) -> None:
    run = workspace.run()
    health = find_health(run)
    checks = health.checks()
    unread = {file.entry.path for files in health.waiting.files.values() for file in files}
    status: dict[str, Any] = {
        "ok": health.ok,
        "tables": [_described(own, checks[t], health) for t, own in health.tables.items()],
        "waiting_files": sorted(unread),
        "unmatched_files": unmatched_files(run),
        "undeclared_tables": undeclared_tables(run),
    }
    if as_json:
        show_json(status)
        return
    columns = ("table", "state", "last_load", "rows", "quarantined")
    show_table(
        [*(name.replace("_", " ") for name in columns), "failing checks"],
        ([*map(each.get, columns), _listed(each["failing_checks"])] for each in status["tables"]),
    )
    for own in health.tables.values():
        _show_notes(own, health)
    if days := {day for own in health.tables.values() for day in own.dates_in(State.WAITING)}:
        say(f"\nWork waits on {dates(days)}. Load with `medallion run`.", "yellow")
    _show_list("Files that wait", status["waiting_files"])
    _show_list("Files that match no table", status["unmatched_files"])
    _show_list(
        "Stored tables that nothing declares (`medallion rename` or `medallion drop` them)",
        status["undeclared_tables"],
    )


def _described(own: TableHealth, checks: list[CheckHealth], health: Health) -> dict[str, Any]:
    table, waiting = own.table, health.waiting
    quarantined, discarded = _quarantined(table, health.run)
    return {
        "table": table.asset,
        "state": own.state,
        "last_load": own.last_load,
        "rows": own.rows,
        "quarantined": quarantined,
        "discarded": discarded,
        "failing_checks": [failing for each in checks for failing in _failing(each)],
        "errors": list(map(_error, own.problems)),
        "problems": [
            asdict(each) | {"ways": [[step._asdict() for step in way] for way in each.ways]}
            for each in own.problems
        ],
        "held_back_by": [each.asset for each in own.held_back_by],
        "waiting": sorted(day for day, tables in waiting.dates.items() if table in tables),
        "outdated": waiting.outdated.get(table, []),
        "lapsed": list(map(asdict, waiting.lapsed.get(table, []))),
        "load_dates": {str(day): state for day, state in sorted(own.load_dates.items())},
        "checks": {
            each.check.name: {str(day): r.outcome for day, r in sorted(each.by_date.items())}
            for each in checks
        },
    }


def _quarantined(table: Table, run: Run) -> tuple[int | None, int]:
    """The rows that are open, and those that are discarded."""
    try:
        if stored := run.lakehouse.open(table.quarantine) if table.quarantine else None:
            stored.require_data_files()
    except LoadError:  # which is among the table's problems
        stored = None
    open_rows = OpenRows(stored, of_silver=isinstance(table, Silver))
    return open_rows.rows if stored else None, open_rows.discarded


def _failing(health: CheckHealth) -> list[dict[str, Any]]:
    return [
        {
            "rule": health.check.name,
            "outcome": outcome,
            "failed": sum(each.failed for each in results),
            "load_dates": sorted(
                d for d, each in health.by_date.items() if each.outcome == outcome
            ),
        }
        for outcome in (Outcome.FAILED, Outcome.WARNED)
        if (results := [each for each in health.results if each.outcome == outcome])
    ]


def _error(problem: Problem) -> str:
    of_a_load = problem.kind not in (ProblemKind.BAD_FILE, ProblemKind.STOPPED)
    return f"Blocked on {problem.when}: {problem.cause}" if of_a_load else problem.cause


def _listed(failing: list[dict[str, Any]]) -> str:
    worst_first = sorted(failing, key=lambda c: (c["outcome"] != Outcome.FAILED, -c["failed"]))
    return ", ".join(
        f"{each['rule']} ({'FAILED, ' * (each['outcome'] == Outcome.FAILED)}{each['failed']:,})"
        for each in worst_first
    )


def _show_notes(own: TableHealth, health: Health) -> None:
    asset = own.table.asset
    for problem in own.problems[:_LINES_SHOWN]:
        say(f"\n{asset}: {_error(problem)}", "red")
        say(ways_in_words(problem))
    if others := len(own.problems[_LINES_SHOWN:]):
        say(f"\n{asset} has {counted(others, 'more problem')}; --json lists all.", "red")
    if own.held_back_by:
        above = ", ".join(each.asset for each in own.held_back_by)
        say(f"\n{asset} is held back by {above}.", "yellow")
    if outdated := health.waiting.outdated.get(own.table):
        say(f"\n{outdated_note(asset, outdated)}", "yellow")
    lapsed = [
        f"{counted(each.corrections, 'correction')} of {each.file}: {each.cause}"
        for each in health.waiting.lapsed.get(own.table, ())
    ]
    _show_list(f"Corrections of {asset} that have lapsed", lapsed)


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        more = [f"... and {len(lines) - _LINES_SHOWN:,} more"] if lines[_LINES_SHOWN:] else []
        say("\n  ".join([f"\n{title}:", *lines[:_LINES_SHOWN], *more]))
