"""The two passes that executors make over landed files: a first look, then the rows.

Both are given to `mapInArrow` over a range of task numbers, each of which picks a group of files.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import partial
from typing import Self, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import formats
from medallion_assets.sources.readers.rows import Layout, Rows, Source
from medallion_assets.storage import Entry, Folder

Work = TypeVar("Work")
FAILED_FILE = -1  # the row number of the row that reports a file's failure
_ROWS_PER_BATCH = 32_768


@dataclass(frozen=True)
class Inspection:
    """Has a `layout`, or an `error` and its `discreet` wording."""

    path: str
    digest: str = ""
    layout: Layout | None = None
    error: str | None = None
    discreet: str | None = None

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"layout": fields["layout"] and Layout(**fields["layout"])})


@dataclass(frozen=True)
class Reading:
    """One file to read. `columns` names the bronze column of each heading."""

    entry: Entry
    delivery: int
    load_date: date
    digest: str
    layout: Layout
    columns: tuple[str, ...]


def inspect_files(
    landing: Folder,
    options: ReadOptions,
    groups: Sequence[Sequence[Entry]],
    tasks: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """Gives one `Inspection` as JSON for each file."""
    found = [_inspect(landing, entry, options) for entry in _assigned(groups, tasks)]
    yield pa.record_batch(
        {"json": pa.array([json.dumps(asdict(each)) for each in found], "string")}
    )


def row_schema(columns: Iterable[str]) -> pa.Schema:
    return pa.schema(
        {
            **dict.fromkeys(columns, pa.string()),
            names.ROW_ID: pa.string(),
            names.SOURCE_FILE: pa.string(),
            names.SOURCE_ROW: pa.int64(),
            names.DELIVERY: pa.int64(),
            names.FAULT: pa.string(),
            names.RAW_TEXT: pa.string(),
            names.LOAD_DATE: pa.date32(),
        }
    )


def read_files(
    landing: Folder,
    schema: pa.Schema,
    groups: Sequence[Sequence[Reading]],
    require_shared_lakehouse: Callable[[], None],
    tasks: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """Gives the files' rows. A file that fails midway ends with a `FAILED_FILE` row."""
    require_shared_lakehouse()
    waiting: list[pa.RecordBatch] = []
    count = 0
    for reading in _assigned(groups, tasks):
        for rows in _read(landing, reading):
            waiting.append(_as_batch(rows, reading, schema))
            count += len(rows.numbers)
            if count >= _ROWS_PER_BATCH:
                yield waiting[0] if len(waiting) == 1 else pa.concat_batches(waiting)
                waiting, count = [], 0
    if count:
        yield pa.concat_batches(waiting)


def _assigned(groups: Sequence[Sequence[Work]], tasks: Iterable[pa.RecordBatch]) -> Iterator[Work]:
    for batch in tasks:
        for task in batch.column(0).to_pylist():
            yield from groups[task]


def _source(landing: Folder, entry: Entry) -> Source:
    return Source(entry.path, entry.size, partial(landing.open, entry.path))


def _inspect(landing: Folder, entry: Entry, options: ReadOptions) -> Inspection:
    digest = ""
    try:
        digest = landing.digest(entry.path)
        return Inspection(entry.path, digest, formats.describe(_source(landing, entry), options))
    except (UnreadableFileError, OSError) as error:
        return Inspection(entry.path, digest, None, *_causes(error))


def _read(landing: Folder, reading: Reading) -> Iterator[Rows]:
    try:
        yield from formats.read(_source(landing, reading.entry), reading.layout)
        if landing.entry(reading.entry.path).signature != reading.entry.signature:
            raise UnreadableFileError("it changed while it was read. Run the load again.")
    except (UnreadableFileError, FileNotFoundError) as error:  # any other OSError may pass
        cause, discreet = _causes(error)
        yield Rows(pa.array([FAILED_FILE]), [], pa.array([cause]), pa.array([discreet]))


def _causes(error: Exception) -> tuple[str, str]:
    """In full, and with nothing of the file's content."""
    cause = getattr(error, "strerror", None) or str(error)
    return cause, getattr(error, "discreet", cause)


def _as_batch(rows: Rows, reading: Reading, schema: pa.Schema) -> pa.RecordBatch:
    count = len(rows.numbers)
    prefix = pa.scalar(names.file_id(reading.digest), pa.string())
    arrays = {
        **dict(zip(reading.columns, rows.values, strict=False)),
        names.ROW_ID: pc.binary_join_element_wise(prefix, rows.numbers.cast(pa.string()), "-"),
        names.SOURCE_FILE: pa.repeat(pa.scalar(reading.entry.path, pa.string()), count),
        names.SOURCE_ROW: rows.numbers,
        names.DELIVERY: pa.repeat(pa.scalar(reading.delivery, pa.int64()), count),
        names.FAULT: rows.faults,
        names.RAW_TEXT: rows.raw_text,
        names.LOAD_DATE: pa.repeat(pa.scalar(reading.load_date, pa.date32()), count),
    }
    absent = pa.nulls(count, pa.string())
    columns = (arrays.get(name) for name in schema.names)
    return pa.record_batch([absent if each is None else each for each in columns], schema=schema)
