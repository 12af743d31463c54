"""Run, fix, replay and forget, with the loads that follow, for commands and jobs alike."""

from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Silver
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.validate import validate
from medallion_assets.operations.forget import Withdrawal, withdraw
from medallion_assets.operations.quarantine.fix import Fix, file_corrections
from medallion_assets.operations.quarantine.movement import Movement, movement
from medallion_assets.operations.waiting import find_waiting
from medallion_assets.orchestration.graph import Keys
from medallion_assets.orchestration.loader import Done, Loader


@dataclass(frozen=True)
class Rejudged:
    done: Done
    movement: Movement
    fix: Fix = field(default_factory=lambda: Fix([], 0))


def fix(table: Silver, file: Path, author: str, loader: Loader) -> Rejudged:
    run = loader.run
    validate(run.project.below([table]), run)
    before = run.lakehouse.open(table.quarantine)
    filed = file_corrections(table, file, author, run)
    loader.catch_up(loader.graph.downstream([table]))
    return Rejudged(loader.done, movement(before, run.lakehouse.open(table.quarantine)), filed)


def replay(table: Silver, loader: Loader) -> Rejudged:
    """One load, of the newest load date, judges all load dates in one pass."""
    run = loader.run
    validate(run.project.below([table]), run)
    stored = StoredSilver(table, run)
    if newest := max(stored.state.loads or stored.ledger.by_date, default=None):
        work = {max(newest, run.project.start): loader.graph.downstream([table])}
        loader.load(work, replay=table.asset, withdrawing=True)
    return Rejudged(loader.done, movement(stored.quarantine, run.lakehouse.open(table.quarantine)))


def forget(withdrawal: Withdrawal, loader: Loader) -> Done:
    validate(loader.run.project.below(withdrawal.deliveries), loader.run)
    withdraw(withdrawal, loader.run)
    loader.catch_up(loader.graph.downstream(withdrawal.deliveries), withdrawing=True)
    return loader.done


def load(
    loader: Loader, keys: Keys, *, load_date: date | None = None, full_refresh: bool = False
) -> Done:
    """What `medallion run` does. A full refresh rebuilds every load date in the load of one."""
    loader.run = run = replace(loader.run, full_refresh=False)
    if full_refresh:
        tables = with_upstream(loader.graph.tables_among(keys))
        day = load_date or find_waiting(tables, run).newest or run.project.today()
        loader.load({day: keys}, full_refresh=True)
        if not loader.done.problems:  # a bad file of another date shows only in a load of that date
            loader.catch_up(keys)
    elif load_date:
        loader.load({load_date: keys}, backfill=False)
    else:
        loader.catch_up(keys)
    return loader.done
