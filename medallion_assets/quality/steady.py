"""Measures loads, and holds each measurement against those of earlier load dates."""

import math
import statistics
from collections.abc import Collection, Mapping
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.declarations.results import CheckResult, Outcome
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.series_conditions import Steady
from medallion_assets.engine.expressions import records
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.column_kinds import NUMBER, is_kind
from medallion_assets.quality.predicates import in_scope

_MEASURED = "_measured"


def measuring(rows: DataFrame, rule: Rule) -> DataFrame:
    """One row for each load date that has rows in the rule's scope."""
    assert isinstance(rule.condition, Steady)
    scoped = rows.where(in_scope(rule, rows))
    measured = scoped.groupBy(LOAD_DATE).agg(F.expr(rule.condition.measure).alias(_MEASURED))
    if not is_kind(kind := measured.schema[_MEASURED].dataType, NUMBER):
        raise DeclarationError(
            f"it gives {kind.simpleString()}. Measure a number, such as count(*) or sum(amount)."
        )
    return measured


def measure(rows: DataFrame, rule: Rule) -> dict[date, float]:
    return {row[LOAD_DATE]: float(row[_MEASURED] or 0) for row in records(measuring(rows, rule))}


def judge_steady(
    rule: Rule, measured: Mapping[date, float], days: Collection[date], past: Mapping[date, float]
) -> dict[date, CheckResult]:
    """A result for each of `days`, in which each that would be published counts for the next."""
    assert isinstance(rule.condition, Steady)
    known = {day: value for day, value in past.items() if math.isfinite(value)}
    results = {}
    for day in sorted(days):
        value = measured.get(day, 0.0)
        earlier = [known[each] for each in sorted(known) if each < day][-rule.condition.loads :]
        usual = statistics.median(earlier) if earlier else value
        margin = abs(usual) * (rule.condition.within + 1e-9)  # floating-point sums vary
        holds = abs(value - usual) <= margin
        samples = () if holds else ({_MEASURED: f"{value:.15g}", "_earlier": f"{usual:.15g}"},)
        results[day] = CheckResult(
            Check.of(rule), 1, int(not holds), 0, samples, rule.measure, value
        )
        if results[day].outcome != Outcome.FAILED and math.isfinite(value):
            known[day] = value
    return results
