"""`medallion run`."""

import time
from collections.abc import Collection
from contextlib import AbstractContextManager
from datetime import date
from functools import partial

import dagster as dg
import typer
from rich.text import Text

from medallion_assets.cli.options import printable
from medallion_assets.cli.output import console, outdated_note, say
from medallion_assets.cli.summary import has_warnings, show_summary
from medallion_assets.cli.workspace import Workspace, dagster_home
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Table
from medallion_assets.declarations.wording import dates
from medallion_assets.errors import MedallionError
from medallion_assets.loads.run import Run
from medallion_assets.operations.waiting import Waiting, find_waiting
from medallion_assets.orchestration import actions
from medallion_assets.orchestration.launcher import Launcher
from medallion_assets.orchestration.loader import Progress


def run_loads(
    workspace: Workspace,
    *,
    load_date: date | None,
    selection: str | None,
    fail_on_warning: bool,
    accepted_losses: Collection[str],
    full_refresh: bool,
) -> bool:
    """Whether every load succeeded."""
    launcher = open_launcher(workspace)
    keys = launcher.graph.select(selection)
    launcher.accept_losses(accepted_losses)
    if load_date:
        _require_partition(load_date, launcher.run.project)
    work = partial(actions.load, keys=keys, load_date=load_date, full_refresh=full_refresh)
    done = launcher.launch("load_waiting", work, TerminalProgress())
    if not done.dates:
        say("Nothing is waiting.")
    show_summary(done, launcher.run)
    waiting = find_waiting(launcher.graph.tables_among(keys), launcher.run)
    _show_notes(waiting, launcher.run, done=done.dates)
    warned = has_warnings(done.results) or bool(waiting.unmatched)
    return not done.problems and not (fail_on_warning and warned)


def open_launcher(workspace: Workspace) -> Launcher:
    definitions = workspace.definitions()
    dagster_home()
    return Launcher(definitions, dg.DagsterInstance.get())


class Warnings(Progress):
    """For a command whose output is JSON."""

    def warn(self, text: str) -> None:
        typer.secho(printable(text), fg="yellow", err=True)


class TerminalProgress(Warnings):
    def loading(self, table: Table) -> AbstractContextManager[object]:
        self._started = time.monotonic()
        return console().status(Text(table.asset))

    def say(self, text: str) -> None:
        say(text)

    def loaded(self, table: Table, days: Collection[date], failed: Collection[date]) -> None:
        took = f"{time.monotonic() - self._started:.1f} s"
        outcome = (
            "ok" if not failed else "failed" if failed == days else f"failed on {dates(failed)}"
        )
        say(f"{table.asset}  {dates(days)}  {outcome}  {took}", "red" if failed else "green")


def _require_partition(load_date: date, project: Project) -> None:
    if not project.has_partition(load_date):
        raise MedallionError(
            f"{load_date} is not a load date. They run from start={project.start} to today, "
            f"{project.today()} in {project.timezone}."
        )


def _show_notes(waiting: Waiting, run: Run, *, done: Collection[date]) -> None:
    today, landing = run.project.today(), run.landing.url()
    notes = [
        f"{table.asset}: no file has ever matched {', '.join(table.files)} in {landing}."
        for table in waiting.unmatched
    ]
    notes += [outdated_note(table.asset, days) for table, days in waiting.outdated.items()]
    if others := [day for day in waiting.dates if day <= today and day not in done]:
        notes.append(f"Still waiting: {dates(others)}. Load with `medallion run`.")
    if future := [day for day in waiting.dates if day > today]:
        notes.append(f"Files dated after today wait for their day: {dates(future)}.")
    if notes:
        say("\n" + "\n".join(notes), "yellow")
