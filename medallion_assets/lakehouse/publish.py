"""Moves staged files into a table, in one Delta commit with the table's state."""

import secrets
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial

from deltalake import CommitProperties, DeltaTable, Schema, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction
from pydantic import BaseModel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, StructType

from medallion_assets.declarations.exact_json import exact_json
from medallion_assets.declarations.names import LOAD_DATE, quoted
from medallion_assets.errors import ConflictError, LoadError
from medallion_assets.lakehouse.staging import DataFile, Staged
from medallion_assets.lakehouse.stored_table import (
    FORMAT_VERSION,
    STATE_APPLICATION,
    TABLE_PROPERTIES,
    Document,
    StoredTable,
    document_folder,
    is_older_format,
    set_properties,
)

_DOCUMENTS_KEPT = 5  # a reader opens the log first and its document a moment later


def append(
    stored: StoredTable, staged: Staged, state: BaseModel, *, instead_of_last: bool = False
) -> StoredTable:
    """Adds the rows, and any new column; if asked, in place of those that were last added."""
    for field in staged.schema:
        if (
            field.name in stored.schema.names
            and stored.schema[field.name].dataType != field.dataType
        ):
            was, now = (
                stored.schema[field.name].dataType.simpleString(),
                field.dataType.simpleString(),
            )
            raise LoadError(f'{stored.asset} holds "{field.name}" as {was}, not {now}. Cast it.')
    _add_columns(stored, staged.schema)
    undone = stored.document.last_added if instead_of_last else ()
    removed = [file for file in stored.files if file.path in undone]
    changed = {*staged.rows, *(file.load_date for file in removed)}
    return _commit(stored, staged, changed=changed, removed=removed, state=state, appends=True)


def widened(stored: StoredTable, schema: StructType) -> StoredTable:
    """With the columns that `schema` has after its own, so that `replace` keeps its other dates."""
    own, fields = stored.schema.fields, schema.fields
    if not stored.delta or stored.damage or own == fields or own != fields[: len(own)]:
        return stored
    _alter(stored, partial(set_properties, stored.delta, {}))  # as in `_commit`
    _add_columns(stored, schema)
    return StoredTable(stored.store, stored.asset, rebuilding=stored.rebuilding)


def _add_columns(stored: StoredTable, schema: StructType) -> None:
    if stored.delta and schema != stored.schema:
        fields = Schema.from_json(schema.json()).fields
        if new := [field for field in fields if field.name not in stored.schema.names]:
            _alter(stored, partial(stored.delta.alter.add_columns, new))


def replace(
    stored: StoredTable,
    staged: Staged,
    load_dates: Collection[date],
    *,
    state: BaseModel | None = None,
    ignoring: str | None = None,
) -> StoredTable:
    """Makes the rows of `load_dates` those that are staged; under a new schema, of all dates."""
    return replace_changed(
        stored, staged, changed_dates(stored, staged, load_dates, ignoring), state
    )


def changed_dates(
    stored: StoredTable, staged: Staged, load_dates: Collection[date], ignoring: str | None
) -> set[date]:
    """Leaves out each load date whose rows are already the same, the column `ignoring` aside."""
    if _is_overwritten(stored, staged):
        return stored.rows.keys() | staged.rows.keys()
    filled = {day for day in load_dates if stored.rows[day] or staged.rows[day]}
    same_size = {day for day in filled if stored.rows[day] == staged.rows[day]}
    if same_size:
        before = _digests(stored.read(same_size), ignoring)
        after = _digests(staged.frame.where(F.col(LOAD_DATE).isin(sorted(same_size))), ignoring)
        filled -= {day for day in same_size if before[day] == after[day]}
    return filled


def replace_changed(
    stored: StoredTable, staged: Staged, changed: Collection[date], state: BaseModel | None
) -> StoredTable:
    """`changed` comes from `changed_dates`."""
    old = [file for file in stored.files if file.load_date in changed]
    removed = None if _is_overwritten(stored, staged) else old
    return _commit(stored, staged, changed=changed, removed=removed, state=state)


def _is_overwritten(stored: StoredTable, staged: Staged) -> bool:
    return stored.exists and (stored.rebuilding or staged.schema != stored.schema)


