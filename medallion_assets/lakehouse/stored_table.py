"""One version of a Delta table, and the state that was committed with it.

State is a JSON document under the table's `_medallion/` folder. A commit names its document by a
Delta transaction identifier, so rows and state change together or not at all.
"""

import json
from collections import Counter
from collections.abc import Collection, Container, Mapping
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties
from deltalake.exceptions import DeltaError
from pydantic import BaseModel, ValidationError
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from medallion_assets.declarations.names import LOAD_DATE, quoted
from medallion_assets.engine.expressions import union
from medallion_assets.errors import DamagedTableError, LoadError
from medallion_assets.lakehouse import format_1
from medallion_assets.lakehouse.staging import DataFile, count_by_date
from medallion_assets.lakehouse.store import Store

FORMAT_PROPERTY = "medallion.formatVersion"
FORMAT_VERSION = 2
TABLE_PROPERTIES = {
    FORMAT_PROPERTY: str(FORMAT_VERSION),
    # A load opens each table several times, and would replay up to 100 commits each time.
    "delta.checkpointInterval": "10",
    # deltalake would drop log entries that time travel still needs. `maintain` drops the others.
    "delta.enableExpiredLogCleanup": "false",
}
STATE_APPLICATION = "medallion.state"


class Document(BaseModel):
    """
    Attributes:
        revisions: For each load date, the commit stamp at which its rows last changed.
        last_added: The files of the last commit, if that only appended.
        format: The format version that `state` is written in.
        version: The Delta version of its commit.
        rows: How many rows the table had then.
    """

    revisions: dict[date, int]
    state: dict[str, Any]
    last_added: list[str] = []
    format: int = 1
    version: int | None = None
    rows: int | None = None


def document_folder(asset: str) -> str:
    return f"{asset}/_medallion"


class StoredTable:
    """A table that does not exist yet reads as one with no rows and no state.

    One that is opened for `rebuilding` may be damaged, and its next commit overwrites it.
    """

    def __init__(
        self,
        store: Store,
        asset: str,
        version: int | None = None,
        *,
        rebuilding: bool = False,
    ) -> None:
        self.store = store
        self.asset = asset
        self.rebuilding = rebuilding
        self.delta = open_delta(store, asset, version)
        self.stamp = (self.delta and self.delta.transaction_version(STATE_APPLICATION)) or 0
        path = f"{document_folder(asset)}/{self.stamp}.json"
        found = read_document(store, path) if self.stamp else None
        self.document = found or Document(revisions={}, state={}, format=FORMAT_VERSION)
        self.damage = self._find_damage(has_document=found is not None)
        if self.damage and not rebuilding:
            raise DamagedTableError(self._owner(), self.damage)

    @property
    def exists(self) -> bool:
        return self.delta is not None

    @property
    def state(self) -> dict[str, Any]:
        return self.document.state

    @property
    def revisions(self) -> dict[date, int]:
        return self.document.revisions

    @property
    def id(self) -> str:
        """Stays when the table is moved, and is another when it is deleted and made again."""
        return str(self.delta.metadata().id) if self.delta else ""

    @property
    def revision(self) -> int:
        """Changes when any row does."""
        return max(self.document.revisions.values(), default=0)

    @cached_property
    def schema(self) -> StructType:
        if self.delta is None:
            return StructType()
        return StructType.fromJson(json.loads(self.delta.schema().to_json()))

    @cached_property
    def files(self) -> list[DataFile]:
        if self.delta is None or not (adds := pa.table(self.delta.get_add_actions(flatten=True))):
            return []
        fields = ["path", f"partition.{LOAD_DATE}", "size_bytes", "num_records"]
        return list(map(DataFile, *(adds[field].to_pylist() for field in fields)))

    @cached_property
    def rows(self) -> Counter[date]:
        return count_by_date(self.files)

    def read(self, load_dates: Collection[date] | None = None) -> DataFrame:
        """This version's rows, whatever is committed later. The table must exist."""
        wanted = self.rows.keys() if load_dates is None else self.rows.keys() & load_dates
        if not wanted:
            return self.store.empty(self.schema)
        if len(wanted) == len(self.rows):
            return self._frame
        return self._frame.where(F.col(LOAD_DATE).isin(sorted(wanted)))

    def files_of(self, load_dates: Container[date]) -> list[DataFile]:
        return [file for file in self.files if file.load_date in load_dates]

    def read_files(self, files: Collection[DataFile]) -> DataFrame:
        """The rows of some of its files."""
        counts = count_by_date(files)
        whole = {day for day, rows in counts.items() if rows == self.rows[day]}
        frames = [self.read(whole)] if whole or not counts else []
        values = StructType([field for field in self.schema if field.name != LOAD_DATE])
        for day in counts.keys() - whole:
            paths = (f"{self.asset}/{file.path}" for file in files if file.load_date == day)
            rows = self.store.spark.read.schema(values).parquet(*map(self.store.engine_url, paths))
            frames.append(rows.select(*map(quoted, values.names), F.lit(day).alias(LOAD_DATE)))
        return union(frames)

    @cached_property
    def _frame(self) -> DataFrame:
        assert self.delta is not None
        reader = self.store.spark.read.format("delta")
        pinned = reader.option("versionAsOf", self.delta.version())
        return pinned.load(self.store.engine_url(self.asset))

    def _owner(self) -> str:
        """The declared table whose loads write this one."""
        layer, name = self.asset.removeprefix("_medallion/").split("/")[:2]
        if layer == "quarantine":
            layer = "silver" if name in self.store.root.folders("silver") else "gold"
        return f"{layer}/{name}"

    def _find_damage(self, *, has_document: bool) -> str | None:
        if self.stamp and not has_document:
            return f"The state file of {self.asset} is missing or unreadable"
        # A log has no state to disagree with, and a stream's table cannot be rebuilt.
        if self.delta is None or not self.stamp or "stream" in self.document.state:
            return None
        if self.delta.version() != self.document.version and (
            self.own_version is not None or self.document.rows not in (None, self.rows.total())
        ):
            return f"{self.asset} was changed by another writer, as by a RESTORE or a DELETE"
        return self._missing_file() if self.rebuilding else None

    def require_data_files(self) -> None:
        """It lists the table's folder, which opening it does not."""
        if damage := self._missing_file():
            raise DamagedTableError(self._owner(), damage)

    def _missing_file(self) -> str | None:
        return f"A data file of {self.asset} is missing" if self.lacks_files else None

    @property
    def lacks_files(self) -> bool:
        present = {entry.path for entry in self.store.root.entries(self.asset)}
        return any(f"{self.asset}/{file.path}" not in present for file in self.files)

    @cached_property
    def own_version(self) -> int | None:
        """The last version before another writer changed rows, if one has since our last commit."""
        assert self.delta is not None
        found = None
        for version in range(self.delta.version(), self.document.version or 0, -1):
            try:
                commit = self.store.root.read(f"{self.asset}/_delta_log/{version:020}.json")
            except FileNotFoundError:
                break
            actions = [json.loads(line) for line in commit.splitlines() if line.strip()]
            if any(each.get("txn", {}).get("appId") == STATE_APPLICATION for each in actions):
                break
            files = (each.get("add") or each.get("remove") or {} for each in actions)
            if any(file.get("dataChange") for file in files):
                found = version - 1
        return found


