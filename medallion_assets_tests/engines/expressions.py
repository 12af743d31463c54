"""Rows of edge values, and what an engine answers for the expressions in `corpus/` over them."""

import math
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Window
from pyspark.sql import functions as F
from pyspark.sql.types import DecimalType, StringType

import medallion_assets as ma

RAISES = "raises"
NAN, INF = math.nan, math.inf
_BATCH = 40


def _decimals(precision, scale, texts):
    values = [None if text == "-" else Decimal(text) for text in texts.split()]
    return pa.array(values, pa.decimal128(precision, scale))


def _dates(texts):
    return pa.array([None if text == "-" else date.fromisoformat(text) for text in texts.split()])


def _times(texts):
    times = [None if text == "-" else datetime.fromisoformat(text) for text in texts.split()]
    return pa.array([time and time.replace(tzinfo=UTC) for time in times])


def _extremes(bits):
    top = 2 ** (bits - 1)
    return pa.array([top - 1, -top, 0, 1, -1, None, 2, 3], f"int{bits}")


EDGES = pa.table(
    {
        "id": pa.array(range(8), "int32"),
        "grp": ["one", "one", "one", "two", "two", "none", "two", "two"],
        "i": pa.array([1, -7, 0, 25, -15, None, 2, 1000], "int32"),
        "j": pa.array([3, 2, -5, 3, -4, 1, None, 7], "int32"),
        "z": pa.array([0, 2, 0, 0, 3, 0, None, 0], "int32"),
        "t": pa.array([1, -7, 0, 5, 20, None, 2, 3], "int8"),
        "h": pa.array([1, -70, 0, 5, 150, None, 2, 3], "int16"),
        "l": [10, -250, 0, 1709164800, 15, None, 350, -1],
        "l2": [3, -7, 1, 9000000000, 6, None, 11, -1],
        "tmax": _extremes(8),
        "hmax": _extremes(16),
        "imax": _extremes(32),
        "lmax": _extremes(64),
        "lbig": [2**63 - 1, 2**63 - 1, 0, 1, 2, None, 3, 4],
        "a": _decimals(18, 2, "2.00 -10.01 0.01 1234.55 -0.25 - 0.00 99.95"),
        "b": _decimals(18, 2, "3.00 7.00 -0.03 0.07 8.00 1.00 - 1.10"),
        "r": _decimals(5, 4, "0.6667 -0.1250 0.0005 0.0750 0.9999 - 0 0.0025"),
        "w": _decimals(38, 18, "2 -1.000000000000000005 0.0000005 12345.678901234567 1.5 - 0 7"),
        "v": _decimals(38, 10, "3 7 -0.0000000003 1234567.891 2 1 - 0.7"),
        "big": _decimals(38, 2, f"{'9' * 20}.99 -2 0.01 {'12345' * 4}.55 1 - 0 5"),
        "dmax": _decimals(38, 0, f"{'9' * 38} -{'9' * 38} 0 1 2 - 3 4"),
        "dbig": _decimals(38, 0, f"{'6' * 38} {'6' * 38} 0 1 2 - 3 4"),
        "x": [1.005, -2.5, 0.5, 2.675, 1234.565, None, 0.0, -0.145],
        "y": [2.0, -3.0, 0.1, 7.0, 1.5, 1.0, None, 4.0],
        "e": [NAN, INF, -INF, -0.0, 0.0, None, 1.5, 7.0],
        "g": [25000000.0, 1e-4, 1.5e300, -123456789.125, 0.001, None, 1e21, 4.9e-30],
        "f": pa.array([1.005, -2.5, 0.1, 2.675, 16777216.0, None, 0.0, 0.35], "float32"),
        "p": [True, False, None, True, False, None, True, True],
        "q": [True, True, False, None, False, True, False, True],
        "s": ["a.b", "", "  ab c ", "Straße", "ÉCOLE ñ😀", None, "50%", "٣a\\"],
        "u": ["o'neil mc-do", "A  B", "são joão", "x,y z", "1st o\u00a0b", "t\tab", None, "ΟΔΟΣ"],
        "n": ["12", "-3", "007", "0", "100", None, "5", "42"],
        "m": [" 12 ", "1.5", "1e3", "", "NaN", None, "yes", "+4"],
        "k": ["2024-02-29", "2023-02-29", "2024-3-5", "2024-03-05 10:00:00", "", None, "2024", "x"],
        "js": ['{"a": "x", "b": [1]}', '{"a": 1.50}', "{}", "", '{"a": null}', None, "{}", "{}"],
        "d": _dates(
            "2024-02-29 2024-01-31 2023-12-31 2021-01-03 1969-12-31 - 2024-12-30 2000-03-31"
        ),
        "d2": _dates(
            "2023-02-28 2024-02-29 2023-12-31 2020-11-15 1970-01-01 2024-01-01 - 1999-04-30"
        ),
        "ts": _times(
            "2024-02-29T23:59:59.999999 2024-01-31T00:00 2023-12-31T12:30:15.5 2021-03-28T02:30 "
            "1969-12-31T23:59:58.5 - 2024-10-27T02:30 2000-03-31T00:00:01.12"
        ),
        "ts2": _times(
            "2024-01-31T00:00 2024-02-29T12:00 2023-12-30T13:00 2020-03-28T02:31 "
            "1970-01-01T00:00 2024-01-01T00:00 - 2000-02-29T06:00"
        ),
        "ar": pa.array(
            [[1, 2, 3], [], [3, None, 1], [2, 2], [-1], None, [None], [5, 1]], pa.list_(pa.int32())
        ),
        "sa": [["a", "b"], [], ["b", None, "a"], [""], ["é", "z"], None, [None], ["B", "a"]],
    }
)


