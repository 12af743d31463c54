"""Streams the rows of a Parquet file."""

import struct
from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.arrow_text import (
    as_hex,
    as_text,
    from_bytes,
    is_binary,
    is_number,
    is_text,
    text_size,
)
from medallion_assets.sources.readers.rows import Layout, Rows, Source
from medallion_assets.sources.readers.text import seekable

_CELLS_PER_BATCH = 1 << 19
# Dictionaries shrink honest data too, so text may outgrow the usual limit by this factor.
_ENCODING_GAIN = 8


def describe(source: Source, options: ReadOptions) -> Layout:
    with seekable(source) as file:
        parquet = pq.ParquetFile(file)
        limits.require_column_count(parquet.metadata.num_columns)
        chunks = list(_chunks(parquet.metadata))
        schema = parquet.schema_arrow
        intervals = [each.path for each in parquet.schema if each.converted_type == "INTERVAL"]
    if inner := next((path for path in intervals if path not in schema.names), None):
        raise UnreadableFileError(
            f'"{inner}" is an interval inside a nested value. Deliver it as text.',
            discreet="it has an interval inside a nested value. Deliver that as text.",
        )
    if period := next((each.name for each in schema if _is_period(each)), None):
        raise UnreadableFileError(
            f'"{period}" holds periods of pandas. Deliver them as dates.',
            discreet="it holds periods of pandas. Deliver them as dates.",
        )
    limits.require_expansion(sum(chunk.total_uncompressed_size for chunk in chunks), source.size)
    limits.require_expansion(sum(chunk.num_values for chunk in chunks), source.size)
    numeric = [position for position, type_ in enumerate(schema.types) if is_number(type_)]
    binary = [each.name for each in schema if is_binary(each.type) and each.name not in intervals]
    spellings = dict.fromkeys(_not_text(source, binary), "hex") | dict.fromkeys(
        intervals, "interval"
    )
    return Layout("parquet", schema.names, {"spellings": spellings}, numeric)


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    spellings = layout.details["spellings"]
    number = 1
    for part in _parts(source):
        values = [
            from_bytes(column, _interval if spellings[name] == "interval" else as_hex)
            if name in spellings
            else as_text(column)
            for name, column in zip(layout.header, part.columns, strict=True)
        ]
        for column in values:
            limits.require_row_size(pc.max(pc.binary_length(column)).as_py() or 0)
        yield Rows(pa.array(np.arange(number, number + len(part))), values)
        number += len(part)


def _is_period(field: pa.Field) -> bool:
    """Arrow knows the type only once pandas has registered it."""
    stored = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return str(getattr(field.type, "extension_name", stored)) == "pandas.period"


def _not_text(source: Source, binary: list[str]) -> set[str]:
    """Judged by whole columns, since some of any bytes look like text by chance."""
    found: set[str] = set()
    for part in _parts(source, binary) if binary else ():
        for name, column in zip(part.column_names, part.columns, strict=True):
            if name not in found and not all(map(is_text, column.drop_null().to_pylist())):
                found.add(name)
        if found.issuperset(binary):
            break
    return found


def _interval(stored: bytes) -> str:
    months, days, milliseconds = struct.unpack("<III", stored)
    calendar = f"{months}M" * bool(months) + f"{days}D" * bool(days)
    return f"P{calendar}T{Decimal(milliseconds) / 1000:f}S"


def _parts(source: Source, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    total = 0
    for batch in _batches(source, columns):
        size = _size(batch)
        total += size
        limits.require_expansion(total // _ENCODING_GAIN, source.size)
        yield from _small_parts(batch, size)


def _chunks(metadata: pq.FileMetaData) -> Iterator[pq.ColumnChunkMetaData]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def _batches(source: Source, columns: list[str] | None) -> Iterator[pa.RecordBatch]:
    with seekable(source) as file:
        metadata = pq.read_metadata(file)
        # Left packed, since one long value that repeats could otherwise fill the memory.
        packed = {
            chunk.path_in_schema
            for chunk in _chunks(metadata)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
        }
        parquet = pq.ParquetFile(
            file,
            metadata=metadata,
            read_dictionary=list(packed),
            buffer_size=limits.MEGABYTE,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # as nanoseconds, the year 9999 wraps round
            page_checksum_verification=True,
        )
        for position in range(metadata.num_row_groups):
            group = metadata.row_group(position)
            by_size = group.num_rows * limits.ROW_BYTES // max(group.total_byte_size, 1)
            rows = max(min(by_size, _CELLS_PER_BATCH // max(group.num_columns, 8)), 1)
            yield from parquet.iter_batches(rows, [position], columns, use_threads=False)


def _size(batch: pa.RecordBatch) -> int:
    return sum(map(text_size, batch.columns))


def _small_parts(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    if size <= limits.ROW_BYTES or len(batch) == 1:
        limits.require_row_size(size)
        yield batch
        return
    for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
        yield from _small_parts(half, _size(half))
