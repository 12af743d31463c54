"""Offending rows, and the results that quote them, with only what may be shown."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import Check, checks_of
from medallion_assets.declarations.conditions import Reconciles
from medallion_assets.declarations.results import CheckResult, LoadResult, Sample
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.tables import Gold, Silver, Table
from medallion_assets.declarations.versions import headings_version
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.grading import Grading
from medallion_assets.loads.sensitive.rule_columns import rule_columns
from medallion_assets.loads.sensitive.witnesses import attested
from medallion_assets.loads.sensitive_cells import sensitivity_version
from medallion_assets.quality.silver_rows import PLACE
from medallion_assets.quality.visibility import Grade, Visibility

Row = Mapping[str, Any]
_VERDICT = (names.RULES, names.REASON, names.LOAD_DATE)
_TRACKING = (*_VERDICT, *PLACE, names.ROW_ID, names.DISCARDED, names.MISTYPED)


def masked(load: LoadResult, table: Silver | Gold, run: Run) -> LoadResult:
    """The result of rows that were just judged. Their reasons quote only what they may."""
    if not (version := sensitivity_version(table, run)):
        return load
    grading, rules = Grading.of(run), {rule.name: rule for rule in table.rules}
    broken = [rules[r.check.name] for r in load.results if r.failed and r.check.name in rules]
    columns = {name for result in load.results for row in result.samples for name in row}
    suspects = rule_columns(broken, table, columns, run) if columns else set()

    def mask(result: CheckResult) -> CheckResult:
        if not result.samples and result.measured is None:
            return result
        rule = rules.get(result.check.name)
        of_whole = result.check.name == names.MAX_LOSS_CHECK or (rule and not rule.on_rows)
        # A silver table keeps the rows of its other load dates, and gold computes them again.
        kept = of_whole and isinstance(table, Silver)
        visibility = grading.stored(table) if kept else grading.made(table)
        if rule and not rule.on_rows:
            return masked_findings(result, rule, visibility, grading.stored)
        samples = shown_rows(result.samples, visibility, suspects, table, run)
        return replace(result, samples=tuple(_without(row, names.MISTYPED) for row in samples))

    return replace(load, results=tuple(map(mask, load.results)), sensitivity=version)


def masked_findings(
    result: CheckResult,
    rule: Rule,
    own: Visibility,
    visibility_of: Callable[[Silver | Gold], Visibility],
) -> CheckResult:
    """Of a rule on a whole table. A figure is as harmless as the columns that it is taken from."""
    condition = rule.condition
    measure = getattr(condition, "measure", None) or names.quoted(getattr(condition, "column", ""))
    figure = _grade_of(measure, own)
    grades = {
        name: figure if name.startswith("_") and name not in own.grades else own.grade(name)
        for row in result.samples
        for name in map(str.casefold, row)
    }
    numbers_differ = own.numbers_differ
    if isinstance(condition, Reconciles):
        other = visibility_of(condition.other)
        grades |= {n.casefold(): max(own.grade(n), other.grade(n)) for n in condition.by}
        grades["_there"] = _grade_of(condition.other_measure, other)
        numbers_differ &= other.numbers_differ or not other.guarded
    visibility = Visibility(True, grades | {"_rows": Grade.HARMLESS}, numbers_differ)
    samples = tuple(visibility.row(row) for row in result.samples)
    return replace(result, samples=samples, private=figure != Grade.HARMLESS)


def _grade_of(sql: str, visibility: Visibility) -> Grade:
    """Any word but a function's name may be a column."""
    found = re.findall(r"'[^']*'|`((?:[^`]|``)*)`|\b([^\W\d]\w*)\b(?!\s*\()", sql)
    words = (quoted or bare for quoted, bare in found if quoted or bare)
    return max(map(visibility.grade, words), default=Grade.HARMLESS)


def shown_samples(result: Row, table: Table, run: Run) -> list[Sample]:
    """What may be shown of a row of `quality/results`, given its `samples` and `sensitivity`.

    Samples that were stored when more could be shown keep only their file and row. It needs no
    engine.
    """
    samples: list[Sample] = json.loads(result["samples"] or "[]")
    if may_quote(result["sensitivity"], table, run):
        return samples
    place = () if isinstance(table, Gold) else PLACE
    return list(filter(None, ({n: row[n] for n in place if n in row} for row in samples)))


def may_quote(stored_version: str | None, table: Table, run: Run) -> bool:
    """Whether a text that was stored with this `sensitivity_version` may be shown."""
    return sensitivity_version(table, run) in ("", stored_version)


def quarantine_version(table: Silver, run: Run) -> str:
    """Stored with each quarantined row, for `shown_quarantine`."""
    return f"{headings_version(table)}-{sensitivity_version(table, run)}"


def shown_quarantine(rows: Sequence[Row], table: Silver | Gold, run: Run) -> list[dict[str, Any]]:
    """Rows in a quarantine's columns, as today's declarations let them be shown."""
    grading = Grading.of(run)
    visibility = grading.arrived(table) if isinstance(table, Silver) else grading.stored(table)
    if not visibility.guarded or not rows:
        return [_without(row, names.VERSIONS) for row in rows]
    checks = {check.name: check for check in checks_of(table)}
    vetted = []
    for row in rows:
        headings, _, version = (row.get(names.VERSIONS) or "").partition("-")
        # Gold's quarantine has no room for a version, so its reasons are always worded anew.
        if isinstance(table, Gold) or not may_quote(version, table, run):
            broke = (_expectation(name, checks) for name in row[names.RULES])
            row = {**row, names.REASON: "; ".join(broke)}
        if isinstance(table, Silver) and headings not in ("", headings_version(table)):
            # Its columns were filled from other cells than those that they read now.
            row = {**row, **{c.name: names.MASK for c in table.columns if row.get(c.name)}}
        vetted.append(_without(row, names.VERSIONS))
    broken = {name for row in rows for name in row[names.RULES]}
    suspects = rule_columns([r for r in table.rules if r.name in broken], table, rows[0], run)
    return shown_rows(vetted, visibility, suspects, table, run)


def shown_rows(
    rows: Sequence[Row],
    visibility: Visibility,
    suspects: Collection[str] | None,
    table: Silver | Gold,
    run: Run,
) -> list[dict[str, Any]]:
    """Of offending rows. No other row can attest the `suspects`, which None stands for all of."""
    wanted = defaultdict(set)
    for name, value in (cell for row in rows for cell in row.items()):
        doubtful = value is not None and visibility.grade(name) == Grade.DOUBTFUL
        if doubtful and suspects is not None and name not in suspects:
            wanted[name].add(str(value))
    known = attested(table, wanted, run)
    ours = _TRACKING if isinstance(table, Silver) else _VERDICT
    return [visibility.row(row, ours=ours, attested=known) for row in rows]


def _expectation(name: str, checks: Mapping[str, Check]) -> str:
    """Why a row broke the check, in words that quote no value."""
    check = checks.get(name)
    return (check.reason or f"Expected {check.condition}") if check else name


def _without(row: Row, name: str) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key != name}