def _read(name, separator="[;\n]"):
    text = (Path(__file__).with_name("corpus") / name).read_text()
    parts = re.split(separator, re.sub(r"(?m)^(--|#) .*", "", text))
    return [part.strip() for part in parts if part.strip()]


def cases():
    """The texts of each kind."""
    of_rows, of_groups = (re.split(r"; |\n", part) for part in _read("columns.txt", "\n\n"))
    return {
        "value": _read("values.sql") + _read("windows.sql"),
        "aggregate": _read("aggregates.sql"),
        "error": _read("errors.sql"),
        "column": of_rows,
        "aggregate column": of_groups,
        "query": _read("queries.sql", ";"),
        "frame": _read("frames.txt", "\n"),
    }


def answers(wanted):
    """For each kind and text, the types and values on this process's engine, or `RAISES`."""
    spark = ma.session()
    rows = spark.createDataFrame(EDGES)
    rows.createOrReplaceTempView("edges")
    found = {}
    for kind, texts in wanted.items():
        size = 1 if kind in ("error", "query", "frame") else _BATCH
        for start in range(0, len(texts), size):
            found |= _answers(rows, kind, texts[start : start + size])
    return found


def _answers(rows, kind, texts):
    try:
        frame = _frame(rows, kind, texts)
        types, values = frame.dtypes, [each.to_pylist() for each in frame.toArrow().columns]
    except (PySparkException, pa.ArrowException) as error:
        if len(texts) == 1:
            return {(kind, texts[0]): (RAISES, str(error)[:300])}
        half = len(texts) // 2
        return _answers(rows, kind, texts[:half]) | _answers(rows, kind, texts[half:])
    if kind in ("query", "frame"):
        return {(kind, texts[0]): (types, sorted(map(list, zip(*values, strict=True)), key=repr))}
    order = sorted(range(len(values[0])), key=lambda row: repr(values[0][row]))
    return {
        (kind, text): (types[n][1], [values[n][row] for row in order])
        for n, text in enumerate(texts, 1)
    }


def _frame(rows, kind, texts):
    if kind == "query":
        return rows.sparkSession.sql(texts[0])
    if kind == "frame":
        return _python(texts[0], rows)
    if kind == "error":
        return rows.select(F.lit(0), F.expr(texts[0]))
    columns = [_python(text, rows) if "column" in kind else F.expr(text) for text in texts]
    columns = [column.alias(f"c{n}") for n, column in enumerate(columns)]
    if "aggregate" not in kind:
        return rows.select("id", *columns)
    return rows.union(rows.withColumn("grp", F.lit("all"))).groupBy("grp").agg(*columns)


def _python(text, rows):
    names = {name: F.col(name) for name in rows.columns} | {
        "rows": rows,
        "spark": rows.sparkSession,
        "by_id": Window.orderBy("id"),
        "by_group": Window.partitionBy("grp"),
    }
    types = {each.__name__: each for each in (Decimal, DecimalType, StringType, Window)}
    return eval(text, {"F": F, **types, **names})


def agree(case, ours, theirs):
    """Only the last digits of a floating-point aggregate may differ, as they do between runs."""
    if RAISES in (ours[0], theirs[0]):
        return ours[0] == theirs[0]
    loosely = "aggregate" in case[0] or re.search(r" over |(sum|avg|mean)\(", case[1])
    return ours[0] == theirs[0] and _shown(ours[1], loosely) == _shown(theirs[1], loosely)


def _shown(value, loosely):
    match value:
        case list():
            return [_shown(each, loosely) for each in value]
        case float():
            return f"{value:.14g}" if loosely else repr(value)
    return value
