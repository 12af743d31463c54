"""Counts and check results of rows that were judged as they stand, with no typing and no key."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.results import Counts, LoadResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.loads.table_results import Loads, table_results
from medallion_assets.quality.frames import records
from medallion_assets.quality.judge import REJECTED, VERDICT_COLUMNS
from medallion_assets.quality.table_rules import Reader
from medallion_assets.quality.tally import Offences, tally


def report_rows(
    asset: str,
    judged: DataFrame,
    rules: Sequence[Rule],
    *,
    days: Sequence[date],
    whole: DataFrame,
    read: Reader,
    loads: Loads | None = None,
) -> list[LoadResult]:
    """One report for each of `days`; if that is one day, it answers for all the rows.

    The first report also holds the results of the rules that judge the `whole` table. Without
    `loads`, those take its newest load date for the load.
    """
    if len(days) == 1:
        judged = judged.withColumn(names.LOAD_DATE, F.lit(days[0]))
    marked = (F.size(names.RULES) > 0).alias("marked")
    sizes: Counter[tuple[date, bool, bool]] = Counter()
    for row in records(judged.groupBy(names.LOAD_DATE, REJECTED, marked).count()):
        sizes[row[names.LOAD_DATE], row[REJECTED], row["marked"]] = row["count"]
    shown = [name for name in judged.columns if name not in (*VERDICT_COLUMNS, names.LOAD_DATE)]
    any_marked = any(is_marked for _, _, is_marked in sizes)
    offences = tally(judged, [*shown, names.REASON]) if any_marked else defaultdict(Offences)

    of_table = table_results(whole, rules, read, days[0], loads)
    order = [rule.name for rule in rules]

    reports = []
    for day in days:
        clean, warned, rejected = (
            sizes[day, False, False],
            sizes[day, False, True],
            sizes[day, True, True],
        )
        total = clean + warned + rejected
        of_rows = (
            offences[day, rule.name].result(Check.of(rule), total) for rule in rules if rule.on_rows
        )
        found = (*of_rows, *of_table[day])
        results = tuple(sorted(found, key=lambda result: order.index(result.check.name)))
        counts = Counts(rows_in=total, kept=clean + warned, warned=warned, quarantined=rejected)
        reports.append(LoadResult(asset=asset, load_date=day, counts=counts, results=results))
    return reports
