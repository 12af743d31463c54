"""Counts and sample rows for each rule, from judged rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, Sample
from medallion_assets.declarations.rules import Action
from medallion_assets.engine.expressions import as_text, col, records

_RULE = "_rule"
_SAMPLED_FROM = 200
_LONGEST_SAMPLE_VALUE = 200


@dataclass(frozen=True)
class Offences:
    count: int = 0
    samples: tuple[Sample, ...] = ()

    def result(self, check: Check, total: int) -> CheckResult:
        dropped = 0 if check.action == Action.WARN else self.count
        return CheckResult(check, total, self.count, dropped, self.samples)


def tally(judged: DataFrame, shown: Sequence[str]) -> defaultdict[tuple[date, str], Offences]:
    """The offences of each load date against each rule. Samples hold the `shown` columns."""
    broken = judged.where(F.size(names.RULES) > 0).withColumn(_RULE, F.explode(names.RULES))
    group = [names.LOAD_DATE, _RULE]
    counted = broken.groupBy(*group).count()
    counts = {(row[names.LOAD_DATE], row[_RULE]): row["count"] for row in records(counted)}
    samples: defaultdict[tuple[date, str], list[Sample]] = defaultdict(list)
    if counts:
        # Ranking every offender would sort the whole load when most rows break a rule.
        if max(counts.values()) > 50 * _SAMPLED_FROM:
            sizes = counted.withColumnRenamed("count", "_offenders")
            # Drawn before the join, or Sail draws once for each rule and not for each row.
            drawn = broken.withColumn("_draw", F.rand()).join(sizes, group)
            broken = drawn.where(col("_draw") * col("_offenders") < _SAMPLED_FROM)
        place = [name for name in (names.SOURCE_FILE, names.SOURCE_ROW) if name in judged.columns]
        rank = F.row_number().over(Window.partitionBy(*group).orderBy(*place, names.REASON))
        first = broken.withColumn("_rank", rank).where(col("_rank") <= SAMPLE_SIZE)
        keys = col(names.LOAD_DATE).alias("_day"), _RULE, "_rank"
        rows = records(first.select(*keys, *sample_columns(judged, shown)))
        for row in sorted(rows, key=lambda row: row.pop("_rank")):
            samples[row.pop("_day"), row.pop(_RULE)].append(row)
    found = {key: Offences(count, tuple(samples[key])) for key, count in counts.items()}
    return defaultdict(Offences, found)


def sample_columns(frame: DataFrame, shown: Iterable[str]) -> list[Column]:
    types = {field.name: field.dataType for field in frame.schema}
    return [
        F.substring(as_text(col(name), types[name]), 1, _limit(name)).alias(name) for name in shown
    ]


def _limit(name: str) -> int:
    return _LONGEST_SAMPLE_VALUE * (5 if name in (names.REASON, names.SOURCE_FILE) else 1)
