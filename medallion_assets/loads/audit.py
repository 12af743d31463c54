"""The counts and check results of judged rows, for each load date, all taken from data."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.results import CheckResult, Counts, LoadResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.series_conditions import Fresh, Steady
from medallion_assets.engine.expressions import col, records
from medallion_assets.quality.judge import REJECTED, VERDICT_COLUMNS
from medallion_assets.quality.steady import judge_steady, measure
from medallion_assets.quality.table_rules import Reader, judge_table
from medallion_assets.quality.tally import Offences, tally

Sums = defaultdict[date, Counter[str]]


@dataclass(frozen=True, kw_only=True)
class Series:
    """What the rules that follow a table through time are given.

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


class Audit:
    """Gathers a `LoadResult` for each of `dates`. If that is one date, it answers for all rows."""

    def __init__(self, asset: str, judged: DataFrame, dates: Collection[date]) -> None:
        self.results = {day: LoadResult(asset=asset, load_date=day) for day in sorted(dates)}
        self.offences: defaultdict[tuple[date, str], Offences] = defaultdict(Offences)
        one_date = len(dates) == 1
        self._judged = judged.withColumn(names.LOAD_DATE, F.lit(min(dates))) if one_date else judged

    def of_rows(self, checks: Sequence[Check], shown: Sequence[str] = (), **terms: Column) -> Sums:
        """Counts the rows, and those that break each check, with samples of the `shown` columns.

        Returns the sums of `terms`, which the same scan finds.
        """
        judged, marked = self._judged, F.size(names.RULES) > 0
        sums = sum_by_date(judged, rows=F.lit(1), marked=marked, rejected=col(REJECTED), **terms)
        if any(each["marked"] for each in sums.values()):
            values = (n for n in judged.columns if n not in (*VERDICT_COLUMNS, names.LOAD_DATE))
            self.offences = tally(judged, shown or [*values, names.REASON])
        for day in self.results:
            rows, marks, rejected = (sums[day][name] for name in ("rows", "marked", "rejected"))
            counts = Counts(
                rows_in=rows, kept=rows - rejected, warned=marks - rejected, quarantined=rejected
            )
            self.update(day, counts=counts)
            self.add(day, *(self.offences[day, each.name].result(each, rows) for each in checks))
        return sums

    def of_table(
        self,
        whole: DataFrame,
        rules: Sequence[Rule],
        read: Reader,
        asked: Sequence[date],
        series: Series | None = None,
    ) -> None:
        """Judges the table as it would be published. Each `asked` date gets the one verdict.

        With no `series`, its newest load date stands for the load.
        """
        series = series or _series_within(whole, rules, asked[-1])
        for rule in (each for each in rules if not each.on_rows):
            if isinstance(rule.condition, Steady):
                self._of_steady(rule, asked, series)
            else:
                result = judge_table(whole, rule, read, series.day, series.judged)
                for day in asked:
                    self.add(day, result)

    def _of_steady(self, rule: Rule, asked: Sequence[date], series: Series) -> None:
        found = dict.fromkeys(asked, CheckResult(Check.of(rule), total=0, failed=0))
        if series.measurable:
            measured = measure(series.rows, rule)
            past = series.history(rule) if series.history else measured
            found |= judge_steady(rule, measured, series.measurable, past)
        if series.day not in self.results and series.day in found:
            # It measured a later date's table, which is no history of the date that was asked for.
            found[asked[-1]] = replace(found.pop(series.day), measured=None)
        for day, result in found.items():
            self.add(day, result)

    def answer_for(self, dates: Collection[date]) -> None:
        """Makes its one result that of each of `dates`, for a table that is one answer."""
        [(own, load)] = self.results.items()
        whole = [replace(r, check=replace(r.check, of_whole_table=True)) for r in load.results]
        unmeasured = [replace(each, measured=None) for each in whole]
        self.results = {
            day: replace(load, load_date=day, results=tuple(whole if day == own else unmeasured))
            for day in sorted(dates)
        }

    def add(self, day: date, *results: CheckResult) -> None:
        self.update(day, results=(*self.results[day].results, *results))

    def update(self, day: date, **fields: object) -> None:
        self.results[day] = replace(self.results[day], **fields)  # type: ignore[arg-type]

    @property
    def failing(self) -> set[date]:
        return {day for day, result in self.results.items() if result.failures}

    @property
    def faulty(self) -> set[date]:
        """The dates that fail by their own rows or files, whatever the other dates hold."""
        return {
            day
            for day, result in self.results.items()
            if any(not each.check.of_whole_table for each in result.failures)
        }


def audit_rules(
    asset: str,
    judged: DataFrame,
    rules: Sequence[Rule],
    *,
    dates: Collection[date],
    whole: DataFrame,
    read: Reader,
    asked: Sequence[date] = (),
    series: Series | None = None,
) -> Audit:
    """The whole audit of rows that have no checks but their rules."""
    audit = Audit(asset, judged, dates)
    audit.of_rows([Check.of(rule) for rule in rules if rule.on_rows])
    audit.of_table(whole, rules, read, asked or sorted(dates), series)
    return audit


def sum_by_date(frame: DataFrame, **terms: Column) -> Sums:
    totals = (F.sum(term.cast("bigint")).alias(name) for name, term in terms.items())
    sums: Sums = defaultdict(Counter)
    for row in records(frame.groupBy(names.LOAD_DATE).agg(*totals)):
        sums[row[names.LOAD_DATE]].update({name: row[name] or 0 for name in terms})
    return sums


def _series_within(whole: DataFrame, rules: Sequence[Rule], day: date) -> Series:
    newest = None
    if any(isinstance(rule.condition, Fresh | Steady) for rule in rules):
        newest = records(whole.agg(F.max(names.LOAD_DATE).alias("newest")))[0]["newest"]
    return Series(day=newest or day, rows=whole, measurable=[newest] if newest else [])
