"""Each declared table as a Dagster asset, with its quarantine and its checks."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import dagster as dg

from medallion_assets.declarations.results import CheckResult, LoadResult
from medallion_assets.declarations.tables import Bronze, Table
from medallion_assets.loads.run import Run
from medallion_assets.loads.validate import validate
from medallion_assets.operations.health.tables import find_health
from medallion_assets.orchestration.internals import log_evaluations
from medallion_assets.orchestration.loader import Loader
from medallion_assets.orchestration.metadata import Materializations, check_fields
from medallion_assets.orchestration.recording import (
    attempt_files_check,
    attempt_load,
    log_reports,
)
from medallion_assets.orchestration.restating import restate
from medallion_assets.orchestration.runtime import (
    RESOURCE,
    RESOURCES,
    Runtime,
    asset_key,
    failure,
    keys_of,
    load_date_of,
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
        pool=f"medallion_{table.layer}_{table.name}",
    )
    def load_table(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with plain_failures():
            if day := load_date_of(context.run):
                yield from _load(table, day, context.op_execution_context)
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
            if day := load_date_of(context.run):
                run = _run_of(context.op_execution_context)
                report = attempt_files_check(table, day, run)
                yield from _results(table, report, context.op_execution_context)
                _conclude(table, [report], context.op_execution_context, run)
            else:
                _check_all_dates(table, context.op_execution_context)

    return check


def _run_of(context: dg.OpExecutionContext) -> Run:
    runtime: Runtime = getattr(context.resources, RESOURCE)
    return runtime.run_of(context.run)


def _load(table: Table, day: date, context: dg.OpExecutionContext) -> Iterator[Any]:
    run, selected = _run_of(context), context.job_def.asset_layer.selected_asset_keys
    # A mistake in any table below should stop the run before this one is written.
    below = [each for each in run.project.below([table]) if asset_key(each.asset) in selected]
    validate([table, *below], run)
    own, *others = reports = attempt_load(table, day, run)
    log_reports(table, others, context, run)
    for each in Materializations(table, run).of_report(own):
        if each.asset_key in context.selected_asset_keys:
            yield dg.MaterializeResult(asset_key=each.asset_key, metadata=each.metadata)
        else:  # an op may yield only what was selected
            context.log_event(each)
    yield from _results(table, own, context)
    if own.outdated:
        context.log.warning(_under_older_rules(table, len(own.outdated)))
    _conclude(table, reports, context, run)


def _results(
    table: Table, report: LoadResult, context: dg.OpExecutionContext
) -> Iterator[dg.AssetCheckResult]:
    key = asset_key(table.asset)
    for result in report.results:
        if dg.AssetCheckKey(key, result.check.name) in context.selected_asset_check_keys:
            yield dg.AssetCheckResult(
                asset_key=key, **check_fields(table, result, report.load_date)
            )


def _conclude(
    table: Table, reports: list[LoadResult], context: dg.OpExecutionContext, run: Run
) -> None:
    runtime: Runtime = getattr(context.resources, RESOURCE)
    runtime.alerts.send(reports, run, context.log.warning)
    if reports[0].results or not isinstance(table, Bronze):  # or else its check is still to come
        restate([table], run, context, if_in_doubt=True)
    if error := reports[0].error:
        unchanged = "" if isinstance(table, Bronze) else f"{table.asset} was not changed. "
        raise failure(with_ways_out(unchanged + error, [table], run))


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
