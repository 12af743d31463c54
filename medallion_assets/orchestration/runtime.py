"""The Dagster resource that connects a run to the declarations."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

import dagster as dg

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.results import LoadReport
from medallion_assets.declarations.tables import Table
from medallion_assets.errors import MedallionError
from medallion_assets.layers.run import Logic, Run
from medallion_assets.orchestration.alerts import Alerts

if TYPE_CHECKING:
    from pyspark.sql.types import StructType

RESOURCE = "medallion"
CATCH_UP_TAG = "medallion/catch_up"
REPLAY_TAG = "medallion/replay"
WITHDRAWING_TAG = "medallion/withdrawing"
ACCEPT_LOSS_TAG = "medallion/accept_loss"
FULL_REFRESH_TAG = "medallion/full_refresh"
SETTLED_BEFORE_TAG = "medallion/settled_before"
_DAGSTER_BACKFILL_TAG = "dagster/backfill"


@dataclass(frozen=True)
class Runtime:
    """`listeners` let the command line follow the loads of a run in its own process."""

    project: Project
    definitions: Callable[[], dg.Definitions]
    listeners: list[Callable[[LoadReport], None]] = field(default_factory=list)
    alerts: Alerts = field(default_factory=Alerts)
    schemas: "dict[Table, StructType | None]" = field(default_factory=dict)
    _logic_of_last_run: dict[str, dict[Table, Logic]] = field(default_factory=dict)

    def announce(self, report: LoadReport) -> None:
        for listener in self.listeners:
            listener(report)

    def run_of(self, run: dg.DagsterRun) -> Run:
        if run.run_id not in self._logic_of_last_run:  # a SQL file may change between runs
            self._logic_of_last_run.clear()
        return Run(
            self.project,
            id=run.run_id,
            backfill=CATCH_UP_TAG in run.tags or _DAGSTER_BACKFILL_TAG in run.tags,
            settled_before=float(run.tags.get(SETTLED_BEFORE_TAG, "inf")),
            replay=run.tags.get(REPLAY_TAG),
            full_refresh=run.tags.get(FULL_REFRESH_TAG, "").lower() == "true",
            accepted_losses=frozenset(run.tags.get(ACCEPT_LOSS_TAG, "").replace(",", " ").split()),
            withdrawing=WITHDRAWING_TAG in run.tags,
            schemas=self.schemas,
            logic=self._logic_of_last_run.setdefault(run.run_id, {}),
        )


def asset_key(asset: str) -> dg.AssetKey:
    return dg.AssetKey(asset.split("/"))


def keys_of(tables: Iterable[Table]) -> list[dg.AssetKey]:
    """The tables' assets, quarantines included."""
    return [asset_key(each) for table in tables for each in (table.asset, table.quarantine) if each]


def load_date_of(run: dg.DagsterRun) -> date:
    partition = run.tags.get("dagster/partition")
    if partition is None:
        raise failure("A run loads one date. Choose one partition, or launch a backfill.")
    return date.fromisoformat(partition)


def failure(message: str) -> dg.Failure:
    return dg.Failure(message, allow_retries=False)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Our errors are complete without the traceback behind them."""
    try:
        yield
    except (MedallionError, OSError) as error:
        raise failure(str(error)) from None
