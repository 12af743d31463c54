"""Each example is one file with one column. None stands for a row that is quarantined."""

import csv
import io
import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import xlsxwriter

import medallion_assets as ma
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, REPOSITORY

MONEY = "decimal(10,2)"


def read(lake, column, *files):
    """The values of each file, all loaded together."""
    for number, values in enumerate(files):
        text = io.StringIO()
        csv.writer(text).writerows(
            [("file", "row", "value"), *((number, *v) for v in enumerate(values))]
        )
        lake.deliver(f"items/2025-01-01/{number}.csv", text.getvalue().encode())
    lake.load(
        DAY_1, items(columns={"file": "bigint", "row": "bigint", "value": column}, max_rejected=1)
    )
    found = {
        (file, row): value for file, row, value in lake.rows("silver/items", "file", "row", "value")
    }
    assert None not in found.values()
    return [
        [found.get((number, row)) for row in range(len(each))] for number, each in enumerate(files)
    ]


def check(lake, column, examples, expected_as=lambda value: value):
    expected = [[value and expected_as(value) for value in each.values()] for each in examples]
    assert read(lake, column, *examples) == expected


def test_decimals(lake):
    examples = [
        {"2.678": "2.68", "2.665": "2.67", "-2.665": "-2.67", "+1": "1", "twelve": None},
        {"12,5": "12.5", "1.234": "1234", "1,234": "1.23", "1.234.567,89": "1234567.89"},
        {"1,234.50": "1234.5", "1,234": "1234", "12,34,567": "1234567", "1,23,4": None},
        {"1,234": None, "5": "5", "1.234": "1.23", "$1.234": None},
        {"1,234": None, "2,500": None, "1.234": None},
        {"3.410": None, "3.420": None, "3,45": "3.45"},
        {"1,250": None, "2,500": None, "3,45": "3.45"},
        {"1,250": None, "2,500": None, "3.45": "3.45"},
        {"3.410": None, "3,45": "3.45", **{str(n): str(n) for n in range(1, 9)}},
        {"3.410": "3.41", "123456789,5": None, "1.23.456": None},
        {"1,5": "1.5", "2.5": "2.5", "1.234": None, "1,234": None},
        {"1 234,5": "1234.5", "1\xa0234": "1234", "1'234": "1234", "0,125": "0.13", "1 2": None},
        {"$12.50": "12.5", "($12.50)": "-12.5", "-$3": "-3", "$-3": "-3", "$ (3)": "-3"},
        {"(12.50)": "-12.5", "12.50-": "-12.5", "−4": "-4", "(-4)": None, "12%": None},
        {"12,50 €": "12.5", "€ 1.200": "1200", "1e3": "1000", "1,5E+2": "150", "999999999": None},
        {"1.005e0": "1.01", "1.0049e0": "1", "1,005e0": "1.01"},
        {"$5": None, "€5": None, "5": "5"},
        {"12,-": "12", "1.200,- €": "1200", "3,50 EUR": "3.5", "-7,–": "-7", "8.--": "8"},
        {"R$ 1,5": "1.5", "BRL 2,5": "2.5"},
    ]
    check(lake, MONEY, examples, Decimal)


def test_a_plain_file_reads_the_same_with_no_unusual_file_beside_it(lake):
    check(lake, MONEY, [{"2.678": "2.68", "1.234": "1.23", "twelve": None}], Decimal)


def test_an_exponent_adds_no_digits_of_its_own(lake):
    examples = {"1.23457E+15": "1.23457E+15", "-1.2E25": "-1.2E25", "5e-3": "0.01", "1e40": None}
    check(lake, "decimal(38,2)", [examples], Decimal)


def test_integers(lake):
    examples = [
        {"2.5": None, "7.0": 7, "17850.0": 17850, "007": 7, "1.23457E+15": None},
        {"9223372036854775807": 2**63 - 1, "9223372036854775808": None, "-5": -5},
        {"1.000": None, "1,000": None},
        {"1.000": 1000, "2.000.000": 2_000_000},
        {"1.000": None, "1,5": None},
        {"1,000": None, "1.5": None},
    ]
    check(lake, "bigint", examples)


def test_doubles(lake):
    examples = [
        {"1e-05": 1e-5, "NaN": None, "1e999": None, "1d": None, "0x1p3": None},
        {"2,5": 2.5},
    ]
    check(lake, "double", examples)


@pytest.mark.parametrize(
    ("mark", "examples"),
    [
        (",", {"1,234": "1.23", "1.234": "1234", "12.5": None, "7": "7"}),
        (".", {"1,234": "1234", "1.234": "1.23", "12,5": None}),
    ],
)
def test_a_declared_decimal_mark(lake, mark, examples):
    check(lake, ma.column(MONEY, decimal=mark), [examples], Decimal)


