"""The Dagster resource that connects a run to the declarations."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any

import dagster as dg

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Table
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.errors import MedallionError
from medallion_assets.loads.run import Logic, Run
from medallion_assets.operations.health.problems import ways_in_words
from medallion_assets.operations.health.tables import find_health
from medallion_assets.orchestration.alerts import Alerts

if TYPE_CHECKING:
    from pyspark.sql.types import StructType

RESOURCE = "medallion"
HEARTBEAT = "medallion_heartbeat"
RESOURCES = {RESOURCE, HEARTBEAT}
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
PARTITION_TAG = "dagster/partition"
PARENT_RUN_TAG = "medallion/parent_run"
ALSO_DATE_TAG = "medallion/also_date"
CATCH_UP_TAG = "medallion/catch_up"
ACCEPT_LOSS_TAG = "medallion/accept_loss"
FULL_REFRESH_TAG = "medallion/full_refresh"
SETTLED_BEFORE_TAG = "medallion/settled_before"
_RANGE_TAGS = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")
_BACKFILL_TAGS = {CATCH_UP_TAG, "dagster/backfill"}


@dataclass(frozen=True)
class Runtime:
    project: Project
    definitions: Callable[[], dg.Definitions]
    alerts: Alerts = field(default_factory=Alerts)
    schemas: "dict[Table, StructType | None]" = field(default_factory=dict)
    _logic_of_last_run: dict[str, dict[Table, Logic]] = field(default_factory=dict)

    def run_of(self, run: dg.DagsterRun) -> Run:
        if run.run_id not in self._logic_of_last_run:  # a SQL file may change between runs
            self._logic_of_last_run.clear()
        return Run(
            self.project,
            id=run.run_id,
            backfill=not _BACKFILL_TAGS.isdisjoint(run.tags) or len(load_dates_of(run)) > 1,
            settled_before=float(run.tags.get(SETTLED_BEFORE_TAG, "inf")),
            full_refresh=run.tags.get(FULL_REFRESH_TAG, "").lower() == "true",
            accepted_losses=frozenset(run.tags.get(ACCEPT_LOSS_TAG, "").replace(",", " ").split()),
            schemas=self.schemas,
            logic=self._logic_of_last_run.setdefault(run.run_id, {}),
        )


def our_job(description: str, name: str | None = None) -> Callable[[Any], dg.JobDefinition]:
    """In one process, as a process for each step would start an engine for each step."""
    return dg.job(
        name=name,
        description=description,
        executor_def=dg.in_process_executor,
        run_tags={CATCH_UP_TAG: "true"},
    )


def our_asset_job(name: str, selection: Any, description: str) -> Any:
    return dg.define_asset_job(
        name, selection, description=description, executor_def=dg.in_process_executor
    )


def asset_key(asset: str) -> dg.AssetKey:
    return dg.AssetKey(asset.split("/"))


def keys_of(tables: Iterable[Table]) -> list[dg.AssetKey]:
    """The tables' assets, quarantines included."""
    return [asset_key(each) for table in tables for each in (table.asset, table.quarantine) if each]


def history_mark(instance: dg.DagsterInstance, keys: Sequence[dg.AssetKey]) -> str:
    """Changes with each load of these assets, even one that fails. Empty if there was none."""
    entries = [record.asset_entry for record in instance.get_asset_records(keys)]
    loads = sorted(
        (each.asset_key.to_string(), each.last_run_id, each.last_materialization_storage_id)
        for each in entries
    )
    return fingerprint(loads) if loads else ""


def load_dates_of(run: dg.DagsterRun) -> list[date]:
    """Its partition, or each of its range."""
    ends = (run.tags.get(tag) or run.tags.get(PARTITION_TAG) for tag in _RANGE_TAGS)
    days = [date.fromisoformat(end).toordinal() for end in ends if end]
    return list(map(date.fromordinal, range(days[0], days[-1] + 1))) if days else []


def with_ways_out(error: str, tables: Collection[Table], run: Run) -> str:
    """Adds the steps that mend the newest problem of each of the tables."""
    health = find_health(replace(run, engine_free=True, full_refresh=False), tables)
    newest = (problem for table in tables for problem in health.tables[table].problems[-1:])
    return "\n\n".join([error, *dict.fromkeys(map(ways_in_words, newest))])


def errors_of(result: dg.ExecuteInProcessResult) -> list[str]:
    """Our own failures need no traceback; of any other, the frames outside libraries."""
    errors = []
    for event in result.get_step_failure_events():
        if (error := event.step_failure_data.error) is None:
            continue
        if (failed := event.step_failure_data.user_failure_data) and failed.description:
            errors.append(failed.description)
        else:
            cause = error.cause or error
            frames = [frame for frame in cause.stack if "site-packages" not in frame]
            errors.append(("".join(frames[-3:]) + cause.message).strip())
    if errors or result.success:
        return errors
    return [event.message or "" for event in result.all_events if event.is_failure]


def failure(message: str) -> dg.Failure:
    return dg.Failure(message, allow_retries=False)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Our errors are complete without the traceback behind them."""
    try:
        yield
    except (MedallionError, OSError) as error:
        raise failure(str(error)) from None
