"""What starts loads with no click: the sensor on new files, and the daily schedule."""

import json
import time
from collections.abc import Iterator
from typing import Any

import dagster as dg

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Bronze
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.layers.bronze.due_files import TouchedFiles
from medallion_assets.layers.run import Run
from medallion_assets.layers.waiting import find_waiting
from medallion_assets.orchestration.runtime import CATCH_UP_TAG, SETTLED_BEFORE_TAG, keys_of

SETTLE_SECONDS = 10


def new_files_sensor(project: Project, job: Any) -> dg.SensorDefinition:
    bronzes = [table for table in project.tables if isinstance(table, Bronze)]

    @dg.sensor(
        job=job,
        minimum_interval_seconds=SETTLE_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_files(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Launches a run for each load date that has a new or changed file."""
        run = _settled_run(project)
        touched = TouchedFiles(run.landing, json.loads(context.cursor or "[]"))
        requests = []
        for day, unread in sorted(find_waiting(bronzes, run).files.items()):
            new = [file for file in unread if not touched.is_unchanged(file)]
            if new and day <= project.today():
                versions = [
                    (each.table.asset, each.entry.path, each.entry.signature) for each in new
                ]
                requests.append(
                    dg.RunRequest(
                        run_key=f"{day}-{fingerprint(versions)}",
                        partition_key=day.isoformat(),
                        asset_selection=keys_of(project.below({each.table for each in new})),
                        tags=_tags(run),
                    )
                )
        return dg.SensorResult(
            run_requests=requests,
            skip_reason=None if requests else "No new file has settled.",
            cursor=json.dumps(sorted(touched.unchanged)),
        )

    return new_files


def daily_schedule(project: Project, job: Any, cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(job=job, cron_schedule=cron, execution_timezone=project.timezone)
    def daily_load() -> Iterator[dg.RunRequest]:
        """Loads today, and every earlier date that has work waiting."""
        run, today = _settled_run(project), project.today()
        for day in sorted({today, *find_waiting(project.tables, run).dates}):
            if day <= today:
                yield dg.RunRequest(run_key=str(day), partition_key=str(day), tags=_tags(run))

    return daily_load


def _settled_run(project: Project) -> Run:
    return Run(project, settled_before=time.time() - SETTLE_SECONDS, engine_free=True)


def _tags(run: Run) -> dict[str, str]:
    return {CATCH_UP_TAG: "true", SETTLED_BEFORE_TAG: str(run.settled_before)}
