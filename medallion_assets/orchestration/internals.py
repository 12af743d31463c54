"""Every use that loads make of Dagster's unstable interfaces. The pinned version covers them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import dagster as dg
import sqlalchemy
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)
from dagster._core.errors import DagsterInvariantViolationError
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.storage.event_log.sqlite.sqlite_event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS as BUSY_SECONDS
from dagster_shared.check import CheckError


class InProcessWhenAlone(dg.Definitions):
    """A process for each step would start an engine for each step.

    A merge takes only the fields, in which no executor is set, so it changes no job of the user's.
    """

    def get_repository_def(self) -> dg.RepositoryDefinition:
        return self._in_process.get_repository_def()

    @cached_property
    def _in_process(self) -> dg.Definitions:
        executor = self.executor or dg.in_process_executor
        return dg.Definitions.merge(self, dg.Definitions(executor=executor))


def repository_of(context: dg.OpExecutionContext) -> dg.RepositoryDefinition | None:
    """The code location, with the user's own definitions. A job that is called has none."""
    try:
        return context.repository_def
    except (CheckError, DagsterInvariantViolationError):
        return None


def job_of(
    repository: dg.RepositoryDefinition,
    assets: Iterable[dg.AssetKey],
    checks: Iterable[dg.AssetCheckKey],
) -> dg.JobDefinition:
    job = repository.get_implicit_global_asset_job_def()
    return job.get_subset(asset_selection=set(assets), asset_check_selection=set(checks))


class ShownCheck(NamedTuple):
    """What Dagster has for one check and partition.

    Attributes:
        passed: None if a run was to evaluate it, and has not.
        current: The UI drops a result that is of an earlier materialisation.
    """

    passed: bool | None
    current: bool
    run_id: str


def shown_checks(
    instance: dg.DagsterInstance, keys: Sequence[dg.AssetCheckKey]
) -> dict[tuple[str, str], ShownCheck]:
    """By the check's name and partition."""
    verdicts = {"SUCCEEDED": True, "FAILED": False}
    return {
        (each.check_key.name, each.partition_key): ShownCheck(
            verdicts.get(each.latest_execution_status.value),
            each.is_current,
            each.latest_planned_run_id,
        )
        for each in instance.event_log_storage.get_asset_check_partition_info(keys)
        if each.partition_key
    }


def last_verdicts(
    instance: dg.DagsterInstance,
    keys: Sequence[dg.AssetCheckKey],
    shown: Mapping[tuple[str, str], ShownCheck],
) -> dict[str, bool | None]:
    """Whether each check of one asset passed when last evaluated. None if the UI drops that."""
    verdicts: dict[str, bool | None] = {}
    for key, last in instance.event_log_storage.get_latest_asset_check_execution_by_key(
        keys
    ).items():
        if isinstance(evaluation := last.evaluation, dg.AssetCheckEvaluation):
            if seen := shown.get((key.name, last.partition or "")):
                current = seen.current
            else:
                current = evaluation.target_materialization_data == _target(instance, key.asset_key)
            verdicts[key.name] = evaluation.passed if current else None
    return verdicts


def runs_left_unpassed(
    instance: dg.DagsterInstance, keys: Sequence[dg.AssetCheckKey]
) -> list[dg.DagsterRun]:
    """The runs that were last to execute one of the checks, and failed it or never came to it."""
    last = instance.event_log_storage.get_latest_asset_check_execution_by_key(keys).values()
    ids = {each.run_id for each in last if each.status.value != "SUCCEEDED"}
    return list(filter(None, map(instance.get_run_by_id, ids)))


def unmet_attempts(instance: dg.DagsterInstance, key: dg.AssetKey) -> dict[str, str]:
    """The partitions that a run was to materialise and has not, each with that run's id."""
    log = instance.event_log_storage
    found = log.get_latest_asset_partition_materialization_attempts_without_materializations(key)
    return {partition: run_id for partition, (run_id, _) in found.items()}


def set_partition_metadata(context: dg.OpExecutionContext, of: dg.AssetMaterialization) -> None:
    """For the materialisation that the op is about to yield."""
    step = context.get_step_execution_context()
    step.add_asset_metadata(of.metadata, asset_key=of.asset_key, partition_key=of.partition)


def announce_attempt(context: dg.OpExecutionContext, key: dg.AssetKey, partition: str) -> None:
    """The partition shows as running until it is materialised, and as failed if it never is."""
    planned = AssetMaterializationPlannedData(key, partition=partition)
    step = context.get_step_execution_context().step.key
    event = dg.DagsterEvent.build_asset_materialization_planned_event(
        context.job_name, step, planned
    )
    context.instance.report_dagster_event(event, context.run.run_id, "DEBUG")


def evaluations(
    instance: dg.DagsterInstance,
    key: dg.AssetKey,
    partition: str | None,
    results: Sequence[Mapping[str, Any]],
) -> list[dg.AssetCheckEvaluation]:
    """Each names the partition's latest materialisation, or else the UI would drop it."""
    if not results:
        return []
    target = _target(instance, key, partition)
    return [
        dg.AssetCheckEvaluation(
            key, partition=partition, target_materialization_data=target, **each
        )
        for each in results
    ]


def _target(
    instance: dg.DagsterInstance, key: dg.AssetKey, partition: str | None = None
) -> Target | None:
    only = dg.AssetRecordsFilter(key, asset_partitions=[partition] if partition else None)
    for last in instance.fetch_materializations(only, limit=1).records:
        return Target(storage_id=last.storage_id, run_id=last.run_id, timestamp=last.timestamp)
    return None


def log_evaluations(
    context: dg.OpExecutionContext,
    key: dg.AssetKey,
    partition: str | None,
    results: Sequence[Mapping[str, Any]],
) -> None:
    for evaluation in evaluations(context.instance, key, partition, results):
        context.log_event(evaluation)  # type: ignore[arg-type]


@contextmanager
def event_log_kept_open(instance: dg.DagsterInstance) -> Iterator[None]:
    """Dagster opens SQLite anew, several times for each event, which is most of an event's cost.

    Meanwhile it reuses its connections. Each statement still commits by itself.
    """
    log = instance.event_log_storage
    if not isinstance(log, SqliteEventLogStorage) or "_connect" in vars(log):
        yield
        return
    connect_anew, engines = log._connect, dict[str, sqlalchemy.Engine]()

    @contextmanager
    def connect(shard: str) -> Iterator[sqlalchemy.Connection]:
        if shard not in engines:
            with connect_anew(shard):  # which creates the database
                url, options = log.conn_string_for_shard(shard), {"timeout": BUSY_SECONDS}
                engines[shard] = sqlalchemy.create_engine(url, connect_args=options)
        with log._db_lock, engines[shard].begin() as connection:
            yield connection

    log._connect = connect  # type: ignore[method-assign]
    try:
        yield
    finally:
        del log._connect
        for engine in engines.values():
            engine.dispose()


def write_note(instance: dg.DagsterInstance, name: str, text: str) -> None:
    instance.daemon_cursor_storage.set_cursor_values({name: text})


def read_note(instance: dg.DagsterInstance, name: str) -> str | None:
    return instance.daemon_cursor_storage.get_cursor_values({name}).get(name)


def end_as_failed(instance: dg.DagsterInstance, run: dg.DagsterRun, why: str) -> None:
    instance.report_run_failed(run, why)
    instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
