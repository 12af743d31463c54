"""One row per key, across all load dates.

Only rows whose key is contested are ranked. Hashes of the keys find those rows; the ranking itself
compares whole keys, so a collision costs time and nothing else.
"""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.quality.frames import col, comparable, hash_of, holds_floats, union
from medallion_assets.quality.silver_rows import place_columns, values_of

PROMOTED = "_promoted"
CONFLICTING = "_conflicting"
_HASH = "_key_hash"


def find_moves(
    table: Silver,
    *,
    new: DataFrame,
    standing: DataFrame | None,
    reserve: DataFrame | None,
    withdrawn: DataFrame | None,
    find_repeated: Callable[[DataFrame], DataFrame],
) -> DataFrame:
    """The rows that lose their place to another, and the `_promoted` ones that regain it.

    Args:
        table: Has a key, or `distinct`.
        new: The good rows of the load dates that are being judged.
        standing: The winners of all other load dates.
        reserve: The superseded rows of all other load dates.
        withdrawn: The former winners of the load dates that are being judged.
        find_repeated: `repeated`, or a way to the same result in less memory.
    """
    values = values_of(new)
    identity = names.resolve(table.key, values, role="key=") or values
    key_hash = hash_of(new, identity, nullable=not table.key)

    def hashes(frame: DataFrame) -> DataFrame:
        return frame.select(key_hash.alias(_HASH))

    def among(frame: DataFrame, wanted: DataFrame) -> DataFrame:
        return frame.join(wanted, key_hash == F.col(_HASH), "left_semi")

    rivals: list[tuple[DataFrame, bool]] = []
    wanted = hashes(new)
    if reserve is not None and withdrawn is not None:
        rivals.append((among(reserve, hashes(withdrawn)), True))
        wanted = wanted.union(hashes(rivals[0][0]))
    if standing is not None:
        rivals.append((among(standing, wanted), False))

    claims = union([hashes(new), *(hashes(frame) for frame, _ in rivals)])
    contested = find_repeated(claims)
    contenders = union(
        frame.withColumn(PROMOTED, F.lit(from_reserve))
        for frame, from_reserve in [(among(new, contested), False), *rivals]
    )
    sequence = names.resolve(table.sequence_by, values, role="sequence_by=")
    # As columns of their own, since Sail cannot plan a window over every expression.
    floats = [name for name in (*identity, *sequence) if holds_floats(new.schema[name].dataType)]
    copies = {name: f"_compared_{at}" for at, name in enumerate(floats)}
    if copies:
        contenders = contenders.withColumns({copies[n]: comparable(new, n) for n in copies})
    key, order = ([col(copies.get(name, name)) for name in each] for each in (identity, sequence))
    wins = F.row_number().over(Window.partitionBy(*key).orderBy(*_best_first(table, order))) == 1
    ranked = contenders.withColumns({"_wins": wins, CONFLICTING: _conflicting(table, new, key)})
    return ranked.where(F.col("_wins") == F.col(PROMOTED)).drop("_wins", *copies.values())


def repeated(hashes: DataFrame, part: int = 0, parts: int = 1) -> DataFrame:
    """The hashes that occur more than once, among one of `parts` equal shares of them."""
    share = hashes.where(F.pmod(F.col(_HASH), F.lit(parts)) == part) if parts > 1 else hashes
    return share.groupBy(_HASH).count().where(F.col("count") > 1).select(_HASH)


def _best_first(table: Silver, sequence: list[Column]) -> list[Column]:
    """A row that has been a winner has no place recorded, and is the best of its load date."""
    arrival = [col(name) for name in (names.LOAD_DATE, *place_columns(table))]
    if not table.key:
        return [column.asc_nulls_first() for column in arrival]
    return [
        *(column.desc_nulls_last() for column in sequence),
        *(column.desc_nulls_first() for column in arrival),
    ]


def _conflicting(table: Silver, new: DataFrame, key: list[Column]) -> Column:
    """The row differs from its file's last row with the same key."""
    if not table.key or table.sequence_by:
        return F.lit(False)
    content = hash_of(new, values_of(new))
    in_file = Window.partitionBy(*key, names.LOAD_DATE, *place_columns(table)[:-1])
    return content != F.first(content).over(in_file.orderBy(col(names.SOURCE_ROW).desc()))
