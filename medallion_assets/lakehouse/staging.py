"""Write, audit, publish: the engine writes Parquet aside, and checks read what it wrote.

So what was checked is exactly what is published, and the commit does not depend on the engine.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, StructType

from medallion_assets.declarations.names import LOAD_DATE, quoted
from medallion_assets.lakehouse.float_bounds import drop_false_bounds
from medallion_assets.lakehouse.store import Store
from medallion_assets.storage import require_shared

_DATA_FILE = re.compile(rf"/{LOAD_DATE}=([\d-]+)/[^./][^/]*\.parquet$")
_COLUMNS_WITH_STATISTICS = 32  # as in Delta


@dataclass(frozen=True)
class DataFile:
    path: str
    load_date: date
    size: int
    rows: int
    statistics: str = ""


def count_by_date(files: Iterable[DataFile]) -> Counter[date]:
    counts: Counter[date] = Counter()
    for file in files:
        counts[file.load_date] += file.rows
    return +counts


@dataclass(frozen=True)
class Staged:
    """Rows on disk that no reader of the lakehouse sees yet."""

    store: Store
    schema: StructType
    folder: str = ""
    files: tuple[DataFile, ...] = ()

    @cached_property
    def rows(self) -> Counter[date]:
        return count_by_date(self.files)

    @cached_property
    def frame(self) -> DataFrame:
        if not self.files:
            return self.store.empty(self.schema)
        reader = self.store.spark.read.schema(self.schema)
        frame = reader.parquet(self.store.engine_url(self.folder))
        return frame.select(*map(quoted, self.schema.names))

    def spans(self, columns: Iterable[str]) -> Column:
        """True of any row that could equal one of these on `columns`, by the files' statistics."""
        statistics = [json.loads(file.statistics) for file in self.files]
        within = F.lit(True)
        for name in columns:
            if statistics and all(name in each["minValues"] for each in statistics):
                low = min(each["minValues"][name] for each in statistics)
                high = max(each["maxValues"][name] for each in statistics)
                bounds = (F.lit(bound).cast(self.schema[name].dataType) for bound in (low, high))
                within &= F.col(quoted(name)).between(*bounds)
        return within


class Stage:
    """Scratch space of the one writer of a table."""

    def __init__(self, store: Store, folder: str) -> None:
        self._store = store
        self._folder = folder
        self._written = 0

    def write(self, frame: DataFrame, *, on: Collection[date] | None = None) -> Staged:
        """`on` holds every `load_date` that the rows can have, if that is known.

        With one date they need no sorting out, and with none there is nothing to compute.
        """
        if on is not None and not on:
            return self.nothing(frame.schema)
        folder, schema = self._new_folder(), frame.schema.toNullable()
        rows, url = _as_reported(frame, schema), self._store.engine_url(folder)
        if on and len(on) == 1:
            rows.drop(LOAD_DATE).write.parquet(f"{url}/{LOAD_DATE}={min(on)}", compression="snappy")
        else:
            rows.write.parquet(url, partitionBy=LOAD_DATE, compression="snappy")
        files = (
            self._describe(entry.path, date.fromisoformat(match[1]), entry.size)
            for entry in self._store.root.entries(folder)
            if (match := _DATA_FILE.search(entry.path))
        )
        return Staged(self._store, schema, folder, tuple(file for file in files if file.rows))

    def cached(self, frame: DataFrame) -> DataFrame:
        """The same rows, computed now and read back from disk. They need no `load_date`."""
        url, schema = self._store.engine_url(self._new_folder()), frame.schema.toNullable()
        _as_reported(frame, schema).write.parquet(url)
        return self._store.spark.read.schema(schema).parquet(url)

    def witness(self) -> Callable[[], None]:
        """A test for executors to run: what they write to a disk of their own would be lost."""
        root, path = self._store.root, f"{self._folder}/witness"
        root.write(path, b"")
        return partial(require_shared, root, path)

    def nothing(self, schema: StructType) -> Staged:
        return Staged(self._store, schema.toNullable())

    def _new_folder(self) -> str:
        self._written += 1
        return f"{self._folder}/{self._written}"

    def _describe(self, path: str, load_date: date, size: int) -> DataFile:
        with self._store.root.open(path) as file:
            footer = pq.read_metadata(file)
        if drop_false_bounds(self._store.root, path, footer):
            size = self._store.root.entry(path).size
        return DataFile(path, load_date, size, footer.num_rows, _delta_statistics(footer))


def _as_reported(frame: DataFrame, schema: StructType) -> DataFrame:
    """Sail holds some columns in Arrow types that Delta lacks, such as unsigned counts."""
    columns = {field.name: F.col(quoted(field.name)) for field in schema}
    for field in schema:
        if isinstance(field.dataType, AtomicType) and field.dataType.typeName() != "string":
            columns[field.name] = columns[field.name].cast(field.dataType).alias(field.name)
    return frame.select(*columns.values())


def _delta_statistics(footer: pq.FileMetaData) -> str:
    """Bounds that let readers skip the file, for the types whose JSON spelling is exact."""
    lows, highs, nulls = {}, {}, {}
    for index in range(min(footer.num_columns, _COLUMNS_WITH_STATISTICS)):
        column = footer.schema.column(index)
        groups = [
            footer.row_group(n).column(index).statistics for n in range(footer.num_row_groups)
        ]
        if column.path != column.name or not all(each and each.has_null_count for each in groups):
            continue
        nulls[column.name] = sum(each.null_count for each in groups)
        exact = column.logical_type.type in ("STRING", "DATE", "INT") or (
            column.logical_type.type == "NONE" and column.physical_type in ("INT32", "INT64")
        )
        if exact and groups and all(each.has_min_max for each in groups):
            low, high = min(each.min for each in groups), max(each.max for each in groups)
            if len(str(low)) + len(str(high)) <= 128:
                lows[column.name], highs[column.name] = low, high
    return json.dumps(
        {"numRecords": footer.num_rows, "minValues": lows, "maxValues": highs, "nullCount": nulls},
        default=date.isoformat,
    )
