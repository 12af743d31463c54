"""The rows that need a person's eye: those in quarantine, or those kept with a warning."""

from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.expressions import all_of, col, records
from medallion_assets.errors import MedallionError
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.samples import quarantine_version
from medallion_assets.loads.silver.arrivals import read_arrivals
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.quality.silver_rows import WARN


@dataclass(frozen=True, kw_only=True)
class Filters:
    """`file` is any part of a path. Discarded rows are left out unless they are asked for."""

    rule: str | None = None
    load_date: date | None = None
    file: str | None = None
    warned: bool = False
    discarded: bool = False


def rows_to_review(table: Silver | Gold, filters: Filters, run: Run) -> DataFrame | None:
    """In the quarantine's columns. None if there is nothing of the kind."""
    known = [check.name for check in checks_of(table)]
    if filters.rule and filters.rule not in known:
        hint = names.suggestion(filters.rule, known)
        raise MedallionError(f'{table.asset} has no rule "{filters.rule}". {hint}')
    if isinstance(table, Gold) and (filters.warned or filters.file or not table.quarantine):
        raise MedallionError(
            f"{table.asset} keeps only the rows that its rules drop, and not their files. "
            "Look at the silver tables that it is made from."
        )
    if filters.warned and isinstance(table, Silver):
        rows = _warned(StoredSilver(table, run))
    else:
        stored = run.lakehouse.open(str(table.quarantine))
        rows = stored.read() if stored.rows else None
    if rows is None:
        return None
    discarded = col(names.DISCARDED) if isinstance(table, Silver) else F.lit(False)
    wanted = [discarded == F.lit(filters.discarded)]
    if filters.rule:
        wanted.append(F.array_contains(names.RULES, filters.rule))
    if filters.load_date:
        wanted.append(col(names.LOAD_DATE) == F.lit(filters.load_date))
    if filters.file:
        wanted.append(col(names.SOURCE_FILE).contains(filters.file))
    return rows.where(all_of(wanted))


def count_by(rows: DataFrame, name: str) -> dict[str, int]:
    """The largest count first. A row counts for each rule that it broke."""
    value = F.explode(name) if name == names.RULES else col(name).cast("string")
    counted = records(rows.select(value.alias("value")).groupBy("value").count())
    return {
        r["value"]: r["count"] for r in sorted(counted, key=lambda r: (-r["count"], r["value"]))
    }


def in_file_order(rows: DataFrame) -> DataFrame:
    place = (names.LOAD_DATE, names.SOURCE_FILE, names.SOURCE_ROW)
    return rows.orderBy(*(name for name in place if name in rows.columns))


def _warned(stored: StoredSilver) -> DataFrame | None:
    """Silver holds typed values, so their text is fetched from bronze."""
    if not stored.silver.rows:
        return None
    warned = stored.silver.read().where(col(names.QUALITY_STATUS) == WARN)
    days = {row[names.LOAD_DATE] for row in records(warned.select(names.LOAD_DATE).distinct())}
    deliveries = stored.feed.known(each for day in days for each in stored.state.loads[day].live)
    suffixes = stored.state.suffixes
    if not deliveries:
        return None
    arrivals = read_arrivals(stored.bronze, stored.feed, deliveries, suffixes)
    verdicts = warned.select(names.ROW_ID, col(names.WARNINGS).alias(names.RULES))
    reason = F.concat(F.lit("Kept with a warning: "), F.concat_ws(", ", names.RULES))
    return (
        stored.corrections.apply(arrivals, deliveries, suffixes)
        .join(verdicts, names.ROW_ID, "inner")
        .withColumn(names.REASON, reason)
        .withColumn(names.VERSIONS, F.lit(quarantine_version(stored.table, stored.run)))
        .drop(names.DELIVERY, names.FAULT)
    )
