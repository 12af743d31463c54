"""The columns that seem to identify a row. None if in doubt, as a wrong key loses rows."""

from collections.abc import Iterator
from itertools import combinations, islice

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.names import match_key
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, hash_of
from medallion_assets.suggest.column_facts import Facts
from medallion_assets.suggest.column_roles import is_identifier

_LEAST_ROWS = 5
_NEARLY_ALL = 0.85  # `Facts.distinct` may be off by a tenth
_LEAST_CLASHES_BY_CHANCE = 3
_MOST_TRIES = 6
_HASHES_AT_ONCE = 5_000_000


def likely_key(
    typed: DataFrame, table: Silver, facts: dict[str, Facts], rows: int
) -> tuple[str, ...]:
    if rows < _LEAST_ROWS:
        return ()
    tries = islice(_candidates(table, facts, rows), _MOST_TRIES)
    return next((key for key in tries if _is_unique(typed, key, rows)), ())


def _candidates(table: Silver, facts: dict[str, Facts], rows: int) -> Iterator[tuple[str, ...]]:
    complete = [column for column in table.columns if facts[column.name].values == rows]
    ids = [c.name for c in complete if is_identifier(c.name) or facts[c.name].uuids == rows]
    if nearly_unique := [name for name in ids if facts[name].distinct >= rows * _NEARLY_ALL]:
        # Another table's id can be unique by luck, and an id with a few repeats needs no partner.
        own = {"id", "uuid", "key", f"{match_key(table.name).removesuffix('s')}id"}
        yield from ((name,) for name in nearly_unique if match_key(name) in own)
        yield from ((name,) for name in nearly_unique if name == table.columns[0].name)
        return
    days = [column.name for column in complete if column.kind == "date"]
    for pair in [*combinations(ids, 2), *((name, day) for name in ids for day in days)]:
        possible = facts[pair[0]].distinct * facts[pair[1]].distinct
        # A pair is evidence only if unrelated columns with as many values would have clashed.
        if rows * _NEARLY_ALL <= possible <= rows**2 / 2 / _LEAST_CLASHES_BY_CHANCE:
            yield pair


def _is_unique(typed: DataFrame, key: tuple[str, ...], rows: int) -> bool:
    """Equal values have equal hashes, so a clash can only cost a key, and never invent one."""
    hashes = typed.select(hash_of(typed, key).alias("hash"))
    parts = -(-rows // _HASHES_AT_ONCE)
    slices = (hashes.where(F.pmod(col("hash"), F.lit(parts)) == part) for part in range(parts))
    return sum(each.distinct().count() for each in slices) == rows
