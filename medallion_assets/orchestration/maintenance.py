"""Maintenance as a job, and its weekly schedule."""

import dagster as dg
from pydantic import Field

from medallion_assets.declarations.project import Project
from medallion_assets.operations.maintain import maintain, require_no_errors
from medallion_assets.orchestration.runtime import (
    RESOURCE,
    RESOURCES,
    Runtime,
    our_job,
    plain_failures,
)


class MaintainConfig(dg.Config):
    keep_days: int | None = Field(
        None,
        ge=0,
        description="How far back time travel reaches. Tables remember a number above 7. "
        "Default: that number, or 7.",
    )


@dg.op(name="maintain", required_resource_keys=RESOURCES)
def _maintain(context: dg.OpExecutionContext, config: MaintainConfig) -> None:
    runtime: Runtime = getattr(context.resources, RESOURCE)
    with plain_failures():
        done = maintain(runtime.run_of(context.run), config.keep_days)
        for each in done:
            context.log.info(str(each))
        require_no_errors(done)


@our_job(description="Compacts, checkpoints and vacuums every table.")
def maintain_tables() -> None:
    _maintain()


def weekly_maintenance(project: Project) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name="weekly_maintenance",
        job=maintain_tables,
        cron_schedule="0 4 * * 0",
        execution_timezone=project.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
