"""What a silver load would publish, staged and checked, with nothing committed."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.results_log import measurements
from medallion_assets.lakehouse.staging import Stage, Staged
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.sensitive import masked
from medallion_assets.loads.silver.judging import judge_deliveries
from medallion_assets.loads.silver.losses import doubtful_deliveries, shrinkage, with_losses
from medallion_assets.loads.silver.planning import Plan
from medallion_assets.loads.silver.reports import Piles, report_dates
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.table_results import Loads, table_results
from medallion_assets.quality import silver_rows
from medallion_assets.quality.deduplicate import CONFLICTING, PROMOTED, find_moves, repeated
from medallion_assets.quality.frames import col, union
from medallion_assets.quality.judge import REJECTED

_KEYS_PER_TURN = 25_000_000


@dataclass(frozen=True)
class Draft:
    """`kept` and `reserve` hold the `rewritten` dates; `quarantine` holds the judged ones.

    Attributes:
        rows_are_at_fault: A date fails by its own rows or files, whatever the other dates hold.
        only_loses: No rule is broken, and a loss that lacks consent is all that stops it.
    """

    kept: Staged
    reserve: Staged
    quarantine: Staged
    rewritten: frozenset[date]
    reports: dict[date, LoadResult]
    rows_are_at_fault: bool
    only_loses: bool

    @property
    def failing(self) -> set[date]:
        return _failing(self.reports)


def draft_silver(stored: StoredSilver, plan: Plan, load_date: date, stage: Stage) -> Draft:
    table = stored.table
    verdicts = judge_deliveries(stored, plan, stage)
    judged, quarantine = verdicts.rows, verdicts.quarantine
    stored.quarantine = publish.widened(stored.quarantine, quarantine.schema)
    rows = silver_rows.as_reserved(judged.frame, stored.table)
    if silver_rows.as_published(rows, table).schema.toNullable() != stored.run.schemas[table]:
        raise LoadError("transform= must give the same columns whatever the rows are.")
    good = rows.where(~col(REJECTED))

    moves = _find_moves(stored, plan, judged, stage)
    rewritten = plan.judged | moves.rows.keys()
    kept, reserve = _apply_moves(stored, rows, moves, rewritten - plan.judged)
    filled = judged.rows.keys() | moves.rows.keys()
    piles = Piles(
        judged=judged,
        quarantine=quarantine,
        moves=moves,
        kept=stage.write(silver_rows.as_published(kept, table), given=filled, on=filled),
    )
    reports = report_dates(stored, plan, piles, load_date)
    rows_are_at_fault = bool(_failing(reports))

    other_dates = stored.silver.rows.keys() - rewritten
    untouched = _stored_rows(stored.silver, other_dates)
    whole = piles.kept.frame if untouched is None else piles.kept.frame.unionByName(untouched)
    loads = _loads(stored, plan, load_date, good)
    of_table = table_results(whole, table.rules, stored.sources.read, load_date, loads)
    for day, results in of_table.items():
        reports[day] = replace(reports[day], results=reports[day].results + results)
    rules_hold = not _failing(reports)

    if not rows_are_at_fault:  # or the rows that a mended load would keep are not known yet
        size = piles.kept.rows.total() + sum(stored.silver.rows[day] for day in other_dates)
        shrunk = shrinkage(stored, plan, size, whole, quarantine.frame)
        doubts = list(doubtful_deliveries(stored, plan, judged.frame))
        reports = with_losses(stored, reports, plan.admitted | {load_date}, shrunk, doubts)
        rows_are_at_fault = any(reports[each.load_date].failures for each in doubts)
    return Draft(
        kept=piles.kept,
        reserve=stage.write(reserve, given=moves.rows or (quarantine.rows and _refers(stored))),
        quarantine=quarantine,
        rewritten=rewritten,
        reports={day: masked(report, table, stored.run) for day, report in reports.items()},
        rows_are_at_fault=rows_are_at_fault,
        only_loses=rules_hold,
    )


def _failing(reports: Mapping[date, LoadResult]) -> set[date]:
    return {day for day, report in reports.items() if report.failures}


def _loads(stored: StoredSilver, plan: Plan, load_date: date, good: DataFrame) -> Loads:
    """A load is measured before deduplication, so that later loads do not alter its measure."""
    live = {day: load for day, load in plan.loads.items() if load.live}
    versioned = stored.feed.versioned
    last_sent = {versioned[each]: day for day, load in live.items() for each in load.live}

    def is_whole(day: date) -> bool:
        files = (versioned[each] for each in live[day].deliveries)
        return stored.table.mode != "file" or all(last_sent.get(file, day) <= day for file in files)

    def history(rule: Rule) -> dict[date, float]:
        logged = measurements(stored.run.lakehouse, stored.table.asset, rule)
        return {day: value for day, value in logged.items() if day in plan.loads}

    measurable = [day for day in plan.judged & live.keys() if is_whole(day)]
    return Loads(
        day=load_date, judged=plan.judged, rows=good, measurable=measurable, history=history
    )


def _find_moves(stored: StoredSilver, plan: Plan, judged: Staged, stage: Stage) -> Staged:
    table, good = (
        stored.table,
        silver_rows.as_reserved(judged.frame, stored.table).where(~col(REJECTED)),
    )
    if not table.key and not table.distinct:
        return stage.nothing(good.schema)

    def winners(load_dates: Set[date]) -> DataFrame | None:
        rows = None if stored.is_rebuilt else _stored_rows(stored.silver, load_dates)
        return None if rows is None else silver_rows.published_as_reserved(rows, table)

    unjudged = set() if stored.is_rebuilt else stored.reserve.rows.keys() - plan.judged
    reserve = _stored_rows(stored.reserve, unjudged)
    withdrawn = winners(plan.judged)
    standing = winners(stored.silver.rows.keys() - plan.judged)
    if table.key and standing is not None and withdrawn is None:
        # Where keys rise with time, this lets the engine skip nearly all the older files.
        standing = standing.where(judged.spans(names.resolve(table.key, good.columns, role="key=")))
    moves = find_moves(
        table,
        new=good,
        standing=standing,
        reserve=None if reserve is None else reserve.where(~col(REJECTED)),
        withdrawn=withdrawn,
        find_repeated=partial(_repeated_in_turns, rows=judged.rows.total(), stage=stage),
    )
    return stage.write(moves, given=judged.rows or withdrawn is not None)


def _repeated_in_turns(hashes: DataFrame, *, rows: int, stage: Stage) -> DataFrame:
    """Counting holds every hash in memory, so a very large load counts a share at a time."""
    turns = math.ceil(rows / _KEYS_PER_TURN)
    if turns <= 1:
        return repeated(hashes)
    shares = (repeated(hashes, turn, turns) for turn in range(turns))
    dated = (share.withColumn(names.LOAD_DATE, F.lit(date(2000, 1, 1))) for share in shares)
    return union(stage.write(share).frame for share in dated).drop(names.LOAD_DATE)


def _apply_moves(
    stored: StoredSilver, rows: DataFrame, moves: Staged, touched: Set[date]
) -> tuple[DataFrame, DataFrame]:
    """The rows of silver and of the reserve, for the judged dates and the `touched` ones."""
    kept = rows.where(~col(REJECTED))
    # A change in a parent may release a rejected row, or alter the rules that it breaks.
    reserve = rows.where(col(REJECTED) & F.lit(_refers(stored)))
    if not moves.rows:
        return kept, reserve
    if (winners := _stored_rows(stored.silver, touched)) is not None:
        kept = kept.unionByName(silver_rows.published_as_reserved(winners, stored.table))
    demoted, promoted = (
        moves.frame.where(col(PROMOTED) == F.lit(side)).drop(PROMOTED, CONFLICTING)
        for side in (False, True)
    )
    if (waiting := _stored_rows(stored.reserve, touched)) is not None:
        reserve = reserve.unionByName(_without(waiting, promoted))
    return union([_without(kept, demoted), promoted]), reserve.unionByName(demoted)


def _without(rows: DataFrame, leaving: DataFrame) -> DataFrame:
    ids = leaving.select(col(names.ROW_ID).alias("_leaving"))
    return rows.join(ids, col(names.ROW_ID) == col("_leaving"), "left_anti")


def _stored_rows(snapshot: StoredTable, load_dates: Set[date]) -> DataFrame | None:
    return snapshot.read(load_dates) if snapshot.rows.keys() & load_dates else None


def _refers(stored: StoredSilver) -> bool:
    return any(isinstance(rule.condition, References) for rule in stored.table.rules)