def read_document(store: Store, path: str) -> Document | None:
    try:
        document = Document.model_validate_json(store.root.read(path))
    except (FileNotFoundError, ValidationError):
        return None
    if document.format == 1 and "deliveries" in document.state:
        document.state = format_1.ledger(document.state)
    return document


def is_older_format(delta: DeltaTable) -> bool:
    return delta.metadata().configuration[FORMAT_PROPERTY] != str(FORMAT_VERSION)


def set_properties(
    delta: DeltaTable, more: Mapping[str, str], commit_properties: CommitProperties | None = None
) -> None:
    """Those of today's format, and `more`."""
    delta.alter.set_table_properties(
        {**TABLE_PROPERTIES, **more},
        raise_if_not_exists=False,
        commit_properties=commit_properties,
        post_commithook_properties=PostCommitHookProperties(cleanup_expired_logs=False),
    )


def open_delta(store: Store, asset: str, at: int | None = None) -> DeltaTable | None:
    url = store.root.url(asset)
    if not any(e.path.endswith(".json") for e in store.root.entries(f"{asset}/_delta_log")):
        return None
    try:
        delta = DeltaTable(url, version=at, storage_options=dict(store.root.options))
    except DeltaError as error:
        raise DeltaError(
            f"The Delta log of {asset} cannot be read. Restore its folder from a copy. Or delete "
            f"it, unless it is bronze or the corrections, which nothing can make again. ({error})"
        ) from None
    version = delta.metadata().configuration.get(FORMAT_PROPERTY)
    if version is None:
        raise LoadError(
            f"{asset} in the lakehouse is a Delta table that something else wrote. "
            "Move it, or give ours another name."
        )
    if not version.isdigit() or int(version) > FORMAT_VERSION:
        raise LoadError(
            f"{asset} has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade medallion-assets."
        )
    return delta
