"""What needs attention now, the gravest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medallion_assets.declarations.results import Outcome
from medallion_assets.layers.blocks import UNFINISHED
from medallion_assets.layers.run import Run
from medallion_assets.layers.status import unmatched_files
from medallion_assets.layers.waiting import Waiting, find_waiting
from medallion_assets.report.rule_history import RuleHistory
from medallion_assets.report.subject import Subject
from medallion_assets.report.wording import clipped, counted, dates

_MOST_DETAILS = 5
_LONGEST_DETAIL = 600


@dataclass(frozen=True)
class Finding:
    """A `grave` one needs a person. `details` may be cut."""

    kind: str
    summary: str
    details: Sequence[str] = ()
    command: str | None = None
    grave: bool = False


def find_findings(
    subjects: Sequence[Subject], histories: Sequence[RuleHistory], run: Run
) -> Iterator[Finding]:
    """Not from `find_status`, which would read the results and each quarantine a second time."""
    waiting = find_waiting(run.project.tables, run)
    for stopped, cause in waiting.stopped.items():
        yield Finding("Blocked", f"{stopped.asset} cannot load", _some([cause]), grave=True)
    for table, problems in waiting.bad_files.items():
        if problems:
            summary = f"{table.asset} cannot use {counted(len(problems), 'file')}"
            yield Finding("Bad file", summary, _some(problems), grave=True)
    yield from (_blocked(subject, histories) for subject in subjects if subject.blocks)
    yield from _waiting(waiting, subjects)
    for table, days in waiting.outdated.items():
        summary = f"{table.asset} was judged under older rules on {dates(days)}"
        yield Finding("Older rules", summary, command=f"medallion replay {table.name}")
    yield from _unmatched(run)


def _blocked(subject: Subject, histories: Sequence[RuleHistory]) -> Finding:
    """A block's cause may quote a row, so of a guarded table only the rules are named."""
    failures = [
        (point.load_date, history.check.name)
        for history in histories
        if history.subject is subject
        for point in history.points
        if point.outcome == Outcome.FAILED
    ]
    causes = []
    for day, block in sorted(subject.blocks.items(), reverse=True):
        cause = block.cause
        if subject.guarded and cause != UNFINISHED:
            rules = ", ".join(name for failed_on, name in failures if failed_on == day)
            cause = f"It broke {rules}." if rules else "The cause may quote a sensitive value."
        causes.append(f"{day}: {cause}" if len(subject.blocks) > 1 else cause)
    summary = f"{subject.table.asset} is blocked on {dates(subject.blocks)}"
    command = "medallion status" if subject.guarded else None
    return Finding("Blocked", summary, _some(causes), command, grave=True)


def _waiting(waiting: Waiting, subjects: Sequence[Subject]) -> Iterator[Finding]:
    """A blocked date waits too, but running it again would not help."""
    blocked = {(day, subject.table) for subject in subjects for day in subject.blocks}
    work = {(day, table) for day, tables in waiting.dates.items() for table in tables} - blocked
    if work:
        assets = sorted({table.asset for _, table in work})
        where = ", ".join(assets) if len(assets) <= 3 else counted(len(assets), "table")
        summary = f"Work waits on {dates({day for day, _ in work})}, in {where}"
        paths = sorted({file.entry.path for files in waiting.files.values() for file in files})
        yield Finding("Waiting", summary, _some(paths), "medallion run")


def _unmatched(run: Run) -> Iterator[Finding]:
    if paths := unmatched_files(run):
        summary = f"No table takes {counted(len(paths), 'landed file')}"
        yield Finding("Unmatched", summary, _some(paths))


def _some(lines: Sequence[str]) -> list[str]:
    more = [f"… and {len(lines) - _MOST_DETAILS:,} more"] if lines[_MOST_DETAILS:] else []
    return [clipped(line, _LONGEST_DETAIL) for line in lines[:_MOST_DETAILS]] + more
