import gzip
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

MEGABYTE = 1 << 20
READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import formats
from medallion_assets.sources.readers.rows import Source

resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
path = Path(sys.argv[1])
source = Source(path.name, path.stat().st_size, lambda: path.open("rb"))
try:
    for _ in formats.read(source, formats.describe(source, ReadOptions())):
        pass
except UnreadableFileError as error:
    print(error)
"""
WIDE = [f"c{number}" for number in range(5000)]


def text(start, repeated="", times=0, end=""):
    return lambda path: path.write_text(start + repeated * times + end)


def gzip_bomb(path):
    path.write_bytes(gzip.compress((b"a" * 1000 + b",b\n") * 10_000) * 400)


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(260):
            part.write(b" " * MEGABYTE)


def shared_text(path):
    book = xlsxwriter.Workbook(path)
    book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 9_000)
    book.close()


def sparse_sheet(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path)


def repeated_value(path):
    values = pa.DictionaryArray.from_arrays(pa.repeat(0, 100_000), ["a" * MEGABYTE])
    pq.write_table(pa.table({"v": values}), path, store_schema=False)


def parquet(make):
    return lambda path: pq.write_table(pa.table(make()), path, compression="zstd")


CASES = {
    "field.csv": (text("a,b\n1,", "x", 17 * MEGABYTE, "\n"), "16 MB"),
    "wide.csv": (text(",".join(WIDE) + "\n", "1,", 4999, "1\n"), "2,000"),
    "bomb.csv.gz": (gzip_bomb, "200 times"),
    "field.json": (text('[{"a": "', "x", 17 * MEGABYTE, '"}]'), "16 MB"),
    "field.jsonl": (text('{"a": 1}\n{"a": "', "x", 17 * MEGABYTE, '"}'), "16 MB"),
    "wide.jsonl": (text("".join(f'{{"{name}": 1}}\n' for name in WIDE)), "2,000"),
    "deep.json": (text('[{"a": ', "[", 100_000), "100 levels"),
    "deep.jsonl": (text('{"a": ', "[", 101, "]" * 101 + "}"), "100 levels"),
    "bomb.xlsx": (zip_bomb, "200 times"),
    "sparse.xlsx": (sparse_sheet, "2,000"),
    "repeated.xlsx": (shared_text, "200 times"),
    "repeated.parquet": (repeated_value, "200 times"),
    "field.parquet": (parquet(lambda: {"v": ["x" * 17 * MEGABYTE]}), "16 MB"),
    "wide.parquet": (parquet(lambda: {name: [1] for name in WIDE}), "2,000"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit_is_refused_in_little_memory(name, tmp_path):
    write, limit = CASES[name]
    write(tmp_path / name)
    command = [sys.executable, "-c", READ_UNDER_A_CAP, tmp_path / name]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    assert f"limit of {limit}" in result.stdout
