"""What Dagster shows of a table before it has run."""

from collections.abc import Mapping
from datetime import timedelta

import dagster as dg

from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.versions import code_version
from medallion_assets.orchestration.io_manager import IO_MANAGER
from medallion_assets.orchestration.runtime import asset_key

Partitions = dg.TimeWindowPartitionsDefinition


def daily_partitions(project: Project) -> Partitions:
    return dg.DailyPartitionsDefinition(
        start_date=project.start.isoformat(), timezone=project.timezone, end_offset=1
    )


def asset_specs(
    table: Table, partitions: Partitions, fresh_for: timedelta | None, groups: Mapping[str, str]
) -> list[dg.AssetSpec]:
    def spec(asset: str, description: str) -> dg.AssetSpec:
        return dg.AssetSpec(
            asset_key(asset),
            deps=[asset_key(upstream.asset) for upstream in table.upstream],
            description=description,
            group_name=groups[asset],
            code_version=code_version(table),
            partitions_def=partitions,
            kinds={"pyspark", "deltalake", asset.split("/")[0]},  # a box shows no key prefix
            metadata={"partition_expr": LOAD_DATE},
            skippable=True,
        ).with_io_manager_key(IO_MANAGER)

    specs = [spec(table.asset, table.description or _description(table))]
    if fresh_for and isinstance(table, Gold):
        policy = dg.FreshnessPolicy.time_window(fail_window=fresh_for, warn_window=fresh_for * 0.75)
        specs[0] = specs[0].replace_attributes(freshness_policy=policy)
    if table.quarantine:
        specs.append(spec(table.quarantine, f"The rows that {table.asset} rejects, and why."))
    return specs


def check_specs(table: Table, partitions: Partitions) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            check.name,
            asset=asset_key(table.asset),
            description=f"{check.action}: {check.condition}",
            # One bad file fails the run, but does not hold up the other files' rows.
            blocking=check.action == Action.FAIL and not isinstance(table, Bronze),
            partitions_def=partitions,
        )
        for check in checks_of(table)
    ]


def _description(table: Table) -> str:
    if isinstance(table, Bronze):
        return f"Every row of `{'`, `'.join(table.files)}`, as text."
    if isinstance(table, Silver):
        return f"The typed rows of {table.source.asset} that pass its rules."
    return f"Computed from {', '.join(upstream.asset for upstream in table.upstream)}."
