"""Fix, replay, forget and full refresh, with the loads that follow, for commands and jobs."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import dagster as dg

from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Silver
from medallion_assets.layers.review.fix import Fix, file_corrections
from medallion_assets.layers.review.forget import Withdrawal, withdraw
from medallion_assets.layers.review.movement import Movement, movement
from medallion_assets.layers.silver.state import StoredSilver
from medallion_assets.layers.validate import validate
from medallion_assets.layers.waiting import find_waiting
from medallion_assets.orchestration.catch_up import LaunchAll, catch_up
from medallion_assets.orchestration.launcher import Finished, Launcher
from medallion_assets.orchestration.runtime import (
    CATCH_UP_TAG,
    FULL_REFRESH_TAG,
    REPLAY_TAG,
    WITHDRAWING_TAG,
)


@dataclass(frozen=True)
class Rejudged:
    runs: list[Finished]
    movement: Movement
    fix: Fix = field(default_factory=lambda: Fix([], 0))


def fix(
    table: Silver, file: Path, author: str, launcher: Launcher, launch_all: LaunchAll
) -> Rejudged:
    run = launcher.run
    validate(run.project.below([table]), run)
    before = run.lakehouse.open(table.quarantine)
    filed = file_corrections(table, file, author, run)
    runs = catch_up(launcher, launcher.downstream([table]), launch_all)
    return Rejudged(runs, movement(before, run.lakehouse.open(table.quarantine)), filed)


def replay(table: Silver, launcher: Launcher, launch_all: LaunchAll) -> Rejudged:
    """One run, on the newest load date, judges all load dates in one pass."""
    run = launcher.run
    validate(run.project.below([table]), run)
    stored = StoredSilver(table, run)
    runs = []
    if newest := max(stored.state.loads or stored.ledger.by_date, default=None):
        tags = {CATCH_UP_TAG: "true", REPLAY_TAG: table.asset, WITHDRAWING_TAG: "true"}
        runs = launch_all({max(newest, run.project.start): launcher.downstream([table])}, tags)
    return Rejudged(runs, movement(stored.quarantine, run.lakehouse.open(table.quarantine)))


def forget(withdrawal: Withdrawal, launcher: Launcher, launch_all: LaunchAll) -> list[Finished]:
    run = launcher.run
    validate(run.project.below(withdrawal.deliveries), run)
    withdraw(withdrawal, run)
    below = launcher.downstream(withdrawal.deliveries)
    return catch_up(launcher, below, launch_all, tags={WITHDRAWING_TAG: "true"})


def full_refresh(
    launcher: Launcher, keys: set[dg.AssetKey], load_date: date | None, launch_all: LaunchAll
) -> list[Finished]:
    """One run rebuilds every load date. It is that of `load_date`, or else of the newest."""
    run, tables = launcher.run, launcher.tables_among(keys)
    validate(tables, run)
    day = load_date or find_waiting(with_upstream(tables), run).newest or run.project.today()
    runs = launch_all({day: keys}, {CATCH_UP_TAG: "true", FULL_REFRESH_TAG: "true"})
    # A bad file of another date shows only in a run of that date.
    return runs + catch_up(launcher, keys, launch_all) if runs[0].succeeded else runs
