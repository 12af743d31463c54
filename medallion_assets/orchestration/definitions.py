"""From declarations to a Dagster code location."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import dagster as dg

from medallion_assets.declarations.dashboard import Dashboard, dashboards_of
from medallion_assets.declarations.groups import asset_groups
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Bronze, Table
from medallion_assets.orchestration.action_jobs import (
    fix_rows,
    forget_file,
    load_waiting,
    replay_table,
)
from medallion_assets.orchestration.assets import files_check, table_assets
from medallion_assets.orchestration.automation import daily_schedule, new_files_sensor
from medallion_assets.orchestration.downloads import download_definitions
from medallion_assets.orchestration.internals import InProcessWhenAlone
from medallion_assets.orchestration.io_manager import IO_MANAGER, tables_io_manager
from medallion_assets.orchestration.jobs import gold_jobs, load_all_job
from medallion_assets.orchestration.liveness import heartbeat
from medallion_assets.orchestration.maintenance import maintain_tables, weekly_maintenance
from medallion_assets.orchestration.reports import report_assets, reports_job
from medallion_assets.orchestration.reports_sensor import reports_sensor
from medallion_assets.orchestration.runtime import HEARTBEAT, RESOURCE, Runtime
from medallion_assets.orchestration.specs import daily_partitions
from medallion_assets.orchestration.storage_config import storage_variables
from medallion_assets.sources.downloads.declaration import Download


def build_definitions(
    tables: Iterable[Table],
    *,
    start: str | date,
    timezone: str = "UTC",
    schedule: str = "0 6 * * *",
    fresh_for: timedelta | None = timedelta(days=2),
    downloads: Iterable[Download] = (),
    dashboards: Iterable[Dashboard] = (),
    storage: dg.Config | None = None,
) -> dg.Definitions:
    """Assets, checks, reports, jobs, sensors and a schedule for `tables` and all their upstream.

    Call it once for a code location, and add your own assets with `dg.Definitions.merge`.

    Args:
        tables: Bronze, silver or gold declarations.
        start: The first load date.
        timezone: Where a load date begins and ends, and the zone of schedules.
        schedule: The cron line of the daily schedule, which starts switched off.
        fresh_for: A gold table that has not been materialised for this long fails its freshness
            policy, and warns at three quarters of it.
        downloads: What `ma.download` returns. Each becomes a job, and perhaps a schedule.
        dashboards: What `ma.dashboard` returns. Each becomes an asset, beside the quality report.
        storage: dagster-deltalake's `S3Config`, `AzureConfig` or `GcsConfig`, if credentials are
            not in the usual environment variables.
    """
    project = Project.of(tables, start=start, timezone=timezone)
    project = replace(
        project,
        storage=partial(storage_variables, storage),
        dashboards=tuple(dashboards_of(project.tables, dashboards)),
    )
    partitions = daily_partitions(project)
    # Dagster warns of partitioned checks whenever it copies one; the pinned version covers that.
    warnings.filterwarnings("ignore", ".*partitions_def.*AssetCheckSpec", dg.PreviewWarning)
    warnings.filterwarnings("ignore", ".*backfill_policy", dg.BetaWarning)
    bronzes = [table for table in project.tables if isinstance(table, Bronze)]
    download_jobs, download_schedules = download_definitions(list(downloads), project)
    groups = asset_groups(project)
    assets = [table_assets(table, partitions, fresh_for, groups) for table in project.tables]
    build_reports = reports_job()
    definitions: dg.Definitions = InProcessWhenAlone(
        assets=assets + report_assets(project, groups),
        asset_checks=[files_check(table, partitions) for table in bronzes],
        jobs=[
            load_waiting,
            load_all_job(project),
            *gold_jobs(project),
            *download_jobs,
            fix_rows,
            replay_table,
            forget_file,
            build_reports,
            maintain_tables,
        ],
        sensors=[
            new_files_sensor(project, load_waiting.name),
            reports_sensor(project, build_reports),
        ],
        schedules=[
            daily_schedule(project, load_waiting.name, schedule),
            weekly_maintenance(project),
            *download_schedules,
        ],
        resources={
            RESOURCE: Runtime(project, lambda: definitions),
            HEARTBEAT: heartbeat,
            IO_MANAGER: tables_io_manager,
        },
    )
    return definitions
