"""One load of a bronze table: every row of the files that are due, as text."""

from collections.abc import Mapping
from datetime import date

from medallion_assets.declarations import names
from medallion_assets.declarations.results import Counts, LoadResult
from medallion_assets.declarations.tables import Bronze
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.bronze.due_files import (
    landed_files,
    misdated,
    takes_undated_files,
    unread_files,
    with_lying_files,
)
from medallion_assets.loads.bronze.reading import deliver, load_date_by_delivery
from medallion_assets.loads.bronze.repair import repair
from medallion_assets.loads.run import Run
from medallion_assets.sources.ledger import Ledger
from medallion_assets.storage import Entry


def load_bronze(table: Bronze, load_date: date, run: Run) -> list[LoadResult]:
    """Returns the report of `load_date`, then those of other dates whose rows changed."""
    with run.lakehouse.writing(table.asset) as stage:
        stored = before = run.lakehouse.open(table.asset, rebuilding=run.full_refresh)
        if stored.damage:
            stored = repair(table, stored, stage, run)
        elif stored.rebuilding:
            stored = run.lakehouse.open(table.asset)
        if moves := misdated(table, Ledger.of(stored)):
            stored = _move_deliveries(stored, moves, stage)
        stored = _deliver_due_files(table, load_date, stored, stage, run)
    others = {day for day in {*before.rows, *stored.rows} if before.rows[day] != stored.rows[day]}
    return [
        LoadResult(
            asset=table.asset,
            load_date=day,
            counts=Counts(rows_in=stored.rows[day], kept=stored.rows[day]),
        )
        for day in (load_date, *sorted(others - {load_date}))
    ]


def _deliver_due_files(
    table: Bronze, load_date: date, stored: StoredTable, stage: Stage, run: Run
) -> StoredTable:
    before, start, today = Ledger.of(stored), run.project.start, run.project.today()
    landed = landed_files(table, before, run)
    undated_on = load_date if takes_undated_files(load_date, before, run) else None
    undated_on = undated_on or (today if run.full_refresh else None)
    due: dict[Entry, date] = {}
    for file in unread_files(table, landed, before, run):
        day = file.load_date or undated_on
        # A date before `start` has no run of its own.
        if day and (day == load_date or day < start or (run.full_refresh and day <= today)):
            due[file.entry] = day
    if not due and stored.exists:
        return stored
    staged, ledger = deliver(table, due, before, stored, stage, run)
    if undated_on:
        ledger = with_lying_files(table, ledger, before, landed, undated_on, run)
    return publish.append(stored, staged, ledger)


def _move_deliveries(stored: StoredTable, moves: Mapping[int, date], stage: Stage) -> StoredTable:
    """Puts deliveries on the load dates that `date_pattern=` now reads in their paths."""
    before = Ledger.of(stored)
    ledger = before.updated({each: {"load_date": day} for each, day in moves.items()})
    days = {*moves.values(), *(before.by_id[each].load_date for each in moves)}
    dated = load_date_by_delivery({day: ledger.by_date.get(day, ()) for day in days})
    rows = stage.write(stored.read(days).withColumn(names.LOAD_DATE, dated))
    return publish.replace(stored, rows, days, state=ledger)
