"""Keeps Parquet's bounds off the columns that hold a NaN.

The bounds leave NaN out. So the embedded engine reads 2.0, NaN, 2.0 as a column of one value, and
skips that file for `x > 5`, which NaN satisfies. Spark's own writer knows better.
"""

import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import ColumnProperties, WriterProperties
from pyspark.sql.types import StructType

from medallion_assets.storage import Folder

_FLOATS = ("FLOAT", "DOUBLE")


def drop_false_bounds(root: Folder, path: str, footer: pq.FileMetaData) -> bool:
    """Writes the file again if it has any. The engine cannot be told so for single columns."""
    columns = [footer.schema.column(index) for index in range(footer.num_columns)]
    floats = [column.path for column in columns if column.physical_type in _FLOATS]
    if not floats or footer.created_by.startswith("parquet-mr"):
        return False
    with root.open(path) as file, tempfile.TemporaryDirectory() as scratch:
        stored, copy = pq.ParquetFile(file), Path(scratch, "copy")
        batches = stored.iter_batches(columns=floats)
        if not any(_has_nan(column) for batch in batches for column in batch.columns):
            return False
        bounded = [column.path for column in columns if column.path not in floats]
        with pq.ParquetWriter(copy, stored.schema_arrow, write_statistics=bounded) as writer:
            for group in range(footer.num_row_groups):
                writer.write_table(stored.read_row_group(group))
        root.write(path, copy)
    return True


def _has_nan(values: pa.Array) -> bool:
    if pa.types.is_struct(values.type):
        return any(map(_has_nan, values.flatten()))
    if pa.types.is_nested(values.type):
        return _has_nan(values.values)
    return pa.types.is_floating(values.type) and bool(pc.any(pc.is_nan(values)).as_py())


def without_float_bounds(schema: StructType) -> WriterProperties | None:
    """For deltalake's writer, which also takes the bounds in the log from those of the file."""
    kinds = {field.name: field.dataType.simpleString() for field in schema}
    plain = [name for name, kind in kinds.items() if "double" not in kind and "float" not in kind]
    if len(plain) == len(kinds):
        return None
    return WriterProperties(
        compression="SNAPPY",
        default_column_properties=ColumnProperties(statistics_enabled="NONE"),
        column_properties=dict.fromkeys(plain, ColumnProperties(statistics_enabled="CHUNK")),
    )
