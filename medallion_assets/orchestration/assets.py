"""Each declared table as a Dagster asset, with its quarantine and its checks."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import dagster as dg

from medallion_assets.declarations.results import LoadReport
from medallion_assets.declarations.tables import Bronze, Silver, Table
from medallion_assets.layers.bronze.files_check import check_files
from medallion_assets.layers.load import load
from medallion_assets.layers.run import Run
from medallion_assets.layers.sensitive import doubtful_headings
from medallion_assets.layers.validate import validate
from medallion_assets.orchestration.metadata import check_fields, table_metadata
from medallion_assets.orchestration.runtime import (
    RESOURCE,
    Runtime,
    asset_key,
    failure,
    load_date_of,
    plain_failures,
)
from medallion_assets.orchestration.specs import Partitions, asset_specs, check_specs


def table_assets(
    table: Table, partitions: Partitions, fresh_for: timedelta | None
) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=f"{table.layer}__{table.name}",
        specs=asset_specs(table, partitions, fresh_for),
        check_specs=[] if isinstance(table, Bronze) else check_specs(table, partitions),
        required_resource_keys={RESOURCE},
        can_subset=True,
    )
    def load_table(context: dg.AssetExecutionContext) -> Iterator[Any]:
        runtime: Runtime = getattr(context.resources, RESOURCE)
        run = runtime.run_of(context.run)
        with plain_failures():
            validate(_selected_below(table, context, run), run)
            reports = load(table, load_date_of(context.run), run)
        for report in reports:
            runtime.announce(report)
        runtime.alerts.send(reports, run, context.log.warning)
        yield from _events(table, reports, context, run)
        if outdated := reports[0].outdated:
            context.log.warning(
                f"{len(outdated)} load date(s) of {table.asset} were judged under older rules. "
                "The job replay_table applies today's."
            )
        if reports[0].error:
            raise failure(f"{table.asset} was not changed. {reports[0].error}")

    return load_table


def files_check(table: Bronze, partitions: Partitions) -> dg.AssetChecksDefinition:
    """A step of its own, so that it can fail the run while silver goes on."""

    @dg.multi_asset_check(
        name=f"bronze__{table.name}__files",
        specs=check_specs(table, partitions),
        required_resource_keys={RESOURCE},
    )
    def check(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        runtime: Runtime = getattr(context.resources, RESOURCE)
        run = runtime.run_of(context.run)
        with plain_failures():
            report = check_files(table, load_date_of(context.run), run)
        runtime.announce(report)
        runtime.alerts.send([report], run, context.log.warning)
        yield dg.AssetCheckResult(**check_fields(report.results[0], report))
        if report.error:
            raise failure(report.error)

    return check


def _selected_below(table: Table, context: dg.AssetExecutionContext, run: Run) -> list[Table]:
    """A slip in any of these should stop the run before `table` is written."""
    selected = context.job_def.asset_layer.selected_asset_keys
    return [each for each in run.project.below([table]) if asset_key(each.asset) in selected]


def _events(
    table: Table, reports: list[LoadReport], context: dg.AssetExecutionContext, run: Run
) -> Iterator[Any]:
    """An op may yield only what was selected, for its own partition. The rest is logged."""
    written = {asset for report in reports for asset in _written(table, report)}
    # A full refresh that is blocked leaves a damaged quarantine as it was.
    stored = {asset: run.lakehouse.open(asset, rebuilding=run.full_refresh) for asset in written}
    log: Callable[[Any], None] = context.op_execution_context.log_event
    unlisted = {name for each in stored.values() for name in doubtful_headings(table, each, run)}
    first, last = run.project.start, max(run.project.today(), reports[0].load_date)
    for report in (each for each in reports if first <= each.load_date <= last):  # has a partition
        own = report is reports[0]
        partition = report.load_date.isoformat()
        for asset in _written(table, report):
            key, metadata = asset_key(asset), table_metadata(stored[asset], report, unlisted)
            if own and key in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=key, metadata=metadata)
            else:
                log(dg.AssetMaterialization(key, partition=partition, metadata=metadata))
        key = asset_key(table.asset)
        for result in report.results:
            if dg.AssetCheckKey(key, result.check.name) not in context.selected_asset_check_keys:
                continue
            if own:
                yield dg.AssetCheckResult(asset_key=key, **check_fields(result, report))
            else:
                log(
                    dg.AssetCheckEvaluation(
                        key, partition=partition, **check_fields(result, report)
                    )
                )


def _written(table: Table, report: LoadReport) -> list[str]:
    if not report.error:
        return list(filter(None, (table.asset, table.quarantine)))
    return [table.quarantine] if isinstance(table, Silver) and report.results else []