def test_dates(lake):
    fifth = "2024-03-05"
    named = ["5 Mar 2024", "05-MAR-2024", "March 5th, 2024", "Tue, 5 March 2024", "05Mar2024"]
    examples = [
        dict.fromkeys([fifth, "2024/3/5", "20240305", "2024-03-05 23:30-03:00", *named], fifth),
        {"05/03/2024": fifth, "25/03/2024": "2024-03-25", "5.3.2024 9:05": fifth},
        {"03/05/2024": fifth, "3/25/2024 1:05 PM": "2024-03-25"},
        {"03/04/2024": None, "04/04/2024": "2024-04-04", "5/3/24": None},
        {"13/01/2024": "2024-01-13", "01/13/2024": "2024-01-13", "01/02/2024": None},
        {"0000-01-01": None, "01/01/0000": None, "0001-01-01": "0001-01-01"},
        {"03/04/2024": None, "03/05/2024": None, "25/04/2024": "2024-04-25"},
        {"05.03.2024": fifth, "5.3.2024": fifth, "25.03.2024": "2024-03-25"},
        {"03/04/2024": None, "31/02/2024": None, "25/04/2024 soon": None},
        {"45356": fifth, "45356.75": fifth, "32874": "1990-01-01", "58806": "2060-12-31"},
        {"45356": None, "2024": None},
        {"45356": None, "32873": None},
        {"45356": None, fifth: fifth},
        {"50324": None, "150324": None},
        {
            fifth: fifth,
            "12345": None,
            "2024-02-30": None,
            "2024-03-05 soon": None,
            "31/31/2024": None,
        },
    ]
    check(lake, "date", examples, date.fromisoformat)


def test_a_declared_format_takes_short_days_and_iso(lake):
    examples = {
        "03/04/2024": "2024-04-03",
        "3/4/2024": "2024-04-03",
        "2024-04-03": "2024-04-03",
        "4/25/2024": None,
        "01/01/0000": None,
    }
    check(lake, ma.column("date", format="dd/MM/yyyy"), [examples], date.fromisoformat)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def test_a_two_digit_year_lies_at_most_twenty_years_after_the_load_date(lake):
    examples = {
        "25/03/85": "1985-03-25",
        "29/02/00": "2000-02-29",
        "01/01/45": "2045-01-01",
        "02/01/45": "1945-01-02",
        "29/02/48": "1948-02-29",
        "2085-03-25": "2085-03-25",
        "25/03/2085": None,
    }
    check(lake, ma.column("date", format="dd/MM/yy"), [examples], date.fromisoformat)


def test_what_each_format_reads(lake):
    cases = {
        "excel": {"45356.5": "2024-03-05 15:00", "367": "1901-01-01 03:06:28", "60": None},
        "epoch_days": {"19787": "2024-03-05 03:00", "19.787": None, "2932897": None},
        "epoch_seconds": {"1709640000.25": "2024-03-05 12:00:00.25", "1709640000000": None},
        "epoch_millis": {"-1": "1969-12-31 23:59:59.999", "1.7E+12": None},
        "epoch_micros": {"1709640000000001": "2024-03-05 12:00:00.000001", "9" * 18: None},
        "dd/MM/yyyy": {"5/3/24": None, "5/3/2024": "2024-03-05 03:00"},
        "d/M/y": {"5/3/24": None, "5/3/2024": "2024-03-05 03:00"},
        "ddMMyy": {"50324": None, "150324": "2024-03-15 03:00"},
        "dd/MM/yy HH:mmXXX": {"31/12/99 23:30-03:00": "2000-01-01 02:30"},
        "dd/MM/yyyy HH:mm": {"31/12/9999 23:59": "9999-12-31 23:59:59.999999"},
        "dd.MM.yyyy HH:mm": {"2024-03-05 09:00": "2024-03-05 12:00"},
        "yyyyMMdd'T'HHmm'Z'": {"20240305T1200Z": "2024-03-05 12:00"},
    }
    columns = {
        f"c{at}": ma.column("timestamp", format=format, timezone="America/Sao_Paulo")
        for at, format in enumerate(cases)
    }
    rows = [(at, text) for at, texts in enumerate(cases.values()) for text in texts]
    lines = (
        f"{n}{',' * (at + 1)}{t}{',' * (len(cases) - at - 1)}" for n, (at, t) in enumerate(rows)
    )
    lake.deliver("items/2025-01-01.csv", ",".join(["id", *columns]), *lines)
    lake.load(DAY_1, items(columns={"id": "bigint"} | columns, max_rejected=1))
    kept = {row["id"]: row for row in lake.table("silver/items").to_pylist()}
    found = [kept[n][f"c{at}"] if n in kept else None for n, (at, _) in enumerate(rows)]
    assert found == [each and utc(each) for texts in cases.values() for each in texts.values()]


