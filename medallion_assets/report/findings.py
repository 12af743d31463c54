"""What needs attention now, the gravest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medallion_assets.declarations.wording import clipped, counted, dates
from medallion_assets.loads.stored_tables import unmatched_files
from medallion_assets.operations.health.problems import Problem, ProblemKind, Step
from medallion_assets.operations.health.tables import Health, State, TableHealth

_MOST_DETAILS = 5
_LONGEST_DETAIL = 2000


@dataclass(frozen=True)
class Finding:
    """A `grave` one needs a person. `details` may be cut."""

    kind: str
    summary: str
    details: Sequence[str] = ()
    ways: Sequence[Sequence[Step]] = ()
    grave: bool = False


def find_findings(health: Health) -> Iterator[Finding]:
    for own in health.tables.values():
        yield from (_of_problem(own, problem) for problem in own.problems[:_MOST_DETAILS])
        if others := own.problems[_MOST_DETAILS:]:
            summary = f"{own.table.asset} has {counted(len(others), 'more problem')}"
            listing = [[Step("List them all.", "medallion status --json")]]
            yield Finding("Blocked", summary, ways=listing, grave=True)
    if running := [e.table.asset for e in health.tables.values() if e.state == State.RUNNING]:
        yield Finding("Running", f"A load of {', '.join(running)} is under way")
    yield from _waiting(health)
    for table, days in health.waiting.outdated.items():
        summary = f"{table.asset} was judged under older rules on {dates(days)}"
        replay = Step("Apply today's.", f"medallion replay {table.name}")
        yield Finding("Older rules", summary, ways=[[replay]])
    if paths := unmatched_files(health.run):
        summary = f"No table takes {counted(len(paths), 'landed file')}"
        yield Finding("Unmatched", summary, _some(paths))


def _of_problem(own: TableHealth, problem: Problem) -> Finding:
    asset, details = own.table.asset, [clipped(problem.cause, _LONGEST_DETAIL)]
    if problem.kind == ProblemKind.BAD_FILE:
        details.append("Its rows are missing from the tables below. What loaded before it stays.")
        return Finding("Bad file", f"{asset} cannot use 1 file", details, problem.ways, grave=True)
    held = [each.asset for each in own.holds_back]
    if behind := [] if own.held_back_by else own.dates_in(State.HELD_BACK):
        held.insert(0, f"its own rows of {dates(behind)}")
    if held:
        details.append(f"Held back until it is mended: {', '.join(held)}.")
    when = f"is blocked on {problem.when}" if problem.load_date else "cannot load"
    return Finding("Blocked", f"{asset} {when}", details, problem.ways, grave=True)


def _waiting(health: Health) -> Iterator[Finding]:
    work = {
        own.table.asset: days
        for own in health.tables.values()
        if own.state != State.RUNNING and (days := own.dates_in(State.WAITING))
    }
    if work:
        where = ", ".join(sorted(work)) if len(work) <= 3 else counted(len(work), "table")
        summary = f"Work waits on {dates(set().union(*work.values()))}, in {where}"
        paths = sorted({f.entry.path for files in health.waiting.files.values() for f in files})
        yield Finding("Waiting", summary, _some(paths), [[Step("Load it.", "medallion run")]])


def _some(lines: Sequence[str]) -> list[str]:
    more = [f"… and {len(lines) - _MOST_DETAILS:,} more"] if lines[_MOST_DETAILS:] else []
    return [clipped(line, _LONGEST_DETAIL) for line in lines[:_MOST_DETAILS]] + more
