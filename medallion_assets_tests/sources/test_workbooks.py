import io
from datetime import date, datetime, time

import pytest
import xlsxwriter

from medallion_assets.declarations.names import NOT_CALCULATED
from medallion_assets.errors import UnreadableFileError
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, public_data
from medallion_assets_tests.sources.landed import landed
from medallion_assets_tests.sources.workbooks import Formatted, edited, xls, xlsx


@pytest.fixture(params=[xlsx, xls])
def workbook(request):
    return request.param


def column(content):
    return [value for (value,) in landed("a", content).rows]


def by_xlsxwriter(*values, calculation="auto", **options):
    """A tuple is a formula and its result."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        book.set_calc_mode(calculation)
        sheet = book.add_worksheet()
        for row, value in enumerate(["v", *values]):
            if isinstance(value, tuple):
                sheet.write_formula(row, 0, value[0], None, value[1])
            else:
                sheet.write(row, 0, value)
    return file.getvalue()


def test_values_become_text(workbook):
    texts = {
        17850.0: "17850",
        1e20: "100000000000000000000",
        0.123456789012345: "0.123456789012345",
        True: "true",
        "00501": "00501",
        "#DIV/0!": "#DIV/0!",
        date(2024, 3, 1): "2024-03-01",
        datetime.fromisoformat("2024-03-01T23:30"): "2024-03-01T23:30:00",
        time(4, 14): "04:14:00",
    }
    found = landed("a", workbook(s=[["v"], *([value] for value in texts)]))
    assert found.rows == [(text,) for text in texts.values()]


def test_titles_margins_and_empty_rows(workbook):
    rows = [["Sales"], [], [None, "id", "amount", ""], [None, "a", 1.5], [], [None, "b", 2]]
    found = landed("a", workbook(s=rows))
    assert (found.header, found.numeric) == (["id", "amount"], ["amount"])
    assert found.rows == [("a", "1.5"), ("b", "2")]


def test_numbers_beside_text_that_may_group_thousands(workbook):
    rows = [[1.5, 1.125, 1, "1.200"], *[[2, 2, 2, "x"]] * 3_000, ["€ 1.200", "1.20", "1.200", "x"]]
    found = landed("a", workbook(s=[["mixed", "plain", "whole", "text"], *rows]))
    assert (found.numeric, found.mixed) == (["mixed", "plain"], ["mixed"])


def test_late_values_are_kept(workbook):
    found = landed("a", workbook(s=[["id", "note"], *[[1]] * 1500, [2, "late", "unnamed"]]))
    assert found.rows[-1] == ("2", "late", "unnamed")


def test_declared_names(workbook):
    found = landed("a", workbook(s=[[None, 2], [None, 4]]), header=("id", "amount"))
    assert found.rows == [(None, "2"), (None, "4")]


def test_several_filled_sheets_need_an_option(workbook):
    content = workbook(north=[["id"], [1]], south=[["id"], [2]])
    with pytest.raises(UnreadableFileError, match='sheet="north" or sheet="south"'):
        landed("a", content)
    assert landed("a", content, sheet="South").rows == [("2",)]


def test_numbers_have_fifteen_digits_and_long_ones_never_pass_for_others(workbook):
    texts = {
        1.7249999999999999: "1.725",
        110.00000000000001: "110",
        0.1 + 0.7: "0.8",
        -1.5e-12: "-0.0000000000015",
        123456789012.5: "123456789012.5",
        1234567890123456: "1234567890123456",
        2**53 + 1: "9.007199254740992E+15",
        1234567890123450000: "1.23456789012345E+18",
        "text": "text",
    }
    assert column(workbook(s=[["v"], *([value] for value in texts)])) == list(texts.values())


@pytest.mark.parametrize(("system", "day"), [(1900, "2024-03-05"), (1904, "2028-03-06")])
def test_a_format_tells_dates_times_and_durations(workbook, system, day):
    texts = {
        Formatted(45356, "d-mmm-yy"): day,
        Formatted(45356.99999999999 - 1, "dd/mm/yyyy"): day,
        Formatted(45356.5, "h:mm"): f"{day}T12:00:00",
        Formatted(45356 + 0.25 / 86400, "yyyy-mm-dd hh:mm:ss.000"): f"{day}T00:00:00.250000",
        Formatted(0.75, "[$-F400]h:mm:ss AM/PM"): "18:00:00",
        Formatted(0, "h:mm"): "00:00:00",
        Formatted(1.5625, "[h]:mm:ss"): "PT135000S",
        Formatted(1.5625, "h:mm:ss"): "PT135000S",
        Formatted(-0.25, "[mm]:ss"): "PT-21600S",
        Formatted(1e12, "yyyy-mm-dd"): "#VALUE!",
        Formatted(45356, "General"): "45356",
        Formatted(12.5, '[Red]0.0 "days"'): "12.5",
        Formatted(12.5, "#,##0.00 USD"): "12.5",
    }
    found = landed("a", workbook(date_system=system, s=[["v"], *([each] for each in texts)]))
    assert (found.rows, found.date_system) == ([(text,) for text in texts.values()], system)


def test_the_first_days_of_1900(workbook):
    days = [[Formatted(serial, "yyyy-mm-dd")] for serial in (1, 59, 60, 61)]
    assert column(workbook(s=[["v"], *days])) == [
        "1900-01-01",
        "1900-02-28",
        "#VALUE!",
        "1900-03-01",
    ]


def test_a_formula_with_no_result_is_marked(workbook):
    assert column(workbook(s=[["v"], [0], ["=A2*2"]])) == ["0", NOT_CALCULATED]


@pytest.mark.parametrize("calculation", ["auto", "manual"])
def test_the_zero_that_a_program_stores_is_no_result(calculation):
    results = [("=1+1", result) for result in (2, "two", False, "#N/A", "")]
    content = by_xlsxwriter(0, "=1+1", *results, calculation=calculation)
    assert column(content) == ["0", NOT_CALCULATED, "2", "two", "false", "#N/A", NOT_CALCULATED]


def test_a_calculated_zero_is_read():
    content = edited(by_xlsxwriter("=1-1"), {' fullCalcOnLoad="1"': ""})
    assert column(content) == ["0"]


def test_a_calculated_empty_text_in_an_xls_is_read():
    content = xls(s=[["id", "v"], [1, '=""']])
    saved = content + "\x05SummaryInformation".encode("utf-16-le").ljust(512, b"\0")
    assert landed("a", saved).rows == [("1", None)]


def test_a_formula_over_several_cells_with_no_result_is_refused():
    content = edited(by_xlsxwriter("{=B1:B2}", 0), {'ref="A2"': 'ref="A2:A3"'})
    with pytest.raises(UnreadableFileError, match="A2:A3 was not calculated"):
        landed("a", content)


def test_a_formula_with_no_result_costs_only_rows_that_need_it(lake):
    rows = [[1, "a", 5, "=1+1"], [2, "=B2", 5], [3, "c", "=C2"], [4, "d", 110.00000000000001]]
    lake.deliver("items/a.xlsx", xlsx(s=[["id", "name", "n", "unread"], *rows]))
    lake.load(
        DAY_1, items(columns={"id": "bigint", "name": "string", "n": "bigint"}, max_rejected=1)
    )
    assert lake.rows("silver/items", "id", "n") == [(1, 5), (4, 110)]
    reasons = lake.rows("quarantine/items", "_source_row", "_reason")
    assert [(row, reason.partition(".")[0]) for row, reason in reasons] == [
        (3, "name: its formula was not calculated"),
        (4, "n: its formula was not calculated"),
    ]


def test_hidden_sheets_are_read_only_when_named(workbook):
    sheets = {name: [["id", "n"], [name, 1]] for name in ("old", "secret", "now")}
    content = workbook(hidden={"old": 1, "secret": 2}, **sheets)
    found = landed("a", content)
    assert (found.rows, found.faults) == ([("now", "1")], [])
    for sheet, name in {"old": "old", 2: "secret", 3: "now"}.items():
        assert landed("a", content, sheet=sheet).rows == [(name, "1")]
    with pytest.raises(UnreadableFileError, match='Declare sheet="old"'):
        landed("a", workbook(hidden={"old": 1}, empty=[], old=sheets["old"]))


@pytest.mark.parametrize("inline", [False, True])
def test_text_that_looks_like_an_escape_is_kept(inline):
    texts = ["img_x0010_a", "a_x005F_b", "a\r\nb", "a\x0bb", "<&> é😀", " a "]
    assert column(by_xlsxwriter(*texts, constant_memory=inline)) == texts


def test_a_writer_that_does_not_escape():
    assert column(xlsx(s=[["v"], ["img_x0010_a"], ["a_x000D_b"]])) == ["img_x0010_a", "a\rb"]


TRANSITIONAL, STRICT = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
ODD_ARCHIVES = {
    "strict": {
        f"{TRANSITIONAL}/spreadsheetml/2006": f"{STRICT}/spreadsheetml",
        f"{TRANSITIONAL}/officeDocument/2006": f"{STRICT}/officeDocument",
        "><v>45356</v>": ' t="d"><v>2024-03-05T00:00:00</v>',
    },
    "an empty fill": {"<fill>.*?</fill>": "<fill/>"},
    "a name in another case": {"^xl/sharedStrings": "xl/SharedStrings"},
    "backslashes": {"^xl/": r"xl\\"},
    "other names": {r"workbook\.xml": "book.xml", r"sheet1\.xml": "data.xml"},
    "absolute links": {'Target="(?=worksheets|shared)': 'Target="/xl/'},
    "no content types": {r"^\[Content_Types\]": "other"},
    "no shared strings": {
        "^xl/sharedStrings": "other",
        't="s"><v>0</v>': 't="inlineStr"><is><t>v</t></is>',
        't="s"><v>1</v>': 't="str"><v>a &amp; b</v>',
    },
    "prefixes": {r"<(/?)(?=(sheetData|row|c|v|sst|si|t)\b)": r"<\1x:"},
    "no places": {r' r="\w+"': ""},
    "a wrong extent": {'ref="A1:A4"': 'ref="A1"'},
    "laid out": {"(?<!<t)><": ">\n  <", r' ([rst])="(\w+)"': r"\n\1 = '\2'"},
    "comments": {
        "<row": "<!-- <row><c><v>9</v></c></row> --><row",
        "a &amp; b": "<![CDATA[a & b]]>",
    },
    "rich text": {
        "<t>a &amp; b</t>": "<r><t>a &#38;</t></r><r><rPr/><t> b</t></r><rPh><t>x</t></rPh>"
    },
    "empty cells": {"</row>": '<c r="XFD1" t="s"/><c><v/></c></row>'},
}


@pytest.mark.parametrize("oddity", ODD_ARCHIVES)
def test_odd_archives(oddity):
    day = date(2024, 3, 5)
    content = by_xlsxwriter("a & b", 1.5, day, default_date_format="yyyy-mm-dd")
    assert column(edited(content, ODD_ARCHIVES[oddity])) == ["a & b", "1.5", str(day)]


def test_what_only_some_writers_store():
    edits = {"<v>1</v>": "<v>1234567890123456789</v>", "#N/A": "#SPILL!"}
    content = edited(by_xlsxwriter(1, ("=B:B", "#N/A")), edits)
    assert column(content) == ["1234567890123456789", "#SPILL!"]


@pytest.mark.parametrize(
    "damage",
    [{"</sheetData>.*": ""}, {'<row r="3"': '<row r="2"'}, {"^xl/sharedStrings": "other"}],
)
def test_a_damaged_sheet_is_refused(damage):
    with pytest.raises(UnreadableFileError, match="damaged"):
        landed("a", edited(by_xlsxwriter("a", "b"), damage))


def test_broken_xml_and_a_wrong_checksum_are_refused():
    with pytest.raises(UnreadableFileError, match="not well-formed"):
        landed("a", edited(by_xlsxwriter("a"), {'A2" t=': "A2 t="}))
    long_tail = edited(by_xlsxwriter(1), {"</sheetData>": "</sheetData>" + " " * 2_000_000})
    with pytest.raises(UnreadableFileError, match="CRC"):
        landed("a", long_tail.replace(b"<v>1</v>", b"<v>7</v>"))


def test_a_sheet_of_several_blocks_with_one_far_row():
    texts = [f"{number} {'é' * 500}" for number in range(3_000)]
    content = by_xlsxwriter(*texts, constant_memory=True)
    found = landed("a", edited(content, {'r="(A?)3001"': r'r="\g<1>1048576"'}))
    assert found.rows == [(text,) for text in texts]
    assert found.numbers == [*range(2, 3_001), 1_048_576]


def test_a_workbook_cut_short_is_refused(workbook):
    with pytest.raises(UnreadableFileError):
        landed("a", workbook(s=[["id"], [1]])[:900])


def test_text_under_a_workbooks_name():
    assert landed("a.xls", "a\tb\n1\t2\n").rows == [("1", "2")]


@pytest.mark.parametrize("name", ["dummy.xls", "dummy.xlsx", "test_skip_lines.xlsx"])
def test_public_files(name):
    found = landed(name, public_data(f"csvkit/{name}").read_bytes())
    assert found.header[0] in ("a", "text")
    assert found.rows[0][:3] in [("1", "2", "3"), ("Chicago Reader", "1971-01-01", "40")]


def test_rows_of_an_unlike_sheet_are_faults_until_one_is_chosen():
    content = public_data("csvkit/sheets.xlsx").read_bytes()
    found = landed("a", content)
    assert (found.header[0], len(found.rows)) == ("text", 5)
    assert [text for _, text in found.faults] == ["a\tb\tc", "1\t2\t3"]
    assert landed("a", content, sheet="data").faults == []


def test_a_cover_sheet_is_passed_over(workbook):
    found = landed("a", workbook(cover=[["Export"], ["By Ann"]], data=[["id", "n"], [1, 2]]))
    assert (found.rows, found.faults) == ([("1", "2")], [])


def test_one_column_under_a_heading_of_the_table_is_no_cover_sheet(workbook):
    content = workbook(May=[["id", "note"], [1, "a"]], June=[["id"], [2]])
    with pytest.raises(UnreadableFileError, match='sheet="May" or sheet="June"'):
        landed("a.xlsx", content)
