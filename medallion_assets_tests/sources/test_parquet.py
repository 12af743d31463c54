import gzip
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import medallion_assets as ma
from medallion_assets.errors import UnreadableFileError
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1
from medallion_assets_tests.sources.landed import landed

ITEM = pa.struct({"sku": pa.string(), "price": pa.decimal128(5, 2)})


def parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "type_", "text"),
    [
        (2**64 - 1, pa.uint64(), "18446744073709551615"),
        (0.1, pa.float32(), "0.1"),
        (1e15, pa.float64(), "1000000000000000"),
        (Decimal(0), pa.decimal128(20, 10), "0.0000000000"),
        (True, pa.bool_(), "true"),
        ("é", pa.large_string(), "é"),
        (b"\xff", pa.binary(), "\\xff"),
        (UUID(int=1).bytes, pa.uuid(), str(UUID(int=1))),
        (date(2024, 3, 1), pa.date32(), "2024-03-01"),
        (time(4, 14), pa.time32("ms"), "04:14:00.000"),
        (timedelta(seconds=90), pa.duration("s"), "PT90S"),
        (
            datetime(2024, 3, 1, 23, tzinfo=UTC),
            pa.timestamp("ms", "Asia/Tokyo"),
            "2024-03-02T08:00:00.000+09:00",
        ),
        (
            [{"sku": 'a"', "price": Decimal("1.10")}, None],
            pa.list_(ITEM),
            '[{"sku":"a\\"","price":1.10},null]',
        ),
        ([("a", [1, None])], pa.map_(pa.string(), pa.list_(pa.int8())), '{"a":[1,null]}'),
    ],
)
def test_values_become_text(value, type_, text):
    content = parquet({"v": pa.array([value, None, value], type_)}, row_group_size=2)
    assert landed("part-0", content).rows == [(text,), (None,), (text,)]


def test_a_far_date_in_sparks_old_timestamps():
    moments = pa.array([date(9999, 12, 31)]).cast(pa.timestamp("us"))
    content = parquet({"v": moments}, use_deprecated_int96_timestamps=True)
    assert landed("a.parquet", content).rows == [("9999-12-31T00:00:00.000000",)]


def test_gzipped_with_numbers_marked():
    found = landed("a.parquet.gz", gzip.compress(parquet({"text": ["1.5"], "number": [1.5]})))
    assert (found.rows, found.numeric) == ([("1.5", "1.5")], ["number"])


def test_a_file_cut_short_is_refused():
    with pytest.raises(UnreadableFileError, match="cannot be read as parquet"):
        landed("a.parquet", parquet({"v": [1]})[:-20])


@pytest.mark.parametrize(
    ("zone", "text"),
    [
        ("Europe/Berlin", "2024-03-05T00:00:00.000001+01:00"),
        ("Europe/Berlin", "2024-03-31T01:59:59.000000+01:00"),
        ("Europe/Berlin", "2024-03-31T03:00:00.000000+02:00"),
        ("Europe/Berlin", "2090-07-01T00:00:00.000000+02:00"),
        ("Europe/Berlin", "1880-01-01T00:00:32.000000+00:54"),
        ("Europe/Berlin", "1880-01-01T23:59:31.000000+00:53"),
        ("Europe/Berlin", "9999-12-31T23:59:59.000000Z"),
        ("America/New_York", "1880-01-01T00:00:00.000000-04:56"),
        ("America/New_York", "1969-12-31T23:59:59.500000-05:00"),
        ("America/New_York", "0001-01-01T00:00:00.000000Z"),
        ("-03:30", "2024-03-05T23:00:00.000000-03:30"),
        ("UTC", "2024-03-05T23:00:00.000000Z"),
    ],
)
def test_an_instant_is_written_in_its_zone(zone, text):
    moments = pa.array([text]).cast(pa.timestamp("us", zone))
    content = parquet({"v": moments, "inner": pa.StructArray.from_arrays([moments], ["at"])})
    assert landed("a", content).rows == [(text, f'{{"at":"{text}"}}')]


def test_midnight_in_berlin_is_that_day_and_that_instant(lake):
    instant = datetime(2024, 3, 4, 23, tzinfo=UTC)
    zoned = pa.timestamp("ns", "Europe/Berlin")
    columns = {"at": pa.array([instant], zoned), "all": pa.array([[instant]], pa.list_(zoned))}
    lake.deliver("items/a.parquet", parquet(columns))
    day = ma.column("date", source="at")
    lake.load(DAY_1, items(columns={"at": "timestamp", "day": day, "all": "array<timestamp>"}))
    assert lake.rows("silver/items", "at", "day", "all") == [(instant, date(2024, 3, 5), [instant])]


def test_a_column_of_bytes_is_all_text_or_all_hex():
    columns = {"text": ["é".encode(), b"12"], "bytes": [b"\x00\x01", b"12"]}
    assert landed("a", parquet(columns)).rows == [("é", "\\x0001"), ("12", "\\x3132")]


def test_intervals(tmp_path):
    def by_duckdb(values):
        duckdb.sql(f"SELECT {values}").write_parquet(str(tmp_path / "a"))
        return landed("a", (tmp_path / "a").read_bytes()).rows

    values = f"INTERVAL '14 months 2 days 3.5 seconds', INTERVAL 90 SECOND, '{UUID(int=1)}'::UUID"
    assert by_duckdb(values) == [("P14M2DT3.5S", "PT90S", str(UUID(int=1)))]
    with pytest.raises(UnreadableFileError, match="interval inside a nested value"):
        by_duckdb("[INTERVAL 1 DAY] AS waits")


def test_periods_of_pandas_are_refused():
    months = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")})
    with pytest.raises(UnreadableFileError, match='"month" holds periods'):
        landed("a.parquet", months.to_parquet())
