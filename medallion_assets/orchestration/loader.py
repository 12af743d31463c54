"""Loads any number of dates inside one Dagster run: for commands, and jobs with no partition."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

import dagster as dg

from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Bronze, Gold, Table
from medallion_assets.loads.logic_marks import mark_logic
from medallion_assets.loads.validate import validate
from medallion_assets.operations.waiting import find_waiting
from medallion_assets.orchestration import internals
from medallion_assets.orchestration.graph import Graph, Keys
from medallion_assets.orchestration.recording import (
    attempt_files_check,
    attempt_load,
    log_reports,
    log_results,
)
from medallion_assets.orchestration.restating import restate
from medallion_assets.orchestration.runtime import (
    PARENT_RUN_TAG,
    PARTITION_TAG,
    QUIET,
    RESOURCE,
    Runtime,
    asset_key,
    errors_of,
    failure,
    keys_of,
    plain_failures,
    with_ways_out,
)


@dataclass(frozen=True)
class LoadedDate:
    """`users_errors` are those of the user's own assets and checks."""

    load_date: date
    reports: list[LoadResult] = field(default_factory=list)
    users_errors: list[str] = field(default_factory=list)

    @property
    def succeeded(self) -> bool:
        return not self.users_errors and not any(report.error for report in self.reports)


class Progress:
    """Hears of a loader's work as it goes. All of it is in the run's log too."""

    @contextmanager
    def loading(self, loaded: LoadedDate, number: int, of: int) -> Iterator[None]:
        yield

    def table_done(self, table: Table) -> None: ...

    def warn(self, text: str) -> None: ...


