"""One load of a bronze table: every row of the files that are due, as text."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from datetime import date

from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.results import Counts, LoadResult
from medallion_assets.declarations.tables import Bronze
from medallion_assets.engine.expressions import delivered_in
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.bronze.due_files import (
    UnreadFile,
    landed_files,
    misdated,
    takes_undated_files,
    unread_files,
    with_lying_files,
)
from medallion_assets.loads.bronze.reading import deliver
from medallion_assets.loads.bronze.repair import repair
from medallion_assets.loads.plan import Request, Sizes, cut, differing
from medallion_assets.loads.run import Run
from medallion_assets.sources.ledger import Ledger
from medallion_assets.storage import Entry

_BYTES_PER_ROW = 100  # a guess, as the files are not read yet


def load_bronze(
    table: Bronze, request: Request, stage: Stage, run: Run
) -> tuple[list[LoadResult], list[Request]]:
    """The results of the dates that fit in one commit, and the requests for the others."""
    stored = before = run.lakehouse.open(table.asset, rebuilding=run.full_refresh)
    if stored.damage:
        stored = repair(table, stored, stage, run)
    elif stored.rebuilding:
        stored = run.lakehouse.open(table.asset)
    ledger = Ledger.of(stored)
    if moves := misdated(table, ledger):
        stored = _move_deliveries(stored, moves, stage)
        ledger = Ledger.of(stored)
    landed = landed_files(table, ledger, run)
    unread = unread_files(table, landed, ledger, run)
    sizes: Counter[date] = Counter()
    for file in unread:
        sizes[file.load_date or run.project.today()] += file.entry.size // _BYTES_PER_ROW
    first, *later = cut(request, Sizes(sizes))

    undated_on = next((d for d in first.dates if takes_undated_files(d, ledger, run)), None)
    undated_on = undated_on or (run.project.today() if run.full_refresh else None)
    if (due := _due(unread, first.dates, undated_on, run)) or not stored.exists:
        staged, entered = deliver(table, due, ledger, stored, stage, run)
        if undated_on:
            entered = with_lying_files(table, entered, ledger, landed, undated_on, run)
        stored = publish.append(stored, staged, entered)
    counts = {
        day: Counts(rows_in=stored.rows[day], kept=stored.rows[day])
        for day in {*first.dates, *differing(before.rows, stored.rows)}
    }
    return [LoadResult(asset=table.asset, load_date=d, counts=c) for d, c in counts.items()], later


def _due(
    unread: Iterable[UnreadFile], dates: Container[date], undated_on: date | None, run: Run
) -> dict[Entry, date]:
    """Oldest first, so that deliveries are numbered as if each date had been loaded alone."""
    start, today = run.project.start, run.project.today()
    due = {
        file.entry: day
        for file in unread
        # A date before `start` has no run of its own.
        if (day := file.load_date or undated_on)
        and (day in dates or day < start or (run.full_refresh and day <= today))
    }
    return dict(sorted(due.items(), key=lambda each: each[1]))


def _move_deliveries(stored: StoredTable, moves: Mapping[int, date], stage: Stage) -> StoredTable:
    """Puts deliveries on the load dates that `date_pattern=` now reads in their paths."""
    before = Ledger.of(stored)
    ledger = before.updated({each: {"load_date": day} for each, day in moves.items()})
    days = {*moves.values(), *(before.by_id[each].load_date for each in moves)}
    cases = (F.when(delivered_in(ledger.by_date.get(day, ())), F.lit(day)) for day in days)
    dated = F.coalesce(*cases)
    rows = stage.write(stored.read(days).withColumn(names.LOAD_DATE, dated))
    return publish.replace(stored, rows, days, ledger)
