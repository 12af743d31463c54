"""Merges judged rows into a silver table: finds the keys that they touch, and moves their rows.

A key's winner lies in silver, and its other good versions in the reserve.
"""

import math
from collections import Counter
from collections.abc import Set
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import References
from medallion_assets.engine.expressions import col, records, union
from medallion_assets.lakehouse.publish import Change
from medallion_assets.lakehouse.staging import DataFile, Stage, Staged
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.silver.arrivals import with_deliveries
from medallion_assets.loads.silver.files import Intake
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.steps import Judged, Merged
from medallion_assets.quality.merging import CONFLICTING, WINS, LastByKey, Strategy, strategy_of
from medallion_assets.quality.silver_rows import as_stored, is_good, values_of

_HASH, _RESERVED = "_key_hash", "_reserved"
_KEYS_PER_TURN = 25_000_000
_SMALL_DATE = 100_000  # rows; to rewrite as few costs less than to find out which file to spare


def merge(stored: StoredSilver, intake: Intake, judged: Judged, stage: Stage) -> Merged:
    rows = as_stored(judged.rows.frame, stored.table)
    good = rows.where(is_good())
    moves = stage.nothing(good.schema)
    if strategy := strategy_of(stored.table, values_of(rows)):
        moves = _find_moves(stored, intake, strategy, judged.rows, good, stage)
    # A change in a parent may release a rejected row, or alter the rules that it breaks.
    refers = any(isinstance(rule.condition, References) for rule in stored.table.rules)
    rejected = rows.where(~is_good() & F.lit(refers))

    def change(table: StoredTable, new: DataFrame, filled: Set[date], *, wins: bool) -> Change:
        """The judged dates get the `new` rows. Then rows move in, or out, as `wins` says."""
        removed = table.files_of(judged.dates)
        if moves.rows:
            coming, leaving = (
                moves.frame.where(col(WINS) == F.lit(side)).drop(WINS, CONFLICTING)
                for side in (wins, not wins)
            )
            if holding := _files_holding(table, leaving, moves.rows.keys() - judged.dates):
                new, removed = new.unionByName(table.read_files(holding)), removed + holding
            ids = leaving.select(col(names.ROW_ID).alias("_leaving"))
            staying = new.join(ids, col(names.ROW_ID) == col("_leaving"), "left_anti")
            new = staying.unionByName(coming)
        staged = stage.write(new, on=filled | moves.rows.keys())
        return Change(table, staged, judged.dates | moves.rows.keys(), removed)

    kept = change(stored.silver, good, judged.rows.rows.keys(), wins=True)
    reserved = judged.rejected.rows.keys() if refers else set()
    return Merged(judged, kept, change(stored.reserve, rejected, reserved, wins=False), moves)


def _find_moves(
    stored: StoredSilver,
    intake: Intake,
    strategy: Strategy,
    judged: Staged,
    new: DataFrame,
    stage: Stage,
) -> Staged:
    """Of the answer for the touched keys, the rows that lose their place or win it back."""
    key_hash = strategy.key_hash(new)

    def stored_rows(table: StoredTable, dates: Set[date]) -> DataFrame | None:
        return table.read(dates) if dates and not stored.is_rebuilt else None

    def hashes(frame: DataFrame) -> DataFrame:
        return frame.select(key_hash.alias(_HASH))

    def among(frame: DataFrame, keys: DataFrame, *, reserved: bool = False) -> DataFrame:
        found = frame.join(keys, key_hash == col(_HASH), "left_semi")
        return found.withColumn(_RESERVED, F.lit(reserved))

    withdrawn = stored_rows(stored.silver, stored.silver.rows.keys() & intake.dates)
    winners = stored_rows(stored.silver, stored.silver.rows.keys() - intake.dates)
    reserve = stored_rows(stored.reserve, stored.reserve.rows.keys() - intake.dates)
    if not judged.rows and withdrawn is None:
        return stage.nothing(new.schema)
    rivals = []
    # A winner has beaten the reserve, which therefore matters only where the winner is withdrawn.
    if reserve is not None and withdrawn is not None:
        rivals.append(among(reserve.where(is_good()), hashes(withdrawn), reserved=True))
    if winners is not None:
        if isinstance(strategy, LastByKey) and withdrawn is None:
            # Where keys rise with time, this lets the engine skip nearly all the older files.
            winners = winners.where(judged.spans(strategy.key))
        rivals.append(among(winners, union(map(hashes, [new, *rivals]))))
    contested = _repeated(union(map(hashes, [new, *rivals])), judged.rows.total(), stage)
    versions = union([among(new, contested), *rivals])
    if stored.table.mode == "accumulate":  # the versions of one file rank as they came
        live = intake.selection.live.values()
        versions = with_deliveries(versions, live, intake.selection.suffixes, names.DELIVERY)
    answer = strategy.resolve(versions)
    return stage.write(answer.where(col(WINS) == col(_RESERVED)).drop(_RESERVED, names.DELIVERY))


def _repeated(hashes: DataFrame, rows: int, stage: Stage) -> DataFrame:
    """Counting holds every hash in memory, so a very large load counts a share at a time."""

    def repeated(share: DataFrame) -> DataFrame:
        return share.groupBy(_HASH).count().where(col("count") > 1).select(_HASH)

    if (turns := math.ceil(rows / _KEYS_PER_TURN)) <= 1:
        return repeated(hashes)
    shares = (hashes.where(F.pmod(col(_HASH), F.lit(turns)) == turn) for turn in range(turns))
    return union(stage.cached(repeated(share)) for share in shares)


def _files_holding(table: StoredTable, rows: DataFrame, among: Set[date]) -> list[DataFile]:
    """Those to write again without `rows`, on the dates `among`."""
    if not among & table.rows.keys():
        return []
    dates = {row[names.LOAD_DATE] for row in records(rows.select(names.LOAD_DATE).distinct())}
    files = table.files_of(dates & among)
    per_date = Counter(file.load_date for file in files)
    large = [
        f for f in files if per_date[f.load_date] > 1 and table.rows[f.load_date] > _SMALL_DATE
    ]
    if not large:
        return files
    ids = union(
        table.read_files([file]).select(names.ROW_ID, F.lit(file.path).alias("path"))
        for file in large
    )
    found = ids.join(rows.select(names.ROW_ID), names.ROW_ID, "left_semi").select("path")
    spared = {file.path for file in large} - {row["path"] for row in records(found.distinct())}
    return [file for file in files if file.path not in spared]
