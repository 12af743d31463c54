"""Rebuilds the reports after loads. It reads Dagster's history alone, and opens no table."""

from typing import Any

import dagster as dg

from medallion_assets.declarations.project import Project
from medallion_assets.orchestration.liveness import is_busy
from medallion_assets.orchestration.runtime import history_mark, keys_of


def reports_sensor(project: Project, job: Any) -> dg.SensorDefinition:
    keys = keys_of(project.tables)

    @dg.sensor(job=job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def refresh_reports(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Builds the reports once a load has ended, well or badly, and none is running."""
        loads = history_mark(context.instance, keys)
        if loads in ("", context.cursor):
            return dg.SensorResult(skip_reason="No load since the last build.")
        if is_busy(context.instance, keys):
            return dg.SensorResult(skip_reason="A load or a build is running.")
        return dg.SensorResult(run_requests=[dg.RunRequest()], cursor=loads)

    return refresh_reports
