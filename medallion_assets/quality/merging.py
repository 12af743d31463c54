"""The strategies by which a table holds one row for each key, across all load dates.

A strategy is given every version that could matter of some keys, and says which of them win.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, comparable, hash_of, holds_floats
from medallion_assets.quality.silver_rows import values_of

WINS = "_wins"
CONFLICTING = "_conflicting"
_ARRIVAL = (names.LOAD_DATE, names.SOURCE_FILE, names.DELIVERY, names.SOURCE_ROW)


class Strategy(ABC):
    @abstractmethod
    def key_hash(self, rows: DataFrame) -> Column:
        """Finds a key's versions quickly. A collision costs time and nothing else."""

    @abstractmethod
    def resolve(self, versions: DataFrame) -> DataFrame:
        """Adds `_wins`, and `_conflicting` where the choice was a guess.

        `versions` are stored rows, with a `_delivery` where several versions of a file count.
        """


@dataclass(frozen=True)
class LastByKey(Strategy):
    """An upsert: the last by sequence wins, and then the last to arrive."""

    key: Sequence[str]
    sequence: Sequence[str]

    def key_hash(self, rows: DataFrame) -> Column:
        return hash_of(rows, self.key, nullable=False)

    def resolve(self, versions: DataFrame) -> DataFrame:
        rows, compared = _with_comparable_copies(versions, [*self.key, *self.sequence])
        key, arrival = [compared[name] for name in self.key], _arrival(versions)
        sequence = [compared[name] for name in self.sequence]
        order = (each.desc_nulls_last() for each in (*sequence, *arrival))
        wins = F.row_number().over(Window.partitionBy(*key).orderBy(*order)) == 1
        content = hash_of(versions, values_of(versions))
        in_file = Window.partitionBy(*key, *arrival[:-1]).orderBy(arrival[-1].desc())
        differs = F.lit(False) if self.sequence else content != F.first(content).over(in_file)
        return rows.select(
            *map(col, versions.columns), wins.alias(WINS), differs.alias(CONFLICTING)
        )


@dataclass(frozen=True)
class FirstOfEqualRows(Strategy):
    """`distinct=True`: all of a row's values are its key, and the first to arrive wins."""

    def key_hash(self, rows: DataFrame) -> Column:
        return hash_of(rows, values_of(rows))

    def resolve(self, versions: DataFrame) -> DataFrame:
        rows, compared = _with_comparable_copies(versions, values_of(versions))
        equal_rows = Window.partitionBy(*compared.values()).orderBy(*_arrival(versions))
        wins = (F.row_number().over(equal_rows) == 1).alias(WINS)
        return rows.select(*map(col, versions.columns), wins, F.lit(False).alias(CONFLICTING))


def strategy_of(table: Silver, values: Sequence[str]) -> Strategy | None:
    """None if every good row counts."""
    if table.key:
        sequence = names.resolve(table.sequence_by, values, role="sequence_by=")
        return LastByKey(names.resolve(table.key, values, role="key="), sequence)
    return FirstOfEqualRows() if table.distinct else None


def _arrival(versions: DataFrame) -> list[Column]:
    return [col(name) for name in _ARRIVAL if name in versions.columns]


def _with_comparable_copies(
    rows: DataFrame, columns: Sequence[str]
) -> tuple[DataFrame, dict[str, Column]]:
    """Floats get columns of their own, since Sail cannot plan a window over every expression."""
    floats = [name for name in columns if holds_floats(rows.schema[name].dataType)]
    copies = {name: f"_compared_{at}" for at, name in enumerate(floats)}
    if copies:
        rows = rows.withColumns({copy: comparable(rows, name) for name, copy in copies.items()})
    return rows, {name: col(copies.get(name, name)) for name in columns}
