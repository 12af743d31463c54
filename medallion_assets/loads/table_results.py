"""The results of a table's table-level rules, given which of its loads are being judged."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.declarations.results import CheckResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.series_conditions import Fresh, Steady
from medallion_assets.quality.frames import records
from medallion_assets.quality.steady import judge_steady, measure
from medallion_assets.quality.table_rules import Reader, judge_table


@dataclass(frozen=True, kw_only=True)
class Loads:
    """
    Attributes:
        day: The load date whose end is "now".
        judged: The dates whose rows are new or judged again. None stands for all.
        rows: What `steady` measures, by `load_date`.
        measurable: The dates that `rows` holds whole, even if that is no rows.
        history: A `steady` rule's published measurements. If None, they are taken from `rows`.
    """

    day: date
    judged: Collection[date] | None = None
    rows: DataFrame
    measurable: Collection[date]
    history: Callable[[Rule], Mapping[date, float]] | None = None


def table_results(
    whole: DataFrame, rules: Sequence[Rule], read: Reader, day: date, loads: Loads | None
) -> defaultdict[date, tuple[CheckResult, ...]]:
    """All are reported under `day`, but for those of `steady` on the other judged dates."""
    loads = loads or _loads_within(whole, rules, day)
    results: defaultdict[date, tuple[CheckResult, ...]] = defaultdict(tuple)
    for rule in rules:
        if isinstance(rule.condition, Steady):
            found = _steady(rule, loads)
            own = found.pop(loads.day, CheckResult(Check.of(rule), total=0, failed=0))
            if loads.day != day:  # it measured a later date's table, which is no history of `day`
                own = replace(own, measured=None)
            for each, result in (found | {day: own}).items():
                results[each] += (result,)
        elif not rule.on_rows:
            results[day] += (judge_table(whole, rule, read, loads.day, loads.judged),)
    return results


def _steady(rule: Rule, loads: Loads) -> dict[date, CheckResult]:
    if not loads.measurable:
        return {}
    measured = measure(loads.rows, rule)
    past = loads.history(rule) if loads.history else measured
    return judge_steady(rule, measured, loads.measurable, past)


def _loads_within(whole: DataFrame, rules: Sequence[Rule], day: date) -> Loads:
    """For rows that no table keeps: the load is their newest load date."""
    newest = None
    if any(isinstance(rule.condition, Fresh | Steady) for rule in rules):
        newest = records(whole.agg(F.max(LOAD_DATE).alias("newest")))[0]["newest"]
    return Loads(day=newest or day, rows=whole, measurable=[newest] if newest else [])
