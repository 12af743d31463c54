"""The state of each table and each of its load dates. It loads nothing."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from filelock import Timeout

from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.errors import LoadError
from medallion_assets.loads.blocks import Block, BlockKind, Blocks
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import sensitivity_version
from medallion_assets.operations.health import problems
from medallion_assets.operations.health.checks import CheckHealth, check_health, files_health
from medallion_assets.operations.health.problems import Problem, ProblemKind
from medallion_assets.operations.waiting import IsUnchanged, Waiting, find_waiting


class State(StrEnum):
    """Of a table or a load date. A table has the first of these that applies."""

    RUNNING = "running"
    BLOCKED = "blocked"
    HELD_BACK = "held back"
    WAITING = "waiting"
    PUBLISHED = "published"
    NOT_LOADED = "not loaded"


@dataclass(kw_only=True)
class TableHealth:
    """
    Attributes:
        load_dates: Those that it has loaded, or has work on.
        rows: None if the table is damaged.
        held_back_by: The blocked tables above it, while which it is not refreshed.
        holds_back: The tables that it holds back in that way.
    """

    table: Table
    state: State = State.NOT_LOADED
    load_dates: dict[date, State] = field(default_factory=dict)
    last_load: date | None = None
    rows: int | None = None
    problems: list[Problem] = field(default_factory=list)
    held_back_by: list[Table] = field(default_factory=list)
    holds_back: list[Table] = field(default_factory=list)

    def dates_in(self, state: State) -> list[date]:
        return sorted(day for day, each in self.load_dates.items() if each == state)


@dataclass(frozen=True)
class Health:
    run: Run
    tables: Mapping[Table, TableHealth]
    waiting: Waiting

    @property
    def ok(self) -> bool:
        return not any(each.problems for each in self.tables.values())

    def checks(self) -> dict[Table, list[CheckHealth]]:
        """It reads the whole log of results, which the states do not need."""
        found = check_health(list(self.tables), self.run)
        for table, bad in self.waiting.bad_files.items():
            found[table] = [files_health(found[table][0], bad)]
        return found


def find_health(
    run: Run, tables: Iterable[Table] | None = None, is_unchanged: IsUnchanged = lambda file: False
) -> Health:
    """Of `tables` and all that they read; by default, of the whole project."""
    chosen = with_upstream(run.project.tables if tables is None else tables)
    waiting = find_waiting(chosen, run, is_unchanged)
    found: dict[Table, TableHealth] = {}
    for table in chosen:
        above = [found[each] for each in with_upstream(table.upstream)]
        found[table] = _table_health(table, above, waiting, run)
    for each in found.values():
        below = run.project.below([each.table])[1:]
        each.holds_back = [table for table in below if _holds_back(each, table)]
    return Health(run, found, waiting)


def _holds_back(above: TableHealth, table: Table) -> bool:
    """A bad file holds up no other rows, and a blocked parent only leaves orphans."""
    kinds = {problem.kind for problem in above.problems} - {ProblemKind.BAD_FILE}
    return bool(kinds) if isinstance(table, Gold) else ProblemKind.STOPPED in kinds


def _table_health(
    table: Table, above: list[TableHealth], waiting: Waiting, run: Run
) -> TableHealth:
    health = TableHealth(table=table)
    health.held_back_by = [each.table for each in above if _holds_back(each, table)]
    stop, blocks, running = waiting.stopped.get(table), dict[date, Block](), False
    try:
        stored = run.lakehouse.open(table.asset)
        with _between_loads(table, run) as between:
            blocks, running = Blocks(run.lakehouse, table.asset).read(), not between
    except LoadError as error:
        stop = stop or error
    else:
        health.rows = stored.rows.total()
        health.last_load = max(stored.rows or stored.revisions, default=None)
        if stored.exists:
            health.state = State.PUBLISHED
            loaded = {*stored.rows, *waiting.loaded[table]}
            health.load_dates = dict.fromkeys(loaded, State.PUBLISHED)

    feeding = (e for e in above if isinstance(table, Gold) or e.table is table.upstream[0])
    coming = {day for each in feeding for day in _unpublished(each)}
    pending = State.HELD_BACK if health.held_back_by or stop else State.WAITING
    if isinstance(table, Gold) and not table.per_load and health.held_back_by:
        coming.update(health.load_dates)  # it is one answer, for all its dates
    due = waiting.unloaded[table] | coming
    health.load_dates |= dict.fromkeys(due, pending)

    # A run passes over a date on which a parent fails.
    parents = (each for each in above if not isinstance(each.table, Bronze))
    for day, state in (dated for each in parents for dated in each.load_dates.items()):
        if state in (State.BLOCKED, State.HELD_BACK) and day in due:
            health.load_dates[day] = State.HELD_BACK

    if isinstance(table, Silver | Gold):
        changed = waiting.changed_since_block.get(table, set())
        changed |= coming if isinstance(table, Silver) else set()
        _note_blocks(health, table, blocks, changed, waiting.resent, running, run)
    if isinstance(table, Gold) and health.problems:  # it is published whole or not at all
        health.load_dates |= dict.fromkeys(health.dates_in(State.WAITING), State.HELD_BACK)
    _note_bad_files(health, waiting)
    # A table that stops for the same reason as one above it is only held back.
    if stop and not any(str(stop) == p.cause for each in above for p in each.problems):
        health.problems.append(problems.stopped(table, stop))

    today = run.project.today()  # a later date waits for its day, not for a load
    states = {health.state, *(state for day, state in health.load_dates.items() if day <= today)}
    states |= {State.RUNNING} if running and State.WAITING in states else set()
    states |= {State.BLOCKED} if health.problems else set()
    states |= {State.HELD_BACK} if health.held_back_by else set()
    health.state = next(state for state in State if state in states)
    return health


def _note_blocks(
    health: TableHealth,
    table: Silver | Gold,
    blocks: Mapping[date, Block],
    changed: Set[date],
    resent: Set[str],
    running: bool,
    run: Run,
) -> None:
    for day, block in blocks.items():
        if block.kind == BlockKind.UNFINISHED and (running or block.runs_elsewhere(run.lakehouse)):
            health.load_dates[day] = State.RUNNING
        elif any(each in blocks and not blocks[each].behind for each in block.behind):
            health.load_dates[day] = State.HELD_BACK
        else:
            health.load_dates[day] = State.BLOCKED
            if any(
                e > day and e in blocks and blocks[e].cause == block.cause for e in block.together
            ):
                continue  # the last of them tells of it
            shown = block.under(sensitivity_version(table, run))
            problem = problems.blocked(table, day, shown, resent, inputs_changed=day in changed)
            health.problems.append(problem)


def _note_bad_files(health: TableHealth, waiting: Waiting) -> None:
    for day, files in waiting.bad_files.get(health.table, {}).items():
        for path, why in files.items():
            health.problems.append(problems.bad_file(path, day, why, waiting.resent))
        if day and day not in waiting.unloaded[health.table]:
            health.load_dates[day] = State.BLOCKED


def _unpublished(parent: TableHealth) -> set[date]:
    """The dates whose rows have yet to come from `parent`. Bronze has taken even a bad file."""
    done = {State.PUBLISHED, *([State.BLOCKED] if isinstance(parent.table, Bronze) else [])}
    return {day for day, state in parent.load_dates.items() if state not in done}


@contextmanager
def _between_loads(table: Table, run: Run) -> Iterator[bool]:
    """False at once if a load of the table is under way. Otherwise none begins meanwhile."""
    lock = run.lakehouse.lock(table.asset)
    under_way = False
    if os.path.exists(lock.lock_file):  # or looking would create folders
        try:
            lock.acquire(blocking=False)
        except Timeout:
            under_way = True
        except OSError:  # the lakehouse may be ours to read only
            pass
    try:
        yield not under_way
    finally:
        lock.release()
