"""What may be shown of a DataFrame that no table declares, going by the rules that judge it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from medallion_assets.declarations import names
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.results import CheckResult, LoadResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.errors import LoadError
from medallion_assets.loads.discretion import withholding
from medallion_assets.loads.sensitive.samples import masked_findings
from medallion_assets.loads.sensitive_cells import Spread
from medallion_assets.quality.visibility import EVERYTHING, Grade, Visibility


def frame_visibility(columns: Sequence[str], rules: Sequence[Rule]) -> Visibility:
    """Under the rules of a table with sensitive values, no column is known to be harmless."""
    if any(rule.guarded for rule in rules):
        return Visibility(True, dict.fromkeys(map(str.casefold, columns), Grade.HIDDEN))
    paired = {
        ours.casefold()
        for rule in rules
        if isinstance(other := rule.other_table, Silver | Gold)
        for ours, theirs in rule.pairs(other)
        if _spread(other).is_sensitive(other, theirs.casefold())
    }
    grades = dict.fromkeys(map(str.casefold, columns), Grade.HARMLESS)
    return Visibility(True, grades | dict.fromkeys(paired, Grade.HIDDEN)) if paired else EVERYTHING


def masked_frame(load: LoadResult, rules: Sequence[Rule], visibility: Visibility) -> LoadResult:
    by_name = {rule.name: rule for rule in rules}

    def mask(result: CheckResult) -> CheckResult:
        rule = by_name[result.check.name]
        if not rule.on_rows and (visibility.guarded or _is_near_sensitive([rule])):
            return masked_findings(result, rule, visibility, _visibility_of)
        samples = (visibility.row(row, ours=[names.REASON]) for row in result.samples)
        return replace(result, samples=tuple(samples))

    return replace(load, results=tuple(map(mask, load.results)))


def frame_errors(rules: Sequence[Rule], columns: Sequence[str]) -> AbstractContextManager[None]:
    """Withholds the texts of errors. The process is the user's, so its output is left alone."""
    return withholding(LoadError, columns, {}) if _is_near_sensitive(rules) else nullcontext()


def _is_near_sensitive(rules: Sequence[Rule]) -> bool:
    """Whether judging by the rules may come across a sensitive value."""
    others = (rule.other_table for rule in rules)
    tables = (other for other in others if isinstance(other, Silver | Gold))
    return any(rule.guarded for rule in rules) or any(_spread(t).marked_above(t) for t in tables)


def _visibility_of(table: Silver | Gold) -> Visibility:
    return Visibility(guarded=_spread(table).reaches(table))


def _spread(table: Silver | Gold) -> Spread:
    return Spread(with_upstream([table]))
