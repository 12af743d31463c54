"""What needs a person, and the steps that mend it."""

import shlex
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.wording import dates
from medallion_assets.errors import DamagedTableError, LoadError
from medallion_assets.loads.blocks import Block, BlockKind
from medallion_assets.operations.health.checks import listing_command

_RUN = "medallion run"
_FILES_NAMED = 3


class ProblemKind(StrEnum):
    BAD_FILE = "bad file"
    BROKEN_RULE = "broken rule"
    LOSS = "loss"
    ERROR = "error"
    UNFINISHED = "unfinished"
    STOPPED = "stopped"


class Step(NamedTuple):
    text: str
    command: str | None = None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """
    Attributes:
        load_date: None if it stands on every date.
        together: Other dates may have failed as one with it. These are all.
        ways: Each mends it by itself, through its steps in order.
        worth_retrying: Another run may end otherwise, though nobody has changed anything more.
    """

    kind: ProblemKind
    load_date: date | None
    cause: str
    ways: Sequence[Sequence[Step]]
    worth_retrying: bool = False
    together: Sequence[date] = ()

    @property
    def when(self) -> str:
        return dates(self.together) or str(self.load_date)


def ways_in_words(problem: Problem) -> str:
    lines = ["To mend it:" if len(problem.ways) == 1 else "To mend it, do one of these:"]
    for way in problem.ways:
        for position, step in enumerate(way):
            lines.append(f"  {' ' if position else '-'} {step.text}")
            lines += [f"      {step.command}"] if step.command else []
    return "\n".join(lines)


def bad_file(path: str, load_date: date | None, cause: str, resent: Container[str]) -> Problem:
    """`resent` are the paths of which bronze holds several versions."""
    ways = [[Step("Rename or remove it, and load.", _RUN)]]
    if load_date:
        ways = _file_ways([path], resent)
        ways.append([Step("If the file is right, change the declaration, and load.", _RUN)])
    return Problem(kind=ProblemKind.BAD_FILE, load_date=load_date, cause=cause, ways=ways)


def stopped(table: Table, error: LoadError) -> Problem:
    ways = [[Step("Do as it says, and load.", _RUN)]]
    if isinstance(error, DamagedTableError):
        ways = [[Step("Rebuild it.", error.command)]]
        if isinstance(table, Bronze):
            text = "If a file that it needs has left the landing folder for good, do without that."
            ways.append([Step(text, f"{error.command} --accept-loss {table.asset}")])
    elif error.command:
        rename = Step("If it is the same table under a new name, move it.", error.command)
        ways.insert(0, [rename, Step("Then load.", _RUN)])
    return Problem(kind=ProblemKind.STOPPED, load_date=None, cause=str(error), ways=ways)


def blocked(
    table: Silver | Gold, day: date, block: Block, resent: Container[str], *, inputs_changed: bool
) -> Problem:
    if block.kind == BlockKind.UNFINISHED:
        kind, ways = ProblemKind.UNFINISHED, [[Step("It was cut off. Load it again.", _RUN)]]
    elif block.kind == BlockKind.ERROR:
        text = f"Mend the cause, and load again. The table is declared at {table.origin}."
        kind, ways = ProblemKind.ERROR, [[Step(text, _RUN)]]
    else:
        kind = ProblemKind.LOSS if block.for_loss else ProblemKind.BROKEN_RULE
        if isinstance(table, Gold):
            ways = list(_gold_ways(table, block))
        else:
            ways = list(_ways(table, day, block, resent))
        if inputs_changed:
            ways.insert(0, [Step("Its rows or rules have changed since. Load it again.", _RUN)])
    retry = inputs_changed or block.kind != BlockKind.CHECK
    return Problem(
        kind=kind,
        load_date=day,
        cause=block.cause,
        ways=ways,
        worth_retrying=retry,
        together=block.together,
    )


def _ways(table: Silver, day: date, block: Block, resent: Container[str]) -> Iterator[list[Step]]:
    rules = [rule for rule in table.rules if rule.name in block.checks]
    checks = [check for check in checks_of(table) if check.name in block.checks]
    # A parent that has lost keys takes this table's rows with it.
    for rule in table.rules if block.for_loss else rules:
        if isinstance(link := rule.condition, References) and isinstance(link.parent, Table):
            yield [Step(f"Deliver the rows that {link.parent.asset} lacks, and load.", _RUN)]
    if listings := list(filter(None, (listing_command(table, check, day) for check in checks))):
        listing = f"medallion quarantine {table.name} --date {day}" if listings[1:] else listings[0]
        export = f"{table.name}-{day}.csv"
        yield [
            Step("Export the rows at fault.", f"{listing} --export {export}"),
            Step(
                "In that file, correct their values, or put yes under _discard. Then record it.",
                f"medallion fix {table.name} {export}",
            ),
        ]
    if names.ACCOUNTING_CHECK in block.checks:
        yield [Step(f"Mend the transform of {table.origin}, and load.", _RUN)]
        return
    if block.for_loss:
        yield [Step("If the load is right, let it through.", f"{_RUN} --accept-loss {table.asset}")]
    yield from _file_ways(block.files, resent)
    if whole := [rule for rule in rules if not rule.on_rows]:
        tables = dict.fromkeys([table, *(each.other_table or table for each in whole)])
        where = " or ".join(each.asset for each in tables if isinstance(each, Table))
        text = f"The rule reads all load dates, so the fault may lie in another file of {where}."
        yield [Step(f"{text} Mend that one, and load.", _RUN)]
    if rules or names.MAX_REJECTED_CHECK in block.checks:
        yield [Step(f"If the rows are right, change the rule at {table.origin}, and load.", _RUN)]


def _gold_ways(table: Gold, block: Block) -> Iterator[list[Step]]:
    inputs = ", ".join(each.asset for each in table.inputs)
    mend = Step("Correct them in the files that brought them, and load.", _RUN)
    if block.trace:
        asset, condition = block.trace
        listing = f"medallion try {asset} {_quoted(condition)}"
        find = Step(f"List the rows of {asset} that are behind it.", listing)
    else:
        find = Step(f"Find the rows behind it in {inputs}.")
    yield [find, mend]
    text = f"If the rows are right, change the function or the rule at {table.origin}, and load."
    yield [Step(text, _RUN)]


def _file_ways(paths: Sequence[str], resent: Container[str]) -> list[list[Step]]:
    if not paths:
        return []
    listed = names.first_few(list(paths), _FILES_NAMED)
    which = listed if len(paths) == 1 else f"the wrong one of {listed}"
    ways = [[Step(f"In the landing folder, replace {which} with a mended file, and load.", _RUN)]]
    for path in paths[:_FILES_NAMED]:
        undo = "delete it from the landing folder, and withdraw it"
        command = f"medallion forget {'-- ' * path.startswith('-')}{_quoted(path)}"
        if path in resent:  # to forget it would take its earlier versions too
            undo, command = "put its earlier version back, and load", _RUN
        ways.append([Step(f"If {path} was sent in error, {undo}.", command)])
    return ways


def _quoted(text: str) -> str:
    """For a shell. Double quotes are easier to read around SQL, where they are safe."""
    plain = "'" in text and not set(text) & set('"$`\\!\n')
    return f'"{text}"' if plain else shlex.quote(text)
