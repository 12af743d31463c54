"""What work is waiting, found from file listings, table state and the plans of users' functions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field
from datetime import date
from itertools import filterfalse
from typing import NamedTuple

from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.errors import LoadError
from medallion_assets.loads.bronze.due_files import (
    UnreadFile,
    landed_files,
    misdated,
    unread_files,
)
from medallion_assets.loads.bronze.files_check import file_problems
from medallion_assets.loads.gold.state import StoredGold
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.refusals import require_nothing_lost
from medallion_assets.loads.run import Run
from medallion_assets.loads.silver.corrections import Lapsed
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.sources.discovery import matches
from medallion_assets.sources.ledger import Ledger


@dataclass
class Waiting:
    """
    Attributes:
        dates: For each load date, the tables that a run should load. Those that fail are among
            them, so that the run says why.
        unloaded: For each table, the load dates of its own work that no load has come to yet.
        files: The files that bronze has yet to read, by the load date that will take them.
        unmatched: Bronze tables whose pattern has never matched a file.
        outdated: For a silver table, the load dates that were judged under older rules.
        lapsed: For a silver table, the corrections that apply to no row.
        bad_files: For a bronze table, by load date and path, why a file cannot be used.
        resent: The paths that came more than once, and with rows before the last time.
        refused: For a silver table, the files that it could not use, even those that are gone.
        stopped: Why a table cannot load on any date.
        loaded: The load dates that a table has taken, with rows or without.
        changed_since_block: A table's blocked dates whose rows or rules are no longer the same.
        newest: The newest load date that any table has.
    """

    dates: defaultdict[date, set[Table]] = field(default_factory=lambda: defaultdict(set))
    unloaded: dict[Table, set[date]] = field(default_factory=dict)
    files: defaultdict[date, list[UnreadFile]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[Bronze] = field(default_factory=list)
    outdated: dict[Table, list[date]] = field(default_factory=dict)
    lapsed: dict[Table, list[Lapsed]] = field(default_factory=dict)
    bad_files: dict[Table, dict[date | None, dict[str, str]]] = field(default_factory=dict)
    resent: set[str] = field(default_factory=set)
    refused: dict[Table, list[str]] = field(default_factory=dict)
    stopped: dict[Table, LoadError] = field(default_factory=dict)
    loaded: dict[Table, set[date]] = field(default_factory=dict)
    changed_since_block: dict[Table, set[date]] = field(default_factory=dict)
    newest: date | None = None


class _Work(NamedTuple):
    """Among the dates, None stands for what a load of any date would do.

    Attributes:
        due: The dates that have something new.
        failing: Those that would only fail again.
        lagging: Those that a load of any date would bring up to date.
    """

    due: Set[date | None] = frozenset()
    failing: Set[date | None] = frozenset()
    lagging: Set[date] = frozenset()
    delivered: Iterable[date] = ()


IsUnchanged = Callable[[UnreadFile], bool]


def find_waiting(
    tables: Iterable[Table], run: Run, is_unchanged: IsUnchanged = lambda file: False
) -> Waiting:
    """Dates after today wait too, but cannot be run yet."""
    waiting, start, today = Waiting(), run.project.start, run.project.today()
    works: dict[Table, _Work] = {}
    for table in tables:
        try:
            works[table] = _work(table, run, waiting, is_unchanged)
        except LoadError as error:
            waiting.stopped[table] = error
            works[table] = _Work(failing={None})
        waiting.loaded[table] = set(works[table].delivered)

    def latest(dates: Iterable[date | None]) -> date | None:
        return max((day for day in dates if day and start <= day <= today), default=None)

    waiting.newest = latest(day for days in waiting.loaded.values() for day in days)
    last_due = latest(day for work in works.values() for day in work.due | work.failing)

    def runnable(dates: Set[date | None]) -> set[date]:
        return {d if d and d >= start else last_due or waiting.newest or today for d in dates}

    for table, work in works.items():
        waiting.unloaded[table] = runnable(work.due) | work.lagging
        for day in runnable(work.due | work.failing):
            waiting.dates[day].add(table)
    return waiting


def _work(table: Table, run: Run, waiting: Waiting, is_unchanged: IsUnchanged) -> _Work:
    with run.lakehouse.explained():
        # Its files are listed even if it is refused.
        bronze = isinstance(table, Bronze) and _bronze_work(table, run, waiting, is_unchanged)
        require_nothing_lost(table, run)
        if bronze:
            return bronze
        if isinstance(table, Silver):
            return _silver_work(StoredSilver(table, run), waiting)
        assert isinstance(table, Gold)
        return _gold_work(StoredGold(table, run, PinnedTables(run)), run, waiting)


def _bronze_work(table: Bronze, run: Run, waiting: Waiting, is_unchanged: IsUnchanged) -> _Work:
    ledger, today = Ledger.of(run.lakehouse.open(table.asset)), run.project.today()
    landed = landed_files(table, ledger, run)
    if not landed and not any(matches(g, path) for path in ledger.latest for g in table.files):
        waiting.unmatched.append(table)
    waiting.bad_files[table] = file_problems(table, landed, ledger, run)
    earlier = (each for each in ledger.deliveries if each is not ledger.latest[each.path])
    waiting.resent.update(each.path for each in earlier if each.rows)
    due: set[date | None] = {None} if misdated(table, ledger) else set()
    for file in filterfalse(is_unchanged, unread_files(table, landed, ledger, run)):
        day = file.load_date or today
        waiting.files[day if day >= run.project.start else today].append(file)
        due.add(day)
    return _Work(due, waiting.bad_files[table].keys(), delivered=ledger.by_date)


def _silver_work(stored: StoredSilver, waiting: Waiting) -> _Work:
    table, blocks = stored.table, stored.blocks.read()
    waiting.changed_since_block[table] = {
        day
        for day, block in blocks.items()
        if block.inputs != stored.inputs_of(day, block.together or [day])
    }
    # A blocked date needs mending, and is then judged under today's rules anyway.
    if outdated := [day for day in stored.outdated_dates() if day not in blocks]:
        waiting.outdated[table] = outdated
    if stored.corrections.history:
        live = {*stored.feed.select_all().live, *stored.state.live}
        waiting.lapsed[table] = stored.corrections.lapsed(stored.feed.known(live))
    loads = stored.state.loads
    refused = stored.feed.known(each for load in loads.values() for each in load.unusable)
    waiting.refused[table] = sorted({each.path for each in refused})
    due: set[date | None] = {*stored.undelivered_dates(), *stored.torn_dates(blocks)}
    has_new_parents = stored.silver.exists and stored.parents != stored.state.parents
    if has_new_parents or stored.reshaped or stored.has_older_shape:
        due.add(None)
    return _Work(due - blocks.keys(), blocks.keys(), delivered=loads)


def _gold_work(stored: StoredGold, run: Run, waiting: Waiting) -> _Work:
    blocks, delivered = stored.blocks.read(), stored.first_input.rows
    lagging = delivered.keys() & stored.changed_dates()
    if blocks:  # a load of any of them brings the whole table up to date
        now = stored.inputs_version()
        waiting.changed_since_block[stored.table] = {d for d in blocks if blocks[d].inputs != now}
        return _Work(failing=blocks.keys(), lagging=lagging, delivered=delivered)
    stale = stored.first_input.exists and (
        stored.inputs_changed() or (not run.engine_free and stored.logic_changed())
    )
    return _Work({None} if stale else set(), lagging=lagging, delivered=delivered)
