"""Each check's latest result for each load date."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import FILES, Check, checks_of
from medallion_assets.declarations.results import Outcome
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.tables import Silver, Table
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse.logs import read_log
from medallion_assets.lakehouse.results_log import RESULTS, SCHEMA
from medallion_assets.loads.blocks import Blocks
from medallion_assets.loads.run import Run


class Result(NamedTuple):
    load_date: date
    outcome: str
    failed: int
    total: int
    dropped: int
    evaluated_at: datetime

    @classmethod
    def of_no_rows(cls, day: date) -> "Result":
        return cls(day, Outcome.PASSED, 0, 0, 0, datetime.now(UTC))


@dataclass(frozen=True)
class CheckHealth:
    check: Check
    by_date: Mapping[date, Result]

    @cached_property
    def results(self) -> list[Result]:
        """Those that describe the table now, oldest date first. Their counts can be summed."""
        results = sorted(self.by_date.values())
        if self.check.of_whole_table:
            return sorted(results, key=lambda r: (r.outcome != Outcome.PASSED, r.evaluated_at))[-1:]
        return results

    @cached_property
    def outcome(self) -> Outcome:
        """The worst of any load date."""
        seen = {result.outcome for result in self.results}
        return next((o for o in (Outcome.FAILED, Outcome.WARNED) if o in seen), Outcome.PASSED)


def check_health(tables: Sequence[Table], run: Run) -> dict[Table, list[CheckHealth]]:
    """From one reading of the results. Those of a rule that is gone are passed over."""
    checks = {(table.asset, check.name): check for table in tables for check in checks_of(table)}
    schema = pa.schema(map(SCHEMA.field, ("table", "rule", *Result._fields)))
    listed = ", ".join(f"'{table.asset}'" for table in tables)
    logged = read_log(run.lakehouse, RESULTS, schema, where=f'"table" IN ({listed})')
    latest: defaultdict[tuple[str, str], dict[date, Result]] = defaultdict(dict)
    broken: defaultdict[tuple[str, str], set[date]] = defaultdict(set)
    blocking: defaultdict[tuple[str, str], set[date]] = defaultdict(set)
    for table in tables:
        with suppress(LoadError):  # a damaged block is among the table's problems
            for day, block in Blocks(run.lakehouse, table.asset).read().items():
                for name in block.checks:
                    blocking[table.asset, name].add(day)
    columns = (each.to_pylist() for each in logged.sort_by("evaluated_at").columns)
    for asset, name, *fields in zip(*columns, strict=True):
        if check := checks.get((asset, name)):
            result = Result(*fields)
            days = {result.load_date}
            if check.of_whole_table:  # it also ends earlier failures that block no date
                days |= broken[asset, name] - blocking[asset, name]
                broken[asset, name] = set() if result.outcome == Outcome.PASSED else days
            latest[asset, name].update({day: result._replace(load_date=day) for day in days})
    return {
        table: [CheckHealth(check, latest[table.asset, check.name]) for check in checks_of(table)]
        for table in tables
    }


def files_health(logged: CheckHealth, bad: Mapping[date | None, Collection[str]]) -> CheckHealth:
    """A bad file stops counting once it has left the landing folder, with no load in between.

    One that belongs to no load date fails the check on whichever date is run.
    """
    by_date = {}
    for day in {*logged.by_date, *filter(None, bad)}:
        last = logged.by_date.get(day) or Result.of_no_rows(day)
        failed = len(bad.get(day, ())) + (len(bad.get(None, ())) if last.failed else 0)
        outcome = Outcome.FAILED if failed else Outcome.PASSED
        by_date[day] = last._replace(outcome=outcome, failed=failed, total=max(last.total, failed))
    return CheckHealth(FILES, by_date)


def listing_command(table: Table, check: Check, day: date | None = None) -> str | None:
    """The command that lists the rows behind a result. None if no table holds them."""
    rule = next((each for each in getattr(table, "rules", ()) if each.name == check.name), None)
    silver, warns = isinstance(table, Silver), check.action == Action.WARN
    built_in = (names.TYPES_CHECK, names.KEY_CHECK, names.MAX_REJECTED_CHECK)
    if not (rule.on_rows if rule else check.name in built_in):
        return None
    if not silver and (check.action != Action.DROP or not table.quarantine):
        return None
    options = [
        *(["--warned"] if warns else []),
        *([] if check.name == names.MAX_REJECTED_CHECK else [f"--rule {check.name}"]),
        *([f"--date {day}"] if day and not check.of_whole_table else []),
    ]
    return " ".join(["medallion quarantine", table.name if silver else table.asset, *options])
