"""Each declared table as a Dagster asset, with its quarantine and its checks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import dagster as dg

from medallion_assets.declarations.results import CheckResult, LoadResult, Outcome
from medallion_assets.declarations.tables import Bronze, Table
from medallion_assets.loads.run import Run
from medallion_assets.loads.validate import validate
from medallion_assets.operations.health.tables import find_health
from medallion_assets.orchestration.internals import log_evaluations, set_partition_metadata
from medallion_assets.orchestration.loader import Loader
from medallion_assets.orchestration.metadata import Materializations, check_fields
from medallion_assets.orchestration.recording import (
    attempt_files_check,
    attempt_load,
    log_checks,
    log_loads,
)
from medallion_assets.orchestration.restating import Reach, restate
from medallion_assets.orchestration.runtime import (
    RESOURCE,
    RESOURCES,
    Runtime,
    asset_key,
    failure,
    keys_of,
    load_dates_of,
    plain_failures,
    with_ways_out,
)
from medallion_assets.orchestration.specs import Partitions, asset_specs, check_specs


def table_assets(
    table: Table, partitions: Partitions, fresh_for: timedelta | None, groups: Mapping[str, str]
) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=f"{table.layer}__{table.name}",
        specs=asset_specs(table, partitions, fresh_for, groups),
        check_specs=[] if isinstance(table, Bronze) else check_specs(table, partitions),
        required_resource_keys=RESOURCES,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        pool=f"medallion_{table.layer}_{table.name}",
    )
    def load_table(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with plain_failures():
            if dates := load_dates_of(context.run):
                yield from _load(table, dates, context.op_execution_context)
            elif context.selected_asset_keys:
                raise failure(
                    "Choose a partition, or launch the job load_waiting, which needs none."
                )
            else:
                _check_all_dates(table, context.op_execution_context)

    return load_table


def files_check(table: Bronze, partitions: Partitions) -> dg.AssetChecksDefinition:
    """A step of its own, so that it can fail the run while silver goes on."""

    @dg.multi_asset_check(
        name=f"bronze__{table.name}__files",
        specs=check_specs(table, partitions),
        required_resource_keys=RESOURCES,
        can_subset=True,
    )
    def check(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        with plain_failures():
            if dates := load_dates_of(context.run):
                run = _run_of(context.op_execution_context)
                checked = attempt_files_check(table, dates, run)
                yield from _checks(table, checked, context.op_execution_context)
                _conclude(table, checked, dates, context.op_execution_context, run)
            else:
                _check_all_dates(table, context.op_execution_context)

    return check


def _run_of(context: dg.OpExecutionContext) -> Run:
    runtime: Runtime = getattr(context.resources, RESOURCE)
    return runtime.run_of(context.run)


def _load(table: Table, dates: list[date], context: dg.OpExecutionContext) -> Iterator[Any]:
    run, selected = _run_of(context), context.job_def.asset_layer.selected_asset_keys
    # A mistake in any table below should stop the run before this one is written.
    below = [each for each in run.project.below([table]) if asset_key(each.asset) in selected]
    validate([table, *below], run)
    loads = attempt_load(table, dates, run, context.log.info)
    own, others = loads[: len(dates)], loads[len(dates) :]
    log_loads(table, others, context, run)
    published = [each.load_date for each in own if not each.error]
    if published == dates or len(dates) == 1:
        yield from _materializations(table, own, context, run)
        yield from _checks(table, own, context)
    else:  # a yield would speak for every date
        log_loads(table, own, context, run)
        # Dagster skips all that lies below a step which fails, so the good dates go on from here.
        with suppress(dg.Failure), Loader.in_job(context) as loader:
            keys = {key for key in keys_of(set(below) - {table}) if key in selected}
            loader.load(dict.fromkeys(published, keys))
    if outdated := own[-1].outdated:
        context.log.warning(_under_older_rules(table, len(outdated)))
    _conclude(table, loads, dates, context, run)


def _materializations(
    table: Table, loads: list[LoadResult], context: dg.OpExecutionContext, run: Run
) -> Iterator[Any]:
    found, keys = Materializations(table, run), set()
    for each in (each for load in loads for each in found.of_load(load)):
        if each.asset_key in context.selected_asset_keys:
            set_partition_metadata(context, each)
            keys.add(each.asset_key)
        else:  # an op may yield only what was selected
            context.log_event(each)
    yield from (dg.MaterializeResult(asset_key=key) for key in keys)


def _checks(
    table: Table, loads: list[LoadResult], context: dg.OpExecutionContext
) -> Iterator[dg.AssetCheckResult]:
    """Dagster gives a yielded result no partition in a run of several, so there it is the worst."""
    key, day = asset_key(table.asset), None if loads[1:] else loads[0].load_date
    if not day:
        log_checks(table, loads, context)
    found = (result for load in loads for result in load.results)
    worst = {r.check.name: r for r in sorted(found, key=lambda r: r.outcome != Outcome.PASSED)}
    for name, result in worst.items():
        if dg.AssetCheckKey(key, name) in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(asset_key=key, **check_fields(table, result, day))


def _conclude(
    table: Table,
    loads: list[LoadResult],
    dates: list[date],
    context: dg.OpExecutionContext,
    run: Run,
) -> None:
    runtime: Runtime = getattr(context.resources, RESOURCE)
    runtime.alerts.send(loads, run, context.log.warning)
    if loads[0].results or not isinstance(table, Bronze):  # or else its check is still to come
        restate([table], run, context, Reach.KNOWN_DATES)
    if errors := dict.fromkeys(each.error for each in loads[: len(dates)] if each.error):
        whole = not isinstance(table, Bronze) and all(each.error for each in loads)
        unchanged = f"{table.asset} was not changed. " if whole else ""
        raise failure(with_ways_out(unchanged + "\n".join(errors), [table], run))


def _check_all_dates(table: Table, context: dg.OpExecutionContext) -> None:
    """With no partition: loads what waits in the table, and gives each check's worst result."""
    with Loader.in_job(context) as loader:
        loader.catch_up(set(keys_of([table])))
        health, key = find_health(loader.run, [table]), asset_key(table.asset)
        if outdated := health.waiting.outdated.get(table):
            context.log.warning(_under_older_rules(table, len(outdated)))
        for each in health.checks()[table]:
            selected = dg.AssetCheckKey(key, each.check.name) in context.selected_asset_check_keys
            if selected and each.results:
                counts = zip(*((r.total, r.failed, r.dropped) for r in each.results), strict=True)
                total, failed, dropped = map(sum, counts)
                whole = CheckResult(each.check, total, failed, dropped)
                fields = check_fields(table, whole, None, each.outcome)
                log_evaluations(context, key, None, [fields])  # a yield needs a partition


def _under_older_rules(table: Table, dates: int) -> str:
    return (
        f"{dates} load date(s) of {table.asset} were judged under older rules. "
        "The job replay_table applies today's."
    )