def test_a_stored_number_is_a_date_only_under_its_format(lake):
    lake.deliver("items/2025-01-01.jsonl", '{"v": 19787}', '{"v": 45356}')
    lake.deliver("items/2025-01-01/alone.jsonl", '{"v": 45356}')
    lake.deliver("items/2025-01-01/text.jsonl", '{"v": "45356"}')
    lake.load(DAY_1, items(columns={"v": "date"}, max_rejected=1))
    assert lake.rows("silver/items", "v") == [date(2024, 3, 5)]
    assert ['"epoch_days"' in each for each in lake.rows("quarantine/items", "_reason")] == [
        True
    ] * 3

    lake.deliver("days/2025-01-01.jsonl", '{"v": 19787}')
    lake.load(DAY_1, items("days", columns={"v": ma.column("date", format="epoch_days")}))
    assert lake.rows("silver/days", "v") == [date(2024, 3, 5)]


def test_timestamps(lake):
    noon = "2024-03-05 12:00"
    spellings = ["2024-03-05T12:00:00Z", "2024-03-05 09:00:00-03:00", "2024-03-05T14:00+0200"]
    spellings += ["2024-03-05 12:00 UTC", "Mar 5, 2024 12:00 PM", "2024-03-05 17:30 +05:30"]
    examples = [
        dict.fromkeys(spellings, noon),
        {"3/25/2024 12:05:09,5 a.m.": "2024-03-25 00:05:09.5", "2024-03-05": "2024-03-05"},
        {"45356.5": noon},
        {"2024-03-05 09:00-17:00": None, "2024-03-05 09:00:00-17:00": None},
        {"9999-12-31T23:59:59-05:00": "9999-12-31 23:59:59.999999"},
        {"0001-01-01T00:00:00+01:00": "0001-01-01"},
        {"2024-03-05 25:00": None, "2024-03-05 13:00 PM": None, "2024-03-05 12:00 EST": None},
    ]
    check(lake, "timestamp", examples, utc)


def test_a_timezone_applies_only_where_there_is_no_offset(lake):
    examples = {"2024-03-05 09:00": "2024-03-05 12:00", "2024-03-05T09:00:00Z": "2024-03-05 09:00"}
    examples["9999-12-31 23:59:59"] = "9999-12-31 23:59:59.999999"
    check(lake, ma.column("timestamp", timezone="America/Sao_Paulo"), [examples], utc)


def test_summer_time_holds_in_far_years(lake):
    zone = "America/New_York"
    years = [2099, *range(2100, 2112), 2400, 9999]
    days = [(3, 1), *((3, day) for day in range(7, 15)), (7, 1), (12, 31)]
    moments = [datetime(y, m, d, 12, tzinfo=ZoneInfo(zone)) for y in years for m, d in days]
    texts = [f"{each:%F %T}" for each in moments]
    assert read(lake, ma.column("timestamp", timezone=zone), texts) == [moments]


def test_booleans(lake):
    spellings = ["TRUE", "no", "Y", "0", "Sim", "FALSCH", "maybe", "2"]
    assert read(lake, "boolean", spellings) == [[True, False, True, False, True, False, None, None]]


@pytest.mark.parametrize(
    ("column", "value", "option"), [(MONEY, "1,234", "decimal="), ("date", "03/04/2024", "format=")]
)
def test_an_ambiguous_value_names_the_option_that_settles_it(lake, column, value, option):
    assert read(lake, column, [value]) == [[None]]
    [reason] = lake.rows("quarantine/items", "_reason")
    assert value in reason
    assert option in reason


def test_one_column_lends_its_evidence_to_another(lake):
    lake.deliver("items/2025-01-01.csv", "qty;price;from;to", "1.200;2,5;03/04/2024;25/04/2024")
    columns = {"qty": "bigint", "price": MONEY, "from": "date", "to": "date"}
    lake.load(DAY_1, items(columns=columns))
    assert lake.rows("silver/items", "qty", "from") == [(1200, date(2024, 4, 3))]


