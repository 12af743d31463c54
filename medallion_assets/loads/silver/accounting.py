"""`row_accounting`: each row that arrived is judged once, and ends in one place."""

from collections import Counter
from dataclasses import replace
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import checks, names
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, Counts
from medallion_assets.engine.expressions import col, records
from medallion_assets.loads.silver.arrivals import bronze_rows
from medallion_assets.loads.silver.files import Intake
from medallion_assets.loads.silver.state import StoredSilver

_PLACE = (names.DELIVERY, names.SOURCE_FILE, names.SOURCE_ROW)


def identity() -> Column:
    """Its sum tells two sets of rows apart, even where one is lost and another doubled."""
    # Cut to 40 bits of either sign, so that it can be summed as an integer, which is quick.
    return F.shiftright(F.xxhash64(col(names.DELIVERY), col(names.SOURCE_ROW)), 24)


def accounting(
    stored: StoredSilver,
    intake: Intake,
    day: date,
    judged: DataFrame,
    counts: Counts,
    sums: Counter[str],
) -> CheckResult:
    gap = abs(counts.rows_in - counts.kept - counts.quarantined - counts.superseded)
    result = CheckResult(checks.ACCOUNTING, max(counts.rows_in, gap), gap)
    if sums["identities_in"] == sums["identities_out"]:
        return result
    sides = [
        bronze_rows(stored.bronze, intake.live_on([day])).select(*_PLACE, F.lit(-1).alias("gain")),
        judged.where(col(names.LOAD_DATE) == F.lit(day)).select(*_PLACE, F.lit(1).alias("gain")),
    ]
    by_row = sides[0].unionByName(sides[1]).groupBy(*_PLACE).agg(F.sum("gain").alias("gain"))
    wrong = by_row.where(col("gain") != 0)
    fate = F.when(col("gain") < 0, "It would be lost").otherwise("It would be doubled")
    first = wrong.orderBy(*_PLACE).limit(SAMPLE_SIZE)
    samples = first.select(
        names.SOURCE_FILE, col(names.SOURCE_ROW).cast("string"), fate.alias(names.REASON)
    )
    failed = max(wrong.count(), gap, 1)
    return replace(
        result, total=max(result.total, failed), failed=failed, samples=tuple(records(samples))
    )