def _commit(
    stored: StoredTable,
    staged: Staged,
    *,
    changed: Collection[date],
    removed: Collection[DataFile] | None,
    state: BaseModel | None,
    appends: bool = False,
) -> StoredTable:
    """`removed=None` overwrites the table and its schema."""
    root = stored.store.root
    stamp = time.time_ns() // 1000
    if stamp <= stored.stamp:  # two writers whose clocks lag must not name the same document
        stamp = stored.stamp + 1 + secrets.randbelow(1_000_000)
    content = state.model_dump(mode="json") if state else {}
    if stored.exists and removed is not None and not changed and content == stored.state:
        return stored

    schema = Schema.from_json(staged.schema.json())
    delta = stored.delta or _create(stored, schema)
    if is_older_format(delta):
        # First, so that an older release never reads a newer state. A kill here does no harm,
        # since each document names its own format.
        _alter(stored, partial(set_properties, delta, {}))
    new = [file for file in staged.files if file.load_date in changed]
    added = [_move_in(stored, file) for file in new]
    staying = 0 if removed is None else stored.rows.total() - sum(file.rows for file in removed)
    version = delta.version() + 1
    document = Document(
        revisions=stored.revisions | dict.fromkeys(changed, stamp),
        state=content,
        last_added=[action.path for action in added] if appends else [],
        format=FORMAT_VERSION,
        version=version,
        rows=staying + sum(file.rows for file in new),
    )
    folder = document_folder(stored.asset)
    root.write(f"{folder}/{stamp}.json", document.model_dump_json().encode())
    with _sole_writer(stored):
        delta.create_write_transaction(
            [*added, *map(_removal, removed or ())],
            mode="overwrite" if removed is None else "append",
            schema=schema if removed is None else delta.schema(),
            partition_by=LOAD_DATE,
            commit_properties=_only_if_unchanged(Transaction(STATE_APPLICATION, stamp)),
        )
    older = sorted(e.path for e in root.entries(folder) if e.path < f"{folder}/{stored.stamp}")
    for path in older[:-_DOCUMENTS_KEPT]:
        root.delete(path)
    committed = StoredTable(stored.store, stored.asset)
    if committed.stamp != stamp:  # the caller would take another writer's rows for its own
        return StoredTable(stored.store, stored.asset, version)
    return committed


def _alter(stored: StoredTable, change: Callable[..., None]) -> None:
    assert stored.delta is not None
    version = stored.delta.version()
    with _sole_writer(stored):
        change(commit_properties=_only_if_unchanged())
    if stored.delta.version() != version + 1:
        raise _overtaken(stored)


@contextmanager
def _sole_writer(stored: StoredTable) -> Iterator[None]:
    """On an object store no lock spans machines, so a commit may find its version taken."""
    try:
        yield
    except DeltaError as error:
        if isinstance(error, CommitFailedError) or "already exists" in str(error):
            raise _overtaken(stored) from None
        raise


def _overtaken(stored: StoredTable) -> ConflictError:
    return ConflictError(
        f"{stored.asset}: another writer committed first, so this load published nothing there. "
        "Run it again."
    )


def _only_if_unchanged(*transactions: Transaction) -> CommitProperties:
    return CommitProperties(app_transactions=list(transactions), max_commit_retries=0)


def _create(stored: StoredTable, schema: Schema) -> DeltaTable:
    with _sole_writer(stored):
        delta = DeltaTable.create(
            stored.store.root.url(stored.asset),
            schema,
            partition_by=LOAD_DATE,
            storage_options=dict(stored.store.root.options),
            configuration=TABLE_PROPERTIES,
            raise_if_key_not_exists=False,
            commit_properties=_only_if_unchanged(),
        )
    if delta.version():  # it is opened afresh, so it may hold rows that this load has not seen
        raise _overtaken(stored)
    return delta


def _move_in(stored: StoredTable, file: DataFile) -> AddAction:
    path = f"{LOAD_DATE}={file.load_date}/part-{uuid.uuid4()}.snappy.parquet"
    stored.store.root.move(file.path, f"{stored.asset}/{path}")
    partition = {LOAD_DATE: file.load_date.isoformat()}
    return AddAction(path, file.size, partition, _now_in_ms(), True, file.statistics)


def _removal(file: DataFile) -> RemoveAction:
    return RemoveAction(
        path=file.path,
        data_change=True,
        deletion_timestamp=_now_in_ms(),
        size=file.size,
        partition_values={LOAD_DATE: file.load_date.isoformat()},
    )


def _now_in_ms() -> int:
    return time.time_ns() // 1_000_000


def _digests(frame: DataFrame, ignoring: str | None) -> dict[date, object]:
    parts: list[Column] = []
    for field in frame.schema:
        if field.name != ignoring:
            value = F.col(quoted(field.name))
            atomic = isinstance(field.dataType, AtomicType)
            # The hash skips NULLs, so it cannot tell which column held one.
            parts += [value if atomic else exact_json(value, field.dataType), value.isNull()]
    digest = F.sum(F.xxhash64(*parts).cast("decimal(28,0)")).alias("digest")
    rows = frame.groupBy(LOAD_DATE).agg(digest).toArrow().to_pylist()
    return {row[LOAD_DATE]: row["digest"] for row in rows}