def test_what_other_columns_are_evidence_of(lake):
    files = {
        "a rejected value": (["1,2;;3.459", "2;;3.389"], ["3.389"]),
        "a declared mark": (["1;12,50;1.200"], ["1200"]),
        "a declared mark, on whole numbers": (["1;12;1.200"], ["1200"]),
        "a declaration that the file goes against": (["1;12.50;1.200", "1;12;1.200"], []),
        "too few": (["1;12,50;1.200", "1;;1.300", "1;;1.400"], []),
        "a stray against the others": (["1;2,5;1.200", "1;2,5;7.5"], ["7.5"]),
        "a column with a mark of its own": (
            ["1;2,5;1.234", "1;2;7.5", "1;2;8.5"],
            ["1.234", "7.5", "8.5"],
        ),
    }
    for name, (lines, _) in files.items():
        lake.deliver(
            f"items/2025-01-01/{name}.csv", "file;qty;price;v", *(f"{name};{x}" for x in lines)
        )
    columns = {"qty": "bigint", "price": ma.column(MONEY, decimal=","), "v": "decimal(10,3)"}
    lake.load(DAY_1, items(columns={"file": "string"} | columns, max_rejected=1))
    assert lake.rows("silver/items", "file", "v") == sorted(
        (name, Decimal(v)) for name, (_, kept) in files.items() for v in kept
    )


def test_declarations_are_evidence_where_every_value_looks_plain(lake):
    lake.deliver("items/2025-01-01.csv", "price;v", "12,50;1.200")
    lake.load(DAY_1, items(columns={"price": ma.column(MONEY, decimal=","), "v": MONEY}))
    assert lake.rows("silver/items", "v") == [1200]


@pytest.mark.parametrize("rows", [1, 2])
def test_a_column_may_hold_one_value_throughout(lake, rows):
    lines = (f"{n};{n},50;19;25.03.2024;2024-03-25" for n in range(rows))
    lake.deliver("items/2025-01-01.csv", "id;amount;vat;day;booked", *lines)
    columns = {"id": "bigint", "amount": MONEY, "vat": "bigint", "day": "date", "booked": "date"}
    lake.load(DAY_1, items(columns=columns))
    assert lake.rows("silver/items", "amount") == [n + Decimal("0.5") for n in range(rows)]


def test_a_declared_format_lends_its_order(lake):
    lake.deliver("items/2025-01-01.csv", "from,to", "03/04/2024,05/04/2024")
    lake.deliver("items/2025-01-01/dots.csv", "from,to", "03/04/2024,05.04.2024")
    lake.load(DAY_1, items(columns={"from": ma.column("date", format="MM/dd/yyyy"), "to": "date"}))
    assert lake.rows("silver/items", "to") == [date(2024, 5, 4)]


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_stored_number_has_a_decimal_point_and_text_has_its_files_mark(lake, decimal):
    files = {
        "numbers": {1.125: 1.125, 2.5: 2.5},
        "text": {"1.200": 1200, "1.200,50": 1200.5},
        "both": {"1.200": None, 1.125: None, "12,50": 12.5, 2.5: 2.5},
    }
    for name, values in files.items():
        rows = ({"file": name, "v": v, "o": {"v": v, "day": "25/04/2024"}} for v in values)
        lake.deliver(f"items/2025-01-01/{name}.jsonl", *map(json.dumps, rows))
    day = ma.column("date", source="o.day")
    expected = sorted((name, v) for name, values in files.items() for v in values.values() if v)
    for table, source in [("top", "v"), ("picked", "o.v")]:
        value = ma.column("double", source=source, decimal=decimal)
        columns = {"file": "string", "value": value, "day": day}
        lake.load(DAY_1, items(table, files="items/**/*", columns=columns))
        assert lake.rows(f"silver/{table}", "file", "value") == expected


def test_a_workbook_counts_days_from_its_own_year(lake):
    for year, serial in [(1900, 45356), (1904, 43894)]:
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"date_1904": year == 1904}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate([("a", "b"), (serial, serial), ("2024-03-05", serial)]):
                sheet.write_row(at, 0, row)
        lake.deliver(f"items/2025-01-01/{year}.xlsx", file.getvalue())
    lake.load(DAY_1, items(columns={"a": "date", "b": ma.column("date", format="excel")}))
    assert lake.rows("silver/items", "a", "b") == [(date(2024, 3, 5),) * 2] * 4


def test_the_machines_zone_shifts_nothing(lake):
    lake.deliver("items/2025-01-01.csv", "at,day", "2024-03-01 23:30,2024-03-01 23:30")
    script = (
        "from medallion_assets_tests.examples import *; from medallion_assets_tests.lake import *;"
        f"Lake({str(lake.root)!r}).load(DAY_1, items(columns=dict(at='timestamp', day='date')))"
    )
    in_brazil = os.environ | {"TZ": "America/Sao_Paulo"}
    subprocess.run([sys.executable, "-c", script], env=in_brazil, cwd=REPOSITORY, check=True)
    assert lake.rows("silver/items", "at", "day") == [(utc("2024-03-01 23:30"), date(2024, 3, 1))]
    [processed] = lake.rows("silver/items", "_processed_at")
    assert abs((datetime.now(UTC) - processed).total_seconds()) < 600
