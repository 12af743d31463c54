"""Small append-only Delta tables, written and read without an engine."""

from collections.abc import Callable, Sequence

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction, write_deltalake
from deltalake.exceptions import DeltaError

from medallion_assets.lakehouse.store import Store
from medallion_assets.lakehouse.stored_table import (
    TABLE_PROPERTIES,
    is_older_format,
    open_delta,
    set_properties,
)

_APPEND_ONLY = "delta.appendOnly"


def append_to_log(
    lakehouse: Store, asset: str, rows: pa.Table, *, once: tuple[str, int] | None = None
) -> None:
    """`once` names a writer and the number of its write, which is then never made twice."""
    if not rows.num_rows:
        return
    with lakehouse.explained(), lakehouse.lock(asset):
        log = open_delta(lakehouse, asset) or _create(lakehouse, asset, rows.schema)
        if is_older_format(log) or log.metadata().configuration.get(_APPEND_ONLY) != "true":
            _set_append_only(log, True)
        if once is None or log.transaction_version(once[0]) != once[1]:
            marks = CommitProperties(app_transactions=[Transaction(*once)] if once else None)
            write_deltalake(log, rows, mode="append", schema_mode="merge", commit_properties=marks)


def amend_log(
    lakehouse: Store, asset: str, schema: pa.Schema, amend: Callable[[pa.Table], pa.Table]
) -> None:
    """Rewrites a log in one commit. Only a migration, a rename or a drop does that."""
    with lakehouse.explained(), lakehouse.lock(asset):
        rows = read_log(lakehouse, asset, schema)
        amended = amend(rows)
        if (log := open_delta(lakehouse, asset)) and not amended.equals(rows):
            _set_append_only(log, False)  # after a kill, the next append sets it again
            write_deltalake(log, amended, mode="overwrite", schema_mode="merge")
            _set_append_only(log, True)


def _set_append_only(log: DeltaTable, value: bool) -> None:
    set_properties(log, {_APPEND_ONLY: str(value).lower()})


def _create(lakehouse: Store, asset: str, schema: pa.Schema) -> DeltaTable:
    try:
        return DeltaTable.create(
            lakehouse.root.url(asset),
            schema,
            storage_options=dict(lakehouse.root.options),
            configuration=TABLE_PROPERTIES | {_APPEND_ONLY: "true"},
            raise_if_key_not_exists=False,
            commit_properties=CommitProperties(max_commit_retries=0),
        )
    except DeltaError:
        if log := open_delta(lakehouse, asset):  # another machine was first
            return log
        raise


def scan(
    delta: DeltaTable, *, columns: Sequence[str] | None = None, predicate: str | None = None
) -> pa.RecordBatchReader:
    """Streams a table in its declared Arrow types, where deltalake would give string views."""
    declared = pa.schema(delta.schema().to_arrow())
    names = list(columns or declared.names)
    batches = pa.RecordBatchReader.from_stream(delta.scan(columns=names, predicate=predicate))
    return batches.cast(pa.schema(declared.field(name) for name in names))


def read_log(
    lakehouse: Store, asset: str, schema: pa.Schema, *, where: str | None = None
) -> pa.Table:
    """The columns of `schema`, with no rows if nothing has been logged yet.

    A column that the log has yet to gain is NULL.
    """
    with lakehouse.explained():
        log = open_delta(lakehouse, asset)
        if log is None:
            return schema.empty_table()
        stored = {field.name for field in log.schema().fields}
        rows = scan(log, columns=[n for n in schema.names if n in stored], predicate=where)
        return pa.concat_tables([schema.empty_table(), rows.read_all()], promote_options="default")
