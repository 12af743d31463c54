"""Types, transforms and judges the live deliveries of some load dates, into staged rows."""

from collections.abc import Set
from datetime import UTC, date, datetime

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, union
from medallion_assets.engine.plans.dates import is_row_by_row, traced
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.compile import schema_of
from medallion_assets.loads.sensitive.grading import Grading
from medallion_assets.loads.sensitive.samples import quarantine_version
from medallion_assets.loads.silver.files import Arrivals
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.silver.stored_numbers import plain_formats, stored_formats
from medallion_assets.loads.steps import Judged
from medallion_assets.quality.parsing.inferred_formats import (
    InferredFormats,
    has_unusual_values,
    infer_formats,
)
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.silver_rows import (
    as_quarantined,
    as_stored,
    judge_rows,
    self_references,
)
from medallion_assets.quality.transform import fetches_rows, transform

_LARGE_LOAD = 200_000
_ROWS_PEEKED_AT = 1_000


def judge_arrivals(stored: StoredSilver, arrived: Arrivals, stage: Stage) -> Judged:
    """Most files are plain, so formats are inferred only where values do not fit as they stand."""
    table, grading = stored.table, Grading.of(stored.run)
    as_text, as_made = grading.arrived(table), grading.made(table)
    versions = quarantine_version(table, stored.run)
    arrivals, due = arrived.rows, arrived.deliveries
    corrected = stored.corrections.apply(arrivals, due, arrived.intake.selection.suffixes)
    days = {delivery.load_date for delivery in due}
    large = sum(delivery.rows for delivery in due) > _LARGE_LOAD

    def judged_with(formats: InferredFormats) -> Judged:
        typed = _transformed(parse_columns(corrected, table, formats, as_text), table, days, stage)
        if due and self_references(table):
            # They are judged twice, and planning the typing twice over can take gigabytes.
            typed = stage.write(typed, on=days).frame
        judged = judge_rows(typed, table, stored.pinned.parents(table), datetime.now(UTC), as_made)
        rows = stage.write(judged, on=days)
        if as_stored(rows.frame, table).schema.toNullable() != schema_of(table, stored.run):
            raise LoadError("transform= must give the same columns whatever the rows are.")
        rejected = stage.write(as_quarantined(rows.frame, table, versions), on=rows.rows)
        return Judged(arrived.intake.dates, rows, rejected)

    # A correction may hide the one value that shows how its file writes the others, and a
    # declared decimal comma may change values that look plain.
    unusual = corrected is not arrivals or any(column.decimal == "," for column in table.columns)
    unusual = unusual or (large and has_unusual_values(arrivals.limit(_ROWS_PEEKED_AT), table))
    if not unusual or not due:
        judged = judged_with(plain_formats(due))
        mistyped = judged.rejected.frame.where(F.array_contains(names.RULES, names.TYPES_CHECK))
        if (
            not judged.rejected.rows
            or mistyped.isEmpty()
            or not has_unusual_values(mistyped, table)
        ):
            return judged
    return judged_with(
        infer_formats(arrivals, table, stored_formats(stored.bronze, stored.feed, due))
    )


def _transformed(typed: DataFrame, table: Silver, days: Set[date], stage: Stage) -> DataFrame:
    """A transform that looks at other rows, as through a window, sees one load date at a time.

    Otherwise a replay, which judges dates together, would give other rows than their own loads.
    """
    if table.transform is None or len(days) < 2:
        return transform(typed, table)
    blank = stage.nothing(typed.schema).frame
    if not fetches_rows(blank, table) and is_row_by_row(transform(traced(blank), table)):
        return transform(typed, table)
    each_day = ((day, typed.where(col(names.LOAD_DATE) == F.lit(day))) for day in sorted(days))
    return union(stage.write(transform(rows, table), on=[day]).frame for day, rows in each_day)
