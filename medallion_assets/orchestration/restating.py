"""Keeps what Dagster shows of each partition equal to the tables' health.

A load tells Dagster of the dates that it judged. Yet it may also end another date's failure, and
loads happen that this Dagster never hears of. So what differs is stated again.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from datetime import date
from enum import Enum, auto
from itertools import groupby
from typing import Any, NamedTuple

import dagster as dg

from medallion_assets.declarations.checks import FILES, checks_of
from medallion_assets.declarations.results import CheckResult, Outcome
from medallion_assets.declarations.tables import Gold, Table
from medallion_assets.declarations.wording import dates
from medallion_assets.errors import LoadError
from medallion_assets.loads.run import Run
from medallion_assets.operations.health.checks import CheckHealth, Result
from medallion_assets.operations.health.tables import Health, State, find_health
from medallion_assets.orchestration import internals
from medallion_assets.orchestration.metadata import Materializations, check_fields
from medallion_assets.orchestration.runtime import asset_key


class Shown:
    """What Dagster has recorded of one table, by partition."""

    def __init__(self, table: Table, instance: dg.DagsterInstance) -> None:
        self.key = asset_key(table.asset)
        self.check_keys = [dg.AssetCheckKey(self.key, each.name) for each in checks_of(table)]
        self.checks = internals.shown_checks(instance, self.check_keys)
        self.materialized = instance.get_materialized_partitions(self.key)
        self.unmet = {
            asset: internals.unmet_attempts(instance, asset_key(asset))
            for asset in filter(None, (table.asset, table.quarantine))
        }

    def knows(self, day: date) -> bool:
        return any(str(day) in each for each in (self.materialized, *self.unmet.values()))


class Difference(NamedTuple):
    """What one partition lacks: materialisations of `assets`, and then `results`."""

    table: Table
    day: date
    assets: list[str]
    results: list[dict[str, Any]]


class Reach(Enum):
    """How far to look. Reading a table's results, and stating its past, cost more as it ages."""

    KNOWN_DATES = auto()  # if the record shows a gap, the partitions that Dagster has heard of
    GAPS = auto()  # if it shows a gap or lacks a partition, all
    EVERYTHING = auto()


def restate(
    tables: Iterable[Table], run: Run, context: dg.OpExecutionContext, reach: Reach
) -> None:
    instance = context.instance
    shown = {table: Shown(table, instance) for table in tables}
    doubted = {t: each for t, each in shown.items() if _is_in_doubt(t, each, run, reach)}
    differences = (
        each
        for each in _differences(doubted, run, instance)
        if reach != Reach.KNOWN_DATES or shown[each.table].knows(each.day)
    )
    for table, found in groupby(differences, lambda each: each.table):
        materializations = Materializations(table, run)
        for each in found:
            for asset in each.assets:
                context.log_event(materializations.of(asset, each.day))
            internals.log_evaluations(context, shown[table].key, str(each.day), each.results)
        shown[table] = Shown(table, instance)
    for table in shown:
        for summary in _summaries(table, shown[table], run, instance):
            instance.report_runless_asset_event(summary)


def differs(tables: Iterable[Table], run: Run, instance: dg.DagsterInstance) -> bool:
    shown = {table: Shown(table, instance) for table in tables}
    summaries = (each for t in shown for each in _summaries(t, shown[t], run, instance))
    return any(_differences(shown, run, instance)) or any(summaries)


def _is_in_doubt(table: Table, shown: Shown, run: Run, reach: Reach) -> bool:
    if reach == Reach.EVERYTHING:
        return True
    across_dates = {FILES.name, *(each.name for each in checks_of(table) if each.of_whole_table)}
    try:
        loaded = {
            str(day)
            for day in run.lakehouse.open(table.asset).rows
            if run.project.has_partition(day)
        }
    except LoadError:
        return False
    return (
        any(shown.unmet.values())
        or (reach == Reach.GAPS and not loaded <= shown.materialized)
        or any(
            each.passed is None or not each.current or (not each.passed and name in across_dates)
            for (name, _), each in shown.checks.items()
        )
    )


def _differences(
    shown: Mapping[Table, Shown], run: Run, instance: dg.DagsterInstance
) -> Iterator[Difference]:
    if shown:
        health = find_health(replace(run, engine_free=True, full_refresh=False), shown)
        checks = health.checks()
        for table in (each for each in shown if each not in health.waiting.stopped):
            busy = _busy_partitions(shown[table], run, instance)
            yield from _of_table(table, health, checks[table], shown[table], busy)


