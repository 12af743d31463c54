"""How every table stands. It loads nothing."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date

import pyarrow.compute as pc

from medallion_assets.declarations import names
from medallion_assets.declarations.results import Outcome
from medallion_assets.declarations.tables import Bronze, Silver, Table
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse.logs import scan
from medallion_assets.landing.discovery import is_ignored, matches
from medallion_assets.layers.blocks import Blocks
from medallion_assets.layers.run import Run
from medallion_assets.layers.silver.corrections import Lapsed
from medallion_assets.layers.standing_results import standing_results
from medallion_assets.layers.stored_tables import undeclared_tables
from medallion_assets.layers.waiting import Waiting, find_waiting


@dataclass
class FailingCheck:
    rule: str
    outcome: str
    failed: int = 0
    load_dates: list[date] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TableStatus:
    """
    Attributes:
        rows: None if the table is damaged.
        quarantined: The rows that are open, which `discarded` ones are not.
        errors: Why each blocked load, or each bad file, needs a person.
        outdated: The load dates that were judged under older rules.
        lapsed: The corrections that no longer apply to any row.
    """

    table: str
    last_load: date | None = None
    rows: int | None = None
    quarantined: int | None = None
    discarded: int = 0
    failing_checks: list[FailingCheck]
    errors: list[str]
    waiting: list[date]
    outdated: list[date]
    lapsed: list[Lapsed]


@dataclass(frozen=True)
class Status:
    tables: list[TableStatus]
    waiting_files: list[str]
    unmatched_files: list[str]
    undeclared_tables: list[str]

    @property
    def ok(self) -> bool:
        return not any(table.errors for table in self.tables)


def find_status(run: Run) -> Status:
    tables = run.project.tables
    waiting = find_waiting(tables, run)
    failing = _failing_checks(run)
    return Status(
        [
            _table_status(table, waiting, list(failing[table.asset].values()), run)
            for table in tables
        ],
        sorted({file.entry.path for files in waiting.files.values() for file in files}),
        unmatched_files(run),
        undeclared_tables(run),
    )


def unmatched_files(run: Run) -> list[str]:
    globs = [glob for t in run.project.tables if isinstance(t, Bronze) for glob in t.files]
    landed = (entry.path for entry in run.landing.entries() if not is_ignored(entry.path))
    return sorted(path for path in landed if not any(matches(glob, path) for glob in globs))


def _table_status(
    table: Table, waiting: Waiting, failing: list[FailingCheck], run: Run
) -> TableStatus:
    status = TableStatus(
        table=table.asset,
        failing_checks=failing,
        errors=[waiting.stopped[table]] if table in waiting.stopped else [],
        waiting=sorted(day for day, tables in waiting.dates.items() if table in tables),
        outdated=waiting.outdated.get(table, []),
        lapsed=waiting.lapsed.get(table, []),
    )
    if isinstance(table, Bronze):
        bad = waiting.bad_files.get(table, [])
        failing = [FailingCheck(names.FILES_CHECK, Outcome.FAILED, len(bad))] if bad else []
        status = replace(status, failing_checks=failing, errors=status.errors + bad)
    try:
        return _with_stored(status, table, run)
    except LoadError as error:
        return replace(status, errors=status.errors or [str(error)])


def _with_stored(status: TableStatus, table: Table, run: Run) -> TableStatus:
    stored = run.lakehouse.open(table.asset)
    quarantine = run.lakehouse.open(table.quarantine) if table.quarantine else None
    discarded = 0
    if quarantine and quarantine.delta and quarantine.rows and isinstance(table, Silver):
        marks = scan(quarantine.delta, columns=[names.DISCARDED]).read_all()
        discarded = pc.sum(marks.column(0)).as_py()
    blocks = Blocks(run.lakehouse, table.asset).read()
    return replace(
        status,
        last_load=max(stored.rows or stored.document.revisions, default=None),
        rows=stored.rows.total(),
        quarantined=quarantine.rows.total() - discarded if quarantine else None,
        discarded=discarded,
        errors=status.errors + [f"Blocked on {day}: {each.cause}" for day, each in blocks.items()],
    )


def _failing_checks(run: Run) -> defaultdict[str, dict[tuple[str, str], FailingCheck]]:
    failing: defaultdict[str, dict[tuple[str, str], FailingCheck]] = defaultdict(dict)
    for result in standing_results(run, ["outcome", "failed"]):
        if result["outcome"] != Outcome.PASSED:
            which = result["rule"], result["outcome"]
            check = failing[result["table"]].setdefault(which, FailingCheck(*which))
            check.failed += result["failed"]
            check.load_dates.append(result[names.LOAD_DATE])
    return failing