class Loader:
    """`done` holds the dates that it has loaded, in order."""

    def __init__(self, context: dg.OpExecutionContext, graph: Graph, progress: Progress) -> None:
        self._context = context
        self._progress = progress
        self._runtime: Runtime = getattr(context.resources, RESOURCE)
        self._touched: set[Table] = set()
        self._warned: set[str] = set()
        self.graph = graph
        self.run = replace(self._runtime.run_of(context.run), backfill=True)
        self.done: list[LoadedDate] = []

    @classmethod
    @contextmanager
    def in_job(cls, context: dg.OpExecutionContext) -> Iterator[Self]:
        """The op fails at the end if a load has."""
        runtime: Runtime = getattr(context.resources, RESOURCE)
        repository = internals.repository_of(context) or runtime.definitions().get_repository_def()
        graph = Graph(runtime.project, repository, with_users_assets=False)
        with plain_failures():
            loader = cls(context, graph, Progress())
            yield loader
            loader.conclude()

    def catch_up(self, keys: Keys, **options: Any) -> None:
        """Each waiting date, oldest first, for the tables that have work and those below."""
        tables, today = self.graph.tables_among(keys), self.run.project.today()
        waiting = find_waiting(tables, self.run)
        self._touched.update(tables)
        busy = {table for day, found in waiting.dates.items() if day <= today for table in found}
        for table in tables:
            if isinstance(table, Gold) and table not in busy and waiting.loaded[table]:
                mark_logic(table, self.run)
        days = sorted(day for day in waiting.dates if day <= today)
        work = {day: self.graph.downstream(waiting.dates[day]) & keys for day in days}
        if failed := [each for each in self.load(work, **options)[:-1] if not each.succeeded]:
            still = find_waiting(tables, self.run).dates
            mended = (each.load_date for each in failed if _is_mended(each, still))
            self.load({day: work[day] for day in mended}, **options)

    def load(self, work: Mapping[date, Keys], **options: Any) -> list[LoadedDate]:
        """`options` are those of a `Run`. A mistake in a declaration stops all before any write."""
        validate(self.graph.tables_among(set().union(*work.values())), self.run)
        dates = [LoadedDate(day) for day in work]
        for number, loaded in enumerate(dates, start=1):
            self._context.log.info(f"Loading {loaded.load_date}, {number} of {len(dates)}.")
            with self._progress.loading(loaded, number, len(dates)):
                self._load_date(loaded, work[loaded.load_date], options)
            self.done.append(loaded)
        return dates

    def conclude(self) -> None:
        """Leaves Dagster showing how the tables stand, and fails the op if a load has failed."""
        tables = [table for table in self.run.project.tables if table in self._touched]
        if not self.done:
            self._runtime.alerts.send_pending(self.run, self._warn)
        restate(tables, self.run, self._context, if_in_doubt=bool(self.done))
        if problems := problems_of(self.done):
            failed = {report.asset for report in latest_reports(self.done) if report.error}
            stopped = [table for table in tables if table.asset in failed]
            raise failure(with_ways_out("\n\n".join(problems), stopped, self.run))

    def _load_date(self, loaded: LoadedDate, keys: Keys, options: Mapping[str, Any]) -> None:
        tables = self.graph.tables_among(keys)
        above = (each for each in with_upstream(tables) if each not in tables)
        stopped = set(self.run.project.below([t for t in above if self._is_vetoed(t, loaded)]))
        for table in tables:
            self._touched.add(table)
            internals.announce_attempt(self._context, asset_key(table.asset), str(loaded.load_date))
            if not stopped.isdisjoint(table.upstream) or not self._load(table, loaded, options):
                stopped.add(table)
            self._progress.table_done(table)
        theirs = keys - self.graph.ours - (self.graph.downstream(stopped) if stopped else set())
        self._run_users_own(loaded, assets=theirs, checks=self.graph.users_checks(theirs))

    def _load(self, table: Table, loaded: LoadedDate, options: Mapping[str, Any]) -> bool:
        """Whether the tables below may go on."""
        run, day = replace(self.run, **options), loaded.load_date
        reports = attempt_load(table, day, run)
        log_reports(table, reports, self._context, run)
        published = not reports[0].error
        if published and isinstance(table, Bronze):
            reports.append(attempt_files_check(table, day, run))
            log_results(table, reports[-1], self._context)
        if any(report.used_consent and not report.error for report in reports):
            left = self.run.accepted_losses - {table.asset, table.name}
            self.run = replace(self.run, accepted_losses=left)
        loaded.reports.extend(reports)
        self._runtime.alerts.send(reports, run, self._warn)
        checks = self.graph.users_checks(keys_of([table]))
        return published and self._run_users_own(loaded, checks=checks)

    def _is_vetoed(self, table: Table, loaded: LoadedDate) -> bool:
        """A blocking check of the user's stops the tables below until it passes."""
        checks = list(filter(self.graph.is_blocking, self.graph.users_checks(keys_of([table]))))
        unsettled = checks and set(checks) - internals.have_passed(self._context.instance, checks)
        return not self._run_users_own(loaded, checks=unsettled)

    def _run_users_own(
        self,
        loaded: LoadedDate,
        *,
        assets: Collection[dg.AssetKey] = (),
        checks: Collection[dg.AssetCheckKey] = (),
    ) -> bool:
        """Only Dagster can execute these, so they get a run of their own."""
        if not assets and not checks:
            return True
        tags = {PARTITION_TAG: str(loaded.load_date), PARENT_RUN_TAG: self.run.id}
        result = internals.job_of(self.graph.repository, assets, checks).execute_in_process(
            QUIET, instance=self._context.instance, tags=tags, raise_on_error=False
        )
        loaded.users_errors.extend(errors_of(result))
        return result.success

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._context.log.warning(text)
            self._progress.warn(text)


def _is_mended(failed: LoadedDate, waiting: Mapping[date, Collection[Table]]) -> bool:
    """A later date has removed what stopped this one, so the tables that it skipped can load."""
    stopped = {report.asset for report in failed.reports if report.error}
    return bool(stopped) and not any(
        table.asset in stopped and (day == failed.load_date or isinstance(table, Gold))
        for day, tables in waiting.items()
        for table in tables
    )


def latest_reports(dates: Iterable[LoadedDate]) -> list[LoadResult]:
    """Each load once, as it was last judged. A bronze load and its files check count apart."""
    latest: dict[tuple[str, date, bool], LoadResult] = {}
    for report in (report for loaded in dates for report in loaded.reports):
        is_files_check = report.asset.startswith("bronze/") and bool(report.results)
        latest[report.asset, report.load_date, is_files_check] = report
        for day, shift in () if report.error else report.shifts.items():
            if earlier := latest.get((report.asset, day, False)):
                latest[report.asset, day, False] = replace(earlier, counts=earlier.counts + shift)
    return list(latest.values())


def users_errors(dates: Iterable[LoadedDate]) -> dict[date, list[str]]:
    """Of the last time that each date was loaded."""
    return {loaded.load_date: loaded.users_errors for loaded in dates}


def problems_of(dates: Collection[LoadedDate]) -> list[str]:
    """What went wrong in the last load of each table and date."""
    errors = [f"{r.asset} on {r.load_date}: {r.error}" for r in latest_reports(dates) if r.error]
    return errors + [error for each in users_errors(dates).values() for error in each]
