"""Loads any number of dates inside one Dagster run, a table at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

import dagster as dg

from medallion_assets.declarations import wording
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
    log_checks,
    log_loads,
)
from medallion_assets.orchestration.restating import Reach, restate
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
    load_dates_of,
    plain_failures,
    with_ways_out,
)

_UNCHECKED_TAG = "medallion/unchecked_dates"


@dataclass
class Done:
    """What a run's loads came to. `users_errors` are those of the user's own assets and checks."""

    dates: set[date] = field(default_factory=set)
    users_errors: defaultdict[date, list[str]] = field(default_factory=lambda: defaultdict(list))
    _latest: dict[tuple[str, date, bool], LoadResult] = field(default_factory=dict)

    @property
    def results(self) -> list[LoadResult]:
        """Each load once, as it was last judged. A bronze load and its files check count apart."""
        return list(self._latest.values())

    @property
    def problems(self) -> list[str]:
        errors = [f"{r.asset} on {r.load_date}: {r.error}" for r in self.results if r.error]
        return errors + [error for each in self.users_errors.values() for error in each]

    def add(self, table: Table, results: Collection[LoadResult]) -> None:
        for each in sorted(results, key=lambda each: each.load_date):
            is_files_check = isinstance(table, Bronze) and bool(each.results)
            self._latest[each.asset, each.load_date, is_files_check] = each
            for day, shift in () if each.error else each.shifts.items():
                if earlier := self._latest.get(place := (each.asset, day, False)):
                    self._latest[place] = replace(earlier, counts=earlier.counts + shift)


class Progress:
    """Hears of a loader's work as it goes. All of it is in the run's log too."""

    def loading(self, table: Table) -> AbstractContextManager[object]:
        return nullcontext()

    def say(self, text: str) -> None: ...

    def loaded(self, table: Table, days: Collection[date], failed: Collection[date]) -> None: ...

    def warn(self, text: str) -> None: ...


class Loader:
    def __init__(self, context: dg.OpExecutionContext, graph: Graph, progress: Progress) -> None:
        self._context = context
        self._progress = progress
        self._runtime: Runtime = getattr(context.resources, RESOURCE)
        self._touched: set[Table] = set()
        self._warned: set[str] = set()
        self.graph = graph
        self.run = replace(self._runtime.run_of(context.run), backfill=True)
        self.done = Done()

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
        """All waiting dates, for the tables that have work and those below."""
        tables, project = self.graph.tables_among(keys), self.run.project
        waiting = find_waiting(tables, self.run)
        self._touched.update(tables)
        work: defaultdict[date, Keys] = defaultdict(set)
        for table in tables:
            due = {day for day, found in waiting.dates.items() if table in found}
            if any(map(project.has_partition, due)):
                below = self.graph.downstream([table]) & keys
                for day in filter(project.has_partition, due | waiting.unloaded[table]):
                    work[day] |= below
            elif isinstance(table, Gold) and waiting.loaded[table]:
                mark_logic(table, self.run)
        self.load(work, **options)

    def load(self, work: Mapping[date, Keys], **options: Any) -> None:
        """`options` are those of a `Run`. A mistake in a declaration stops all before any write.

        A date on which a table fails is passed over by the tables below it.
        """
        tables = self.graph.tables_among(set().union(*work.values()))
        validate(tables, self.run)
        self.done.dates.update(work)
        stopped: defaultdict[Table, set[date]] = defaultdict(set)
        for table in with_upstream(tables):
            dates = {day for day, keys in work.items() if not keys.isdisjoint(keys_of([table]))}
            stopped[table].update(*(stopped[each] for each in table.upstream))
            if going := dates - stopped[table]:
                stopped[table] |= self._load(table, going, options)
            if work and not self._users_checks_pass(table, dates - stopped[table]):
                stopped[table].update(work)
        for day, keys in sorted(work.items()):
            failed = [table for table in stopped if day in stopped[table]]
            theirs = keys - self.graph.ours - (self.graph.downstream(failed) if failed else set())
            self._run_users_own(day, assets=theirs, checks=self.graph.users_checks(theirs))

    def conclude(self) -> None:
        """Leaves Dagster showing how the tables stand, and fails the op if a load has failed."""
        tables = [table for table in self.run.project.tables if table in self._touched]
        if not self.done.dates:
            self._runtime.alerts.send_pending(self.run, self._warn)
        restate(
            tables, self.run, self._context, Reach.GAPS if self.done.dates else Reach.EVERYTHING
        )
        if problems := self.done.problems:
            failed = {each.asset for each in self.done.results if each.error}
            stopped = [table for table in tables if table.asset in failed]
            raise failure(with_ways_out("\n\n".join(problems), stopped, self.run))

    def _load(self, table: Table, dates: Set[date], options: Mapping[str, Any]) -> set[date]:
        """Returns the dates on which the tables below may not go on."""
        run, context = replace(self.run, **options), self._context
        self._touched.add(table)
        context.log.info(f"Loading {table.asset} on {wording.dates(dates)}.")
        internals.announce_attempt(context, asset_key(table.asset), str(max(dates)))
        with self._progress.loading(table):
            results = attempt_load(table, dates, run, self._say)
            log_loads(table, results, context, run)
            failed = {each.load_date for each in results if each.error} & dates
            if isinstance(table, Bronze):
                results += (checked := attempt_files_check(table, dates - failed, run))
                log_checks(table, checked, context)
        self._progress.loaded(table, dates, {each.load_date for each in results if each.error})
        if any(each.used_consent and not each.error for each in results):
            self.run = self.run.after_loss_in(table)
        self.done.add(table, results)
        self._runtime.alerts.send(results, run, self._warn)
        return failed

    def _users_checks_pass(self, table: Table, loaded: Set[date]) -> bool:
        """They run for each `loaded` date, and for any that a blocking one has yet to pass.

        Each run is tagged with the dates still to come, so a failure loses none of them.
        """
        checks, dates = self.graph.users_checks(keys_of([table])), set(loaded)
        if blocking := list(filter(self.graph.is_blocking, checks)):
            for run in internals.runs_left_unpassed(self._context.instance, blocking):
                dates.update(load_dates_of(run))
                dates.update(map(date.fromisoformat, run.tags.get(_UNCHECKED_TAG, "").split()))
        days = sorted(dates)
        return all(
            self._run_users_own(day, checks=checks, then=days[at + 1 :])
            for at, day in enumerate(days if checks else ())
        )

    def _run_users_own(
        self,
        day: date,
        *,
        assets: Collection[dg.AssetKey] = (),
        checks: Collection[dg.AssetCheckKey] = (),
        then: Collection[date] = (),
    ) -> bool:
        """Only Dagster can execute these, so they get a run of their own."""
        if not assets and not checks:
            return True
        tags = {PARTITION_TAG: str(day), PARENT_RUN_TAG: self.run.id}
        tags |= {_UNCHECKED_TAG: " ".join(map(str, then))} if then else {}
        result = internals.job_of(self.graph.repository, assets, checks).execute_in_process(
            QUIET, instance=self._context.instance, tags=tags, raise_on_error=False
        )
        self.done.users_errors[day].extend(errors_of(result))
        return result.success

    def _say(self, text: str) -> None:
        self._context.log.info(text)
        self._progress.say(text)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._context.log.warning(text)
            self._progress.warn(text)
