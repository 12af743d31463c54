"""`medallion fix`, `replay` and `forget`. Each tells whether its loads succeeded."""

from dataclasses import asdict
from datetime import date
from functools import partial
from pathlib import Path

import typer

from medallion_assets.cli.output import say, show_json, show_table
from medallion_assets.cli.run import TerminalProgress, Warnings, open_launcher
from medallion_assets.cli.summary import show_errors
from medallion_assets.cli.workspace import Workspace
from medallion_assets.declarations.names import DISCARDED
from medallion_assets.declarations.wording import counted, dates
from medallion_assets.loads.run import Run
from medallion_assets.operations.forget import plan_withdrawal, rows_at_stake
from medallion_assets.operations.quarantine.movement import Moved
from medallion_assets.orchestration import actions


def fix_rows(workspace: Workspace, name: str, file: Path, author: str, *, as_json: bool) -> bool:
    launcher = open_launcher(workspace)
    table = launcher.run.project.silver_named(name)
    progress = Warnings() if as_json else TerminalProgress()
    done = launcher.launch("fix_rows", partial(actions.fix, table, file, author), progress)
    if not as_json:
        values = sum(each.column != DISCARDED for each in done.fix.corrections)
        marks = len(done.fix.corrections) - values
        recorded = (
            f"Recorded {counted(values, 'changed value')} and {counted(marks, 'discard mark')}."
        )
        say(recorded if done.fix.corrections else "The file changes nothing.")
        if done.fix.note:
            say(done.fix.note, "yellow")
    return _conclude(done, launcher.run, as_json=as_json)


def replay_table(workspace: Workspace, name: str, *, as_json: bool) -> bool:
    launcher = open_launcher(workspace)
    table = launcher.run.project.silver_named(name)
    progress = Warnings() if as_json else TerminalProgress()
    done = launcher.launch("replay_table", partial(actions.replay, table), progress)
    return _conclude(done, launcher.run, as_json=as_json)


def forget_file(
    workspace: Workspace, file: str, load_date: date | None, *, confirmed: bool
) -> bool:
    launcher = open_launcher(workspace)
    withdrawal = plan_withdrawal(file, load_date, launcher.run)
    versions = [each for deliveries in withdrawal.deliveries.values() for each in deliveries]
    days = dates({delivery.load_date for delivery in versions})
    count = max(map(len, withdrawal.deliveries.values()))
    every = f" in {count} versions, which all go" if count > 1 else ""
    say(f"{withdrawal.path}, delivered on {days}{every}, has these rows:\n")
    show_table(["table", "rows"], rows_at_stake(withdrawal, launcher.run).items())
    say("\nRows that it superseded return, and the tables below are refreshed.")
    if withdrawal.caveat:
        say(withdrawal.caveat, "yellow")
    if not confirmed:
        typer.confirm("Withdraw it?", abort=True)
    done = launcher.launch("forget_file", partial(actions.forget, withdrawal), TerminalProgress())
    say(f"Withdrew {withdrawal.path}.")
    show_errors(done, launcher.run)
    return not done.problems


def _conclude(rejudged: actions.Rejudged, run: Run, *, as_json: bool) -> bool:
    moved, errors = rejudged.movement, rejudged.done.problems
    if as_json:
        show_json({"corrections": len(rejudged.fix.corrections), **asdict(moved), "errors": errors})
    else:
        say(f"Released: {_described(moved.released)}")
        say(f"Newly rejected: {_described(moved.newly_rejected)}")
        say(f"Open in quarantine: {counted(moved.still_open, 'row')}")
        show_errors(rejudged.done, run)
    return not errors


def _described(moved: Moved) -> str:
    rules = ", ".join(f"{rule} {rows:,}" for rule, rows in moved.by_rule.items())
    return counted(moved.rows, "row") + (f" ({rules})" if rules else "")
