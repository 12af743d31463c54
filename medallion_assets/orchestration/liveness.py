"""Which of our runs are alive. Dagster keeps a killed run as started, in a slot of its queue."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import suppress

import dagster as dg

from medallion_assets.orchestration.internals import (
    end_as_failed,
    event_log_kept_open,
    read_note,
    write_note,
)
from medallion_assets.orchestration.runtime import CATCH_UP_TAG, PARENT_RUN_TAG

BEAT_SECONDS = 5
DEAD_AFTER_SECONDS = 30
_LONGEST_START = 300
_RESTING = "resting"
_STARTED = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
_NOT_STARTED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING")]


@dg.resource(description="Shows that the run's process is alive, and keeps its event log open.")
def heartbeat(context: dg.InitResourceContext) -> Iterator[None]:
    instance, stopped = context.instance, threading.Event()
    if instance is None or instance.is_ephemeral or context.run is None:
        yield
        return
    name = _note_of(context.run.run_id)

    def beat() -> None:
        while not stopped.wait(BEAT_SECONDS):
            with suppress(Exception):  # a busy database must not end the beats
                write_note(instance, name, str(time.time()))

    write_note(instance, name, str(time.time()))
    thread = threading.Thread(target=beat, name="medallion-heartbeat", daemon=True)
    thread.start()
    try:
        with event_log_kept_open(instance):
            yield
    finally:
        stopped.set()
        thread.join()
        write_note(instance, name, _RESTING)  # the run may go on, with steps of the user's


def clear_dead_runs(instance: dg.DagsterInstance) -> None:
    for record in instance.get_run_records(dg.RunsFilter(statuses=_STARTED)):
        run, silence = record.dagster_run, _silence(instance, record.dagster_run)
        never_beat = CATCH_UP_TAG in run.tags and _age(record) > _LONGEST_START
        if never_beat if silence is None else silence > DEAD_AFTER_SECONDS:
            end_as_failed(instance, run, "Its process is gone. Its work is left for the next run.")


def is_busy(instance: dg.DagsterInstance, keys: Collection[dg.AssetKey]) -> bool:
    """Whether a run that works on these tables is alive, or is about to start."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=[*_STARTED, *_NOT_STARTED])):
        run, silence = record.dagster_run, _silence(instance, record.dagster_run)
        ours = CATCH_UP_TAG in run.tags or not set(keys).isdisjoint(run.asset_selection or ())
        starting = run.status == dg.DagsterRunStatus.QUEUED or _age(record) < _LONGEST_START
        if (ours and starting) if silence is None else silence <= DEAD_AFTER_SECONDS:
            return True
    return False


def _silence(instance: dg.DagsterInstance, run: dg.DagsterRun) -> float | None:
    """The seconds since its last beat. None if no process of ours is to beat for it now."""
    parent = run.tags.get(PARENT_RUN_TAG)
    note = read_note(instance, _note_of(parent or run.run_id))
    return None if note is None or note == _RESTING else time.time() - float(note)


def _age(record: dg.RunRecord) -> float:
    return time.time() - record.update_timestamp.timestamp()


def _note_of(run_id: str) -> str:
    return f"medallion/heartbeat/{run_id}"
