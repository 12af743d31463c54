"""Calls a gold function on the load dates that need it."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.engine.expressions import col, union
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.gold.state import StoredGold
from medallion_assets.loads.logic import per_load_version, trial_on_stored, whole_version
from medallion_assets.loads.per_load import Trial, marked_result
from medallion_assets.loads.plan import Offer, Unit
from medallion_assets.loads.run import Run
from medallion_assets.quality.gold_rows import has_load_date, stamped

# Rows that lost their load date are staged under this one, which saves a query to find them.
_ASTRAY = date.max


@dataclass(frozen=True)
class Answer:
    """The load dates to replace, and their new rows."""

    dates: Set[date]
    rows: DataFrame


class Function:
    """A gold table's function over other tables, as the input of its load."""

    def __init__(self, stored: StoredGold, stage: Stage, run: Run) -> None:
        self._stored, self._table, self._pinned = stored, stored.table, stored.pinned
        self._stage, self._run = stage, run

    def sizes(self) -> None:
        return None

    def offer(self, taking: Set[date]) -> Offer:
        return Offer(self._stored.first_input.revisions, taking)

    @cached_property
    def logic(self) -> str:
        if self._table.per_load:
            return per_load_version(self._table, self._trial, self._run)
        return whole_version(self._table, self._whole, self._run)

    def read(self, unit: Unit) -> Answer:
        stored = self._stored
        if not self._table.per_load:
            filled = (day for each in self._table.inputs for day in self._pinned.stored(each).rows)
            newest = max(filled, default=self._run.project.start)
            return Answer(stored.all_dates(), stamped(self._whole, newest))
        answer = self._per_load(unit.dates)
        if stored.gold.exists and answer.rows.schema.toNullable() != stored.gold.schema:
            return self._per_load(unit.dates | stored.all_dates())
        return answer

    @cached_property
    def _whole(self) -> DataFrame:
        return self._of(None)

    @cached_property
    def _trial(self) -> Trial:
        return trial_on_stored(self._table, self._pinned)

    def _of(self, dates: list[date] | None) -> DataFrame:
        (first, *others), read = self._table.inputs, self._pinned.read
        return marked_result(self._table, [read(first, dates), *map(read, others)])

    def _per_load(self, dates: Set[date]) -> Answer:
        trial, days = self._trial, sorted(dates & self._stored.first_input.rows.keys())
        together = trial.require_dates_apart()
        if not days:
            return Answer(dates, stamped(trial.result, _ASTRAY).limit(0))
        if together:
            trial.require_same_plan(result := self._of(days))
            return Answer(dates, stamped(result, _ASTRAY))
        each_day: Iterable[DataFrame] = (_kept_on(day, self._of([day])) for day in days)
        if len(days) > 1 and trial.request.names_views:  # the next call replaces the view
            each_day = map(self._stage.cached, each_day)
        return Answer(dates, _stacked(list(each_day)))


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
