"""`medallion run`."""

import time
from collections.abc import Collection, Mapping
from datetime import date
from functools import partial

import dagster as dg
from rich.text import Text

from medallion_assets.cli.output import console, outdated_note, say, some_dates
from medallion_assets.cli.summary import has_warnings, show_summary
from medallion_assets.cli.workspace import Workspace, dagster_home
from medallion_assets.declarations.project import Project
from medallion_assets.errors import MedallionError
from medallion_assets.layers.validate import validate
from medallion_assets.layers.waiting import Waiting, find_waiting
from medallion_assets.orchestration import actions
from medallion_assets.orchestration.catch_up import Work, catch_up, problems_of
from medallion_assets.orchestration.launcher import Finished, Launcher, latest_reports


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
    project = launcher.run.project
    keys = launcher.select(selection)
    tables = launcher.tables_among(keys)
    launcher.accept_losses(accepted_losses)
    launch = partial(launch_all, launcher)
    if load_date:
        _require_partition(load_date, project)
    if full_refresh:
        runs = actions.full_refresh(launcher, keys, load_date, launch)
    elif load_date:
        validate(tables, launcher.run)
        runs = launch({load_date: keys}, {})
    else:
        runs = catch_up(launcher, keys, launch)
    if not runs:
        say("Nothing is waiting.")
    succeeded = report(runs, project)
    waiting = find_waiting(tables, launcher.run)
    _show_notes(waiting, launcher, done={run.load_date for run in runs})
    warned = has_warnings(latest_reports(runs)) or bool(waiting.unmatched)
    return succeeded and not (fail_on_warning and warned)


def open_launcher(workspace: Workspace) -> Launcher:
    definitions = workspace.definitions()
    dagster_home()
    return Launcher(definitions, dg.DagsterInstance.get())


def launch_all(
    launcher: Launcher, work: Work, tags: Mapping[str, str], *, quiet: bool = False
) -> list[Finished]:
    if quiet:
        return [launcher.launch(day, keys, tags=tags) for day, keys in work.items()]
    runs = []
    for number, (day, keys) in enumerate(work.items(), start=1):
        started, place = time.monotonic(), f"[{number}/{len(work)}] {day}"
        with console().status(Text(place)) as status:
            finished = launcher.launch(
                day,
                keys,
                tags=tags,
                on_report=lambda done, at=place: status.update(Text(f"{at}  {done.asset} done")),  # type: ignore[misc]
            )
        outcome, style = ("ok", "green") if finished.succeeded else ("failed", "red")
        say(f"{place}  {outcome}  {time.monotonic() - started:.1f} s", style)
        runs.append(finished)
    return runs


def report(runs: list[Finished], project: Project) -> bool:
    """Prints the summary, and tells whether the last run of each date succeeded."""
    show_summary(runs, project)
    return not problems_of(runs)


def _require_partition(load_date: date, project: Project) -> None:
    if not project.start <= load_date <= project.today():
        raise MedallionError(
            f"{load_date} is not a load date. They run from start={project.start} to today, "
            f"{project.today()} in {project.timezone}."
        )


def _show_notes(waiting: Waiting, launcher: Launcher, *, done: Collection[date]) -> None:
    today, landing = launcher.run.project.today(), launcher.run.landing.url()
    notes = [
        f"{table.asset}: no file has ever matched {', '.join(table.files)} in {landing}."
        for table in waiting.unmatched
    ]
    notes += [outdated_note(table.asset, days) for table, days in waiting.outdated.items()]
    if others := [day for day in waiting.dates if day <= today and day not in done]:
        notes.append(f"Still waiting: {some_dates(others)}. Load with `medallion run`.")
    if future := [day for day in waiting.dates if day > today]:
        notes.append(f"Files dated after today wait for their day: {some_dates(future)}.")
    if notes:
        say("\n" + "\n".join(notes), "yellow")
