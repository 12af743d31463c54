"""Runs whatever work is waiting: for the command line, and for jobs that create work."""

from collections.abc import Callable, Collection, Mapping
from datetime import date

import dagster as dg

from medallion_assets.declarations.tables import Gold, Table
from medallion_assets.layers.validate import validate
from medallion_assets.layers.waiting import find_waiting
from medallion_assets.orchestration.launcher import Finished, Launcher, latest_reports
from medallion_assets.orchestration.runtime import (
    CATCH_UP_TAG,
    RESOURCE,
    Runtime,
    failure,
    plain_failures,
)

Work = Mapping[date, Collection[dg.AssetKey]]
LaunchAll = Callable[[Work, Mapping[str, str]], list[Finished]]


def catch_up(
    launcher: Launcher,
    keys: set[dg.AssetKey],
    launch_all: LaunchAll,
    tags: Mapping[str, str] | None = None,
) -> list[Finished]:
    """One run for each waiting date, oldest first, of the tables with work and those below."""
    tables, today = launcher.tables_among(keys), launcher.run.project.today()
    waiting = find_waiting(tables, launcher.run).dates
    work = {
        day: launcher.downstream(waiting[day]) & keys for day in sorted(waiting) if day <= today
    }
    if not work:
        return []
    validate(tables, launcher.run)
    tags = {**(tags or {}), CATCH_UP_TAG: "true"}
    runs = launch_all(work, tags)
    if failed := [run for run in runs[:-1] if not run.succeeded]:
        waiting = find_waiting(tables, launcher.run).dates
        mended = {run.load_date: work[run.load_date] for run in failed if _mended(run, waiting)}
        runs += launch_all(mended, tags)
    return runs


def _mended(run: Finished, waiting: Mapping[date, Collection[Table]]) -> bool:
    """A later date has removed what stopped this run, so the tables that it skipped can load."""
    stopped = {report.asset for report in run.reports if report.error}
    return bool(stopped) and not any(
        table.asset in stopped and (day == run.load_date or isinstance(table, Gold))
        for day, tables in waiting.items()
        for table in tables
    )


def problems_of(runs: list[Finished]) -> list[str]:
    """What went wrong, in the last run of each date and the last load of each table and date."""
    failed = [run for run in {run.load_date: run for run in runs}.values() if not run.succeeded]
    errors = [f"{r.asset} on {r.load_date}: {r.error}" for r in latest_reports(runs) if r.error]
    crashes = [crash for run in failed for crash in run.crashes]
    return [*errors, *crashes] or [f"The run of {run.load_date} failed." for run in failed]


def launcher_within(context: dg.OpExecutionContext) -> tuple[Launcher, LaunchAll]:
    """For an op whose work is followed by loads, which get runs of their own."""
    runtime: Runtime = getattr(context.resources, RESOURCE)
    launcher = Launcher(runtime.definitions(), context.instance)

    def launch_all(work: Work, tags: Mapping[str, str]) -> list[Finished]:
        runs = []
        for day, keys in work.items():
            runs.append(launcher.launch(day, keys, tags=tags))
            context.log.info(f"Run {runs[-1].run_id} loaded {day}.")
        return runs

    return launcher, launch_all


def require_success(runs: list[Finished]) -> None:
    if problems := problems_of(runs):
        raise failure(f"A load failed. {problems[0]}")


def catch_up_below(tables: Collection[Table], context: dg.OpExecutionContext) -> None:
    """From inside an op: loads what waits in `tables` and below, and fails if a load does."""
    launcher, launch_all = launcher_within(context)
    with plain_failures():
        require_success(catch_up(launcher, launcher.downstream(tables), launch_all))
