"""What work is waiting, found from file listings, table state and the plans of users' functions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.errors import LoadError
from medallion_assets.landing.discovery import matches
from medallion_assets.layers.bronze.due_files import (
    UnreadFile,
    landed_files,
    misdated,
    unread_files,
)
from medallion_assets.layers.bronze.files_check import file_problems
from medallion_assets.layers.bronze.ledger import Ledger
from medallion_assets.layers.gold.state import StoredGold
from medallion_assets.layers.refusals import require_nothing_lost
from medallion_assets.layers.run import Run
from medallion_assets.layers.silver.corrections import Lapsed
from medallion_assets.layers.silver.planning import undelivered_dates
from medallion_assets.layers.silver.state import StoredSilver
from medallion_assets.layers.sources import Sources


@dataclass
class Waiting:
    """
    Attributes:
        dates: For each load date, the tables that have work on it.
        files: The files that bronze has yet to read, by the load date that will take them.
        unmatched: Bronze tables whose pattern has never matched a file.
        outdated: For a silver table, the load dates that were judged under older rules.
        lapsed: For a silver table, the corrections that apply to no row.
        bad_files: For a bronze table, what is wrong with each file that cannot be used.
        stopped: Why a table cannot load on any date.
        newest: The newest load date that any table has.
    """

    dates: defaultdict[date, set[Table]] = field(default_factory=lambda: defaultdict(set))
    files: defaultdict[date, list[UnreadFile]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[Bronze] = field(default_factory=list)
    outdated: dict[Table, list[date]] = field(default_factory=dict)
    lapsed: dict[Table, list[Lapsed]] = field(default_factory=dict)
    bad_files: dict[Table, list[str]] = field(default_factory=dict)
    stopped: dict[Table, str] = field(default_factory=dict)
    newest: date | None = None


class _Work(NamedTuple):
    """`any_date` says that there is work which a load of any date would do."""

    dates: set[date]
    any_date: bool
    delivered: Iterable[date] = ()


def find_waiting(tables: Iterable[Table], run: Run) -> Waiting:
    """Dates after today wait too, but cannot be run yet."""
    waiting, start, today = Waiting(), run.project.start, run.project.today()
    delivered: set[date] = set()
    undated: list[Table] = []
    for table in tables:
        try:
            work = _work(table, run, waiting)
        except LoadError as error:
            waiting.stopped[table] = str(error)
            work = _Work(set(), any_date=True)  # so that a run fails, and says why
        delivered.update(day for day in work.delivered if start <= day <= today)
        for day in work.dates:
            if day >= start:
                waiting.dates[day].add(table)
        if work.any_date or any(day < start for day in work.dates):
            undated.append(table)

    waiting.newest = max(delivered, default=None)
    due = [day for day in waiting.dates if day <= today]
    for table in undated:
        waiting.dates[max(due or delivered, default=today)].add(table)
    return waiting


def _work(table: Table, run: Run, waiting: Waiting) -> _Work:
    with run.lakehouse.explained():
        # Its files wait even if it is refused, so that the sensor starts a run that says why.
        work = _bronze_work(table, run, waiting) if isinstance(table, Bronze) else None
        require_nothing_lost(table, run)
        if work:
            return work
        if isinstance(table, Silver):
            return _silver_work(StoredSilver(table, run), waiting)
        assert isinstance(table, Gold)
        gold = StoredGold(table, run, Sources(run))
        stale = gold.first_input.exists and (
            gold.inputs_changed() or (not run.engine_free and gold.logic_changed())
        )
        return _Work(set(gold.blocks.read()), stale, gold.first_input.rows)


def _bronze_work(table: Bronze, run: Run, waiting: Waiting) -> _Work:
    ledger, today = Ledger.of(run.lakehouse.open(table.asset)), run.project.today()
    landed = landed_files(table, ledger, run)
    if not landed and not any(matches(g, path) for path in ledger.latest for g in table.files):
        waiting.unmatched.append(table)
    problems = file_problems(table, landed, ledger, run)
    waiting.bad_files[table] = [each for found in problems.values() for each in found.values()]
    dates = set(filter(None, problems))
    for file in unread_files(table, landed, ledger, run):
        day = file.load_date or today
        waiting.files[day if day >= run.project.start else today].append(file)
        dates.add(day)
    # A file that belongs to no load is worth a run too, whose `files` check names it.
    for stray in (file for file in landed if file.problem):
        waiting.files[today].append(UnreadFile(table, stray.entry, None))
    return _Work(dates, None in problems or bool(misdated(table, ledger)), ledger.by_date)


def _silver_work(stored: StoredSilver, waiting: Waiting) -> _Work:
    blocked = stored.blocks.read().keys()
    # A blocked date needs mending, and is then judged under today's rules anyway.
    if outdated := [day for day in stored.outdated_dates() if day not in blocked]:
        waiting.outdated[stored.table] = outdated
    if stored.corrections.history:
        live = {*stored.feed.select_all().live, *stored.state.live}
        waiting.lapsed[stored.table] = stored.corrections.lapsed(stored.known(live))
    return _Work(
        undelivered_dates(stored) | blocked | stored.torn_dates(blocked),
        stored.silver.exists and (stored.reshaped or stored.parents != stored.state.parents),
        stored.state.loads,
    )
