"""Finds a few offending rows, in a quarantine or in the samples of the results."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from itertools import islice
from typing import Any

import pyarrow as pa

from medallion_assets.declarations import names
from medallion_assets.declarations.rules import Action
from medallion_assets.lakehouse.logs import read_log, scan
from medallion_assets.lakehouse.results_log import RESULTS, SCHEMA
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.samples import shown_quarantine, shown_samples
from medallion_assets.report.rule_history import RuleHistory
from medallion_assets.report.subject import Subject

Row = dict[str, Any]
_MOST_RULES = 8
_ROWS_PER_TABLE = 6


def quarantined_rows(subject: Subject, run: Run) -> list[Row]:
    """Open rows of the most broken rules, each from the newest load date."""
    sizes: Counter[str] = Counter()
    newest: dict[str, date] = {}
    for (name, day), rows in sorted(subject.open.by_rule.items()):
        check = subject.checks.get(name)
        if not (check and check.action == Action.WARN):
            sizes[name] += rows
            newest[name] = day
    if not sizes or not subject.quarantine or not subject.quarantine.delta:
        return []
    share = max(_ROWS_PER_TABLE // len(sizes), 1)
    found: list[Row] = []
    for name, _ in sizes.most_common(_MOST_RULES):
        where = f"{subject.open.where(name)} AND {_on([newest[name]])}"
        batches = scan(subject.quarantine.delta, predicate=where)
        broke = (row for batch in batches for row in batch[:share].to_pylist())
        earlier = set(map(repr, found))  # as text, since NaN is not equal to itself
        found += [row for row in islice(broke, share) if repr(row) not in earlier]
    found = shown_quarantine(found, subject.table, run)
    return sorted(found, key=lambda row: (-row[names.LOAD_DATE].toordinal(), row[names.RULES]))


def recorded_rows(histories: Iterable[RuleHistory], run: Run) -> Iterator[tuple[Subject, Row]]:
    """The latest samples of the broken rules whose rows are in no quarantine."""
    wanted: dict[tuple[Any, ...], RuleHistory] = {}
    taken: Counter[str] = Counter()
    for history in histories:
        broken = [point for point in history.points if point.failed]
        unheld = history.check.action == Action.WARN or not history.command
        if broken and unheld and taken[history.table] < _MOST_RULES:
            taken[history.table] += 1
            last = broken[-1]
            wanted[history.table, history.check.name, last.load_date, last.evaluated_at] = history
    if not wanted:
        return
    identity = ("table", "rule", names.LOAD_DATE, "evaluated_at")
    where = f"failed > 0 AND {_on({day for _, _, day, _ in wanted})}"
    schema = pa.schema(map(SCHEMA.field, [*identity, "samples", "sensitivity"]))
    for result in read_log(run.lakehouse, RESULTS, schema, where=where).to_pylist():
        if found := wanted.pop(tuple(result[name] for name in identity), None):
            own = {names.RULES: [found.check.name], names.LOAD_DATE: result[names.LOAD_DATE]}
            expected = f"Expected {found.check.condition}"
            share = max(_ROWS_PER_TABLE // 2 // taken[found.table], 1)
            for sample in shown_samples(result, found.subject.table, run)[:share]:
                yield found.subject, {names.REASON: found.check.reason or expected, **sample, **own}


def _on(days: Collection[date]) -> str:
    listed = ", ".join(f"'{day}'" for day in sorted(days))
    return f"{names.LOAD_DATE} IN ({listed})"
