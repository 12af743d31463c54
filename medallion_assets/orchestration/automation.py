"""What starts loads with no click: the sensor on waiting work, and the daily schedule."""

import time
from collections.abc import Iterator

import dagster as dg
from pydantic import BaseModel, ValidationError

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Gold
from medallion_assets.declarations.versions import code_version, fingerprint
from medallion_assets.lakehouse.results_log import RESULTS
from medallion_assets.lakehouse.stored_table import open_delta
from medallion_assets.loads.bronze.due_files import TouchedFiles
from medallion_assets.loads.logic_marks import is_marked, logic_mark
from medallion_assets.loads.run import Run
from medallion_assets.operations.health.tables import Health, State, find_health
from medallion_assets.orchestration.alerts import Alerts
from medallion_assets.orchestration.liveness import clear_dead_runs, is_busy
from medallion_assets.orchestration.restating import differs
from medallion_assets.orchestration.runtime import (
    ALSO_DATE_TAG,
    SETTLED_BEFORE_TAG,
    history_mark,
    keys_of,
)

SETTLE_SECONDS = 10
FIRST_PAUSE_SECONDS = 20
_LONGEST_PAUSE_SECONDS = 3600


class _Cursor(BaseModel):
    """
    Attributes:
        touched: The files that were touched, and hashed to find them unchanged.
        work: The fingerprint of the work that the last `tries` runs were asked to do.
        told: That of the problems which no run can mend, and one run has reported.
        agreed: That of the tables and Dagster's history, when they last said the same.
    """

    touched: list[str] = []
    work: str = ""
    tries: int = 0
    asked_at: float = 0
    told: str = ""
    agreed: str = ""

    def pause_left(self) -> float:
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(self.tries - 1, 20), _LONGEST_PAUSE_SECONDS)
        return float(self.asked_at + pause - time.time())


def new_files_sensor(project: Project, job_name: str) -> dg.SensorDefinition:
    @dg.sensor(
        job_name=job_name,
        minimum_interval_seconds=SETTLE_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_files(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Launches load_waiting whenever work waits, and again, ever later, until it is done."""
        clear_dead_runs(context.instance)
        if is_busy(context.instance, keys_of(project.tables)):
            return dg.SensorResult(skip_reason="A run is under way.")
        try:
            cursor = _Cursor.model_validate_json(context.cursor or "{}")
        except ValidationError:  # one of an earlier release
            cursor = _Cursor()
        run = Run(project, settled_before=time.time() - SETTLE_SECONDS, engine_free=True)
        skip_reason = _decide(cursor, run, context.instance)
        tags = {SETTLED_BEFORE_TAG: str(run.settled_before)}
        requests = [] if skip_reason else [dg.RunRequest(tags=tags)]
        return dg.SensorResult(requests, skip_reason, cursor.model_dump_json())

    return new_files


def _decide(cursor: _Cursor, run: Run, instance: dg.DagsterInstance) -> str | None:
    """Why no run is needed now, if none is. It updates the cursor."""
    touched = TouchedFiles(run.landing, cursor.touched)
    health = find_health(run, is_unchanged=touched.is_unchanged)
    cursor.touched = sorted(touched.unchanged)
    work = list(_work(health)) or ["restate"] * _dagster_differs(cursor, health, instance)
    undated = [p.cause for t in health.tables.values() for p in t.problems if not p.load_date]
    news = bool(undated) and fingerprint(undated) != cursor.told
    cursor.told = fingerprint(undated)
    if fingerprint(work) != cursor.work:
        cursor.work, cursor.tries = fingerprint(work), 0
    if news or (work and (not cursor.tries or cursor.pause_left() <= 0)):
        cursor.tries, cursor.asked_at = cursor.tries + 1, time.time()
        return None
    if work:
        return f"The last run left work undone. The next is in {cursor.pause_left():.0f} seconds."
    if blocked := [each.table.asset for each in health.tables.values() if each.problems]:
        return f"{', '.join(blocked)} must be mended first. `medallion status` says how."
    return "Nothing is waiting."


def _work(health: Health) -> Iterator[object]:
    """All that a run may get done. A rule that broke would only break again."""
    run, today = health.run, health.run.project.today()
    if Alerts().are_pending(run):
        yield "alerts"
    for table, own in health.tables.items():
        if table in health.waiting.stopped or own.held_back_by:
            continue
        days = {day for day in own.dates_in(State.WAITING) if day <= today}
        days.update(
            each.load_date for each in own.problems if each.worth_retrying and each.load_date
        )
        files = [
            (file.entry.path, file.entry.signature)
            for day in sorted(days)
            for file in health.waiting.files.get(day, ())
            if file.table is table
        ]
        if days:
            yield table, code_version(table), sorted(days), files
        follows_logic = isinstance(table, Gold) and health.waiting.loaded[table]
        if (
            (follows_logic or own.dates_in(State.BLOCKED))
            and table.upstream
            and not is_marked(table, run)
        ):
            yield table, logic_mark(table, run)


def _dagster_differs(cursor: _Cursor, health: Health, instance: dg.DagsterInstance) -> bool:
    """Comparing reads all results, so it is done only when either side has changed."""
    run, tables = health.run, list(health.tables)
    results = open_delta(run.lakehouse, RESULTS)
    now = fingerprint(
        results and (results.metadata().id, results.version()),
        [sorted(each.load_dates.items()) for each in health.tables.values()],
        [len(each.problems) for each in health.tables.values()],
        history_mark(instance, keys_of(tables)),
    )
    if now != cursor.agreed and not differs(tables, run, instance):
        cursor.agreed = now
    return now != cursor.agreed


def daily_schedule(project: Project, job_name: str, cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(job_name=job_name, cron_schedule=cron, execution_timezone=project.timezone)
    def daily_load() -> dg.RunRequest:
        """Loads today, and every earlier date that has work waiting."""
        settled_before = time.time() - SETTLE_SECONDS
        return dg.RunRequest(
            tags={ALSO_DATE_TAG: str(project.today()), SETTLED_BEFORE_TAG: str(settled_before)}
        )

    return daily_load
