"""dagster-deltalake's IO manager, mended so that an input of several days holds them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from dagster._core.storage.db_io_manager import DbIOManager, TableSlice
from dagster_deltalake import DeltaLakePyArrowTypeHandler
from dagster_deltalake.io_manager import DeltaLakeDbClient

from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.logs import scan
from medallion_assets.lakehouse.stored_table import open_delta
from medallion_assets.orchestration.runtime import failure


def delta_io_manager(lakehouse: Lakehouse) -> dg.IOManager:
    return DbIOManager(
        db_client=_LakehouseClient(lakehouse),
        database="deltalake",
        type_handlers=[_EveryDayHandler()],
        default_load_type=pa.Table,
        io_manager_name="DeltaLakeIOManager",
    )


class _LakehouseClient(DeltaLakeDbClient):
    def __init__(self, lakehouse: Lakehouse) -> None:
        self._lakehouse = lakehouse

    @contextmanager
    def connect(self, context: Any, table_slice: TableSlice) -> Iterator[Any]:  # type: ignore[override]
        with self._lakehouse.explained():
            yield self._lakehouse


class _EveryDayHandler(DeltaLakePyArrowTypeHandler):
    @property
    def supported_types(self) -> Sequence[type[object]]:
        return [*super().supported_types, pd.DataFrame]

    def load_input(self, context: dg.InputContext, table_slice: TableSlice, connection: Any) -> Any:
        asset = f"{table_slice.schema}/{table_slice.table}"
        delta = open_delta(connection, asset)
        if delta is None:
            raise failure(f"{asset} has not been loaded yet. Materialise it first.")
        reader = scan(delta, columns=table_slice.columns, predicate=_days_asked_for(context))
        wanted = context.dagster_type.typing_type
        if wanted is pa.RecordBatchReader:
            return reader
        if wanted is pd.DataFrame:
            return reader.read_pandas()
        return ds.dataset(reader.read_all()) if wanted is ds.Dataset else reader.read_all()


def _days_asked_for(context: dg.InputContext) -> str | None:
    keys = context.asset_partition_keys
    if len(keys) == context.asset_partitions_def.get_num_partitions():
        return None
    days = ", ".join(f"DATE '{key}'" for key in keys)
    return f"{LOAD_DATE} IN ({days})" if keys else "false"
