"""`quality/corrections`: each value that a person has changed, with who and when."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa

from medallion_assets.lakehouse.logs import amend_log, append_to_log, read_log
from medallion_assets.lakehouse.store import Store

CORRECTIONS = "quality/corrections"
SCHEMA = pa.schema(
    {
        "table": pa.string(),
        "fix": pa.int64(),
        "export": pa.string(),
        "row_id": pa.string(),
        "column": pa.string(),
        "old_value": pa.string(),
        "new_value": pa.string(),
        "corrected_by": pa.string(),
        "corrected_at": pa.timestamp("us", "UTC"),
        "source_file": pa.string(),
        "copy": pa.int64(),
        "reading": pa.string(),
        "cell": pa.string(),
        "edited_file": pa.string(),
    }
)


@dataclass(frozen=True, kw_only=True)
class Correction:
    """One cell's new text.

    Attributes:
        fix: Numbers a table's fixes.
        export: Names the export that was edited, and `edited_file` that copy of it.
        column: What silver called the cell then.
        copy: Counts the times that `source_file` had come with the same bytes before.
        reading: The version of the options that the file was read with.
        cell: The bronze column, and any path into it. Format 1 left these last fields NULL.
    """

    table: str
    fix: int
    export: str | None
    row_id: str
    column: str
    old_value: str | None
    new_value: str
    corrected_by: str
    corrected_at: datetime
    edited_file: str | None
    source_file: str | None = None
    copy: int | None = None
    reading: str | None = None
    cell: str | None = None


def read_corrections(lakehouse: Store, asset: str | None = None) -> list[Correction]:
    """Those of one table, or of all. Oldest first."""
    where = asset and f"\"table\" = '{asset}'"
    return _records(read_log(lakehouse, CORRECTIONS, SCHEMA, where=where))


def record_corrections(lakehouse: Store, corrections: Sequence[Correction]) -> None:
    append_to_log(lakehouse, CORRECTIONS, _rows(corrections))


def amend_corrections(lakehouse: Store, amend: Callable[[Correction], Correction]) -> None:
    amend_log(lakehouse, CORRECTIONS, SCHEMA, lambda rows: _rows(map(amend, _records(rows))))


def _records(rows: pa.Table) -> list[Correction]:
    ordered = rows.sort_by([("fix", "ascending"), ("corrected_at", "ascending")])
    return [Correction(**row) for row in ordered.to_pylist()]


def _rows(corrections: Iterable[Correction]) -> pa.Table:
    return pa.Table.from_pylist(list(map(vars, corrections)), SCHEMA)
