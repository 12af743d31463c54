"""Moves staged files into a table, in one Delta commit with the table's state."""

import secrets
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from typing import Self

from deltalake import CommitProperties, DeltaTable, Schema, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction
from pydantic import BaseModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.engine.expressions import col, hash_of, records
from medallion_assets.errors import ConflictError, LoadError
from medallion_assets.lakehouse.staging import DataFile, Staged, count_by_date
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


@dataclass(frozen=True)
class Change:
    """What one commit does: it adds the `staged` files of `dates`, and removes others."""

    stored: StoredTable
    staged: Staged
    dates: Set[date]
    removed: Collection[DataFile] = ()

    @classmethod
    def replacing(cls, stored: StoredTable, staged: Staged, dates: Iterable[date]) -> Self:
        return cls(stored, staged, replaced := set(dates), stored.files_of(replaced))

    @cached_property
    def rows(self) -> Counter[date]:
        """How many the table would have."""
        return self.stored.rows - count_by_date(self.removed) + self.staged.rows

    def result(self) -> DataFrame:
        """The table as it would be."""
        if not (staying := set(self.stored.files).difference(self.removed)):
            return self.staged.frame
        old = self.stored.read_files(staying)
        return self.staged.frame.unionByName(old, allowMissingColumns=True)

    @property
    def overwrites(self) -> bool:
        """A rebuild or a new schema takes the place of every date."""
        stored = self.stored
        return stored.exists and (stored.rebuilding or self.staged.schema != stored.schema)

    def trimmed(self, ignoring: str | None = None) -> Self:
        """Without the dates whose rows would stay the same, the column `ignoring` aside."""
        stored, staged, going = self.stored, self.staged, count_by_date(self.removed)
        if self.overwrites:
            return self.replacing(stored, staged, stored.rows.keys() | staged.rows.keys())
        dates = {day for day in self.dates if going[day] or staged.rows[day]}
        if same_size := {d for d in dates if stored.rows[d] == going[d] == staged.rows[d]}:
            before = _digests(stored.read(same_size), ignoring)
            after = _digests(staged.frame.where(col(LOAD_DATE).isin(sorted(same_size))), ignoring)
            dates -= {day for day in same_size if before[day] == after[day]}
        return type(self)(stored, staged, dates, [f for f in self.removed if f.load_date in dates])


def replace(
    stored: StoredTable, staged: Staged, dates: Iterable[date], state: BaseModel | None = None
) -> StoredTable:
    """Makes the rows of `dates` those that are staged; under a new schema, of all dates."""
    return commit(Change.replacing(stored, staged, dates).trimmed(), state)


def append(
    stored: StoredTable, staged: Staged, state: BaseModel, *, instead_of_last: bool = False
) -> StoredTable:
    """Adds the rows, and any new column; if asked, in place of those that were last added."""
    held = {field.name: field.dataType.simpleString() for field in stored.schema}
    for name, now in ((field.name, field.dataType.simpleString()) for field in staged.schema):
        if held.get(name, now) != now:
            raise LoadError(f'{stored.asset} holds "{name}" as {held[name]}, not {now}. Cast it.')
    _add_columns(stored, staged.schema)
    undone = stored.document.last_added if instead_of_last else ()
    removed = [file for file in stored.files if file.path in undone]
    dates = {*staged.rows, *(file.load_date for file in removed)}
    return commit(Change(stored, staged, dates, removed), state, appends=True)


def widened(stored: StoredTable, schema: StructType) -> StoredTable:
    """With the columns that `schema` has after its own, so that `replace` keeps its other dates."""
    own, fields = stored.schema.fields, schema.fields
    if not stored.delta or stored.damage or own == fields or own != fields[: len(own)]:
        return stored
    _alter(stored, partial(set_properties, stored.delta, {}))  # as in `commit`
    _add_columns(stored, schema)
    return StoredTable(stored.store, stored.asset, rebuilding=stored.rebuilding)


def _add_columns(stored: StoredTable, schema: StructType) -> None:
    if stored.delta and schema != stored.schema:
        fields = Schema.from_json(schema.json()).fields
        if new := [field for field in fields if field.name not in stored.schema.names]:
            _alter(stored, partial(stored.delta.alter.add_columns, new))


def commit(
    change: Change, state: BaseModel | None = None, *, appends: bool = False, revises: bool = True
) -> StoredTable:
    """Returns the table as it then is. A change of nothing commits nothing.

    Args:
        change: The rows.
        state: Takes the place of the table's.
        appends: The rows may lack columns, and the next commit may take them back.
        revises: False if the rows only change their shape, so that no reader need look again.
    """
    stored, staged, overwrites = change.stored, change.staged, change.overwrites and not appends
    root = stored.store.root
    stamp = time.time_ns() // 1000
    if stamp <= stored.stamp:  # two writers whose clocks lag must not name the same document
        stamp = stored.stamp + 1 + secrets.randbelow(1_000_000)
    content = state.model_dump(mode="json") if state else {}
    if stored.exists and not overwrites and not change.dates and content == stored.state:
        return stored

    schema = Schema.from_json(staged.schema.json())
    delta = stored.delta or _create(stored, schema)
    if is_older_format(delta):
        # First, so that an older release never reads a newer state. A kill here does no harm,
        # since each document names its own format.
        _alter(stored, partial(set_properties, delta, {}))
    new = [file for file in staged.files if file.load_date in change.dates]
    added = [_move_in(stored, file) for file in new]
    staying = stored.rows.total() - sum(file.rows for file in change.removed)
    version = delta.version() + 1
    document = Document(
        revisions=stored.revisions | dict.fromkeys(change.dates if revises else (), stamp),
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
            [*added, *map(_removal, () if overwrites else change.removed)],
            mode="overwrite" if overwrites else "append",
            schema=schema if overwrites else delta.schema(),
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
    compared = [name for name in frame.columns if name != ignoring]
    digest = F.sum(hash_of(frame, compared).cast("decimal(28,0)")).alias("digest")
    return {row[LOAD_DATE]: row["digest"] for row in records(frame.groupBy(LOAD_DATE).agg(digest))}
