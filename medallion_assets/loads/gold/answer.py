"""Calls a gold function on the load dates that need it."""

from dataclasses import dataclass
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse.staging import Stage, Staged
from medallion_assets.loads.gold.per_load import Trial, marked_result
from medallion_assets.loads.gold.state import StoredGold
from medallion_assets.loads.logic import per_load_version, whole_version
from medallion_assets.loads.run import Run
from medallion_assets.quality.frames import col, union
from medallion_assets.quality.gold_rows import has_load_date, stamped

# Rows that lost their load date are staged under this one, which saves a query to find them.
_ASTRAY = date.max


@dataclass(frozen=True)
class Answer:
    """The load dates to replace, their new rows, and the version of the logic that gave them."""

    dates: set[date]
    rows: DataFrame
    logic: str


def compute_answer(stored: StoredGold, load_date: date, run: Run, stage: Stage) -> Answer:
    return (
        _per_load(stored, load_date, run, stage) if stored.table.per_load else _whole(stored, run)
    )


def _whole(stored: StoredGold, run: Run) -> Answer:
    table, sources = stored.table, stored.sources
    result = marked_result(table, [sources.read(each) for each in table.inputs])
    filled = (day for each in table.inputs for day in sources.snapshot(each).rows)
    rows = stamped(result, max(filled, default=run.project.start))
    return Answer(stored.all_dates(), rows, whole_version(table, result, run))


def _per_load(stored: StoredGold, load_date: date, run: Run, stage: Stage) -> Answer:
    table, sources = stored.table, stored.sources
    trial = Trial.on_stored(table, sources)
    together = trial.require_dates_apart()
    logic = per_load_version(table, trial, run)

    def of(days: list[date]) -> DataFrame:
        first, *others = table.inputs
        return marked_result(table, [sources.read(first, days), *map(sources.read, others)])

    def computed(dates: set[date]) -> DataFrame:
        days = sorted(dates & stored.first_input.rows.keys())
        if not days:
            return stamped(trial.result, _ASTRAY).limit(0)
        if together:
            trial.require_same_plan(result := of(days))
            return stamped(result, _ASTRAY)
        each_day = (_kept_on(day, of([day])) for day in days)
        if len(days) > 1 and trial.request.names_views:  # the next call replaces the view
            each_day = (stage.write(rows).frame for rows in each_day)
        return _stacked(list(each_day))

    dates = stored.stale_dates(logic) | stored.blocks.read().keys() | {load_date}
    rows = computed(dates)
    if stored.gold.exists and rows.schema.toNullable() != stored.gold.schema:
        dates |= stored.all_dates()
        rows = computed(dates)
    return Answer(dates, rows, logic)


def _kept_on(day: date, result: DataFrame) -> DataFrame:
    if not has_load_date(result):
        return stamped(result, day)
    own = F.when(F.col(LOAD_DATE) == day, F.lit(day)).otherwise(F.lit(_ASTRAY))
    return stamped(result, _ASTRAY).withColumn(LOAD_DATE, own)


def _stacked(days: list[DataFrame]) -> DataFrame:
    """A pivot gives each date its own columns."""
    if len(days) == 1:
        return days[0]
    types = {field.name: field.dataType for rows in days for field in rows.schema}
    order = sorted(types, key=lambda name: name == LOAD_DATE)
    return union(
        rows.select(
            *(col(n) if n in rows.columns else F.lit(None).cast(types[n]).alias(n) for n in order)
        )
        for rows in days
    )


def require_own_dates(stored: StoredGold, answer: Answer, staged: Staged) -> None:
    if stored.table.per_load and staged.rows.keys() - answer.dates:
        raise LoadError(
            "the function moved rows to another load date, or gave rows with none. Under "
            "per_load=True it must leave load_date as it is. Mend that, or drop per_load."
        )