def _of_table(
    table: Table, health: Health, checks: Sequence[CheckHealth], shown: Shown, busy: Set[str]
) -> Iterator[Difference]:
    run, own = health.run, health.tables[table]
    attempted = {day for unmet in shown.unmet.values() for day in unmet}
    days = {*own.load_dates, *(day for each in checks for day in each.by_date)}
    days |= set(map(date.fromisoformat, attempted | {day for _, day in shown.checks}))
    stands = own.rows is not None and own.state != State.NOT_LOADED
    if isinstance(table, Gold) and (own.problems or (own.held_back_by and not table.per_load)):
        stands = False
    of_empty_date = State.HELD_BACK if own.held_back_by else State.PUBLISHED
    for day in sorted(
        day for day in days if run.project.has_partition(day) and str(day) not in busy
    ):
        published = stands and own.load_dates.get(day, of_empty_date) == State.PUBLISHED
        renewed = _to_materialize(table, day, checks, shown, own.load_dates) if published else []
        judged_today = published and day not in health.waiting.outdated.get(table, ())
        results = [
            _fields(table, each, result, day)
            for each in checks
            if (result := _to_state(each, day, shown, table.asset in renewed, judged_today))
        ]
        if renewed or results:
            yield Difference(table, day, renewed, results)


def _busy_partitions(shown: Shown, run: Run, instance: dg.DagsterInstance) -> set[str]:
    """Those that another run is about to record."""
    planned = [(day, run_id) for unmet in shown.unmet.values() for day, run_id in unmet.items()]
    planned += [(day, e.run_id) for (_, day), e in shown.checks.items() if e.passed is None]
    if not (ids := {run_id for _, run_id in planned} - {run.id}):
        return set()
    runs = instance.get_runs(dg.RunsFilter(run_ids=list(ids)))
    unfinished = {each.run_id for each in runs if not each.is_finished}
    return {day for day, run_id in planned if run_id in unfinished}


def _to_materialize(
    table: Table, day: date, checks: Sequence[CheckHealth], shown: Shown, loaded: Collection[date]
) -> list[str]:
    """A materialisation is also the only way to take back a result, as of a deleted table."""
    groundless = any(
        (seen := shown.checks.get((each.check.name, str(day))))
        and (seen.passed, seen.current) == (False, True)
        and day not in each.by_date
        and not (each.check.of_whole_table and each.outcome != Outcome.PASSED)
        for each in checks
    )
    if groundless or (day in loaded and str(day) not in shown.materialized):
        return list(shown.unmet)
    return [asset for asset, days in shown.unmet.items() if str(day) in days]


def _to_state(
    health: CheckHealth, day: date, shown: Shown, renewed: bool, judged_today: bool
) -> Result | None:
    seen, result = shown.checks.get((health.check.name, str(day))), health.by_date.get(day)
    if seen and seen.passed is None:  # it stays failed or skipped until it gets a result
        if not judged_today:
            return None
        standing = health.results if health.check.of_whole_table else [Result.of_no_rows(day)]
        return result or next(iter(standing), None)
    if result and seen and seen.current and not renewed:
        return None if seen.passed == (result.outcome == Outcome.PASSED) else result
    return result


def _fields(table: Table, health: CheckHealth, result: Result, day: date) -> dict[str, Any]:
    counts = CheckResult(health.check, result.total, result.failed, result.dropped)
    return check_fields(table, counts, day, result.outcome)


def _summaries(
    table: Table, shown: Shown, run: Run, instance: dg.DagsterInstance
) -> Iterator[dg.AssetCheckEvaluation]:
    """An asset's health, and its mark in the graph, go by each check's last result alone.

    So where that is not true of the table, a result with no partition follows it.
    """
    failing: dict[str, list[date]] = {}
    for (name, partition), each in shown.checks.items():
        day = date.fromisoformat(partition)
        if each.passed is not None and each.current and run.project.has_partition(day):
            failing.setdefault(name, []).extend([] if each.passed else [day])
    last = internals.last_verdicts(instance, shown.check_keys, shown.checks)
    for check in checks_of(table):
        days = failing.get(check.name)
        if days is not None and check.name in last and last[check.name] != (not days):
            fields = check_fields(table, CheckResult(check, 0, 0), None)
            said = f"It fails on {dates(days)}." if days else "It holds on every load date."
            fields |= {"passed": not days, "description": said, "metadata": {}}
            yield from internals.evaluations(instance, shown.key, None, [fields])
