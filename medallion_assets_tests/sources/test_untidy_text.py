"""Stray quotes, short rows and Excel's text formulas."""

import csv
import io
from functools import partial

import pytest

from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import delimited, text
from medallion_assets_tests.sources.landed import landed


@pytest.mark.parametrize("block_size", [1000, 100_000])
@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize(("opens", "closes"), [(10, 900), (10, 11), (998, 999)])
def test_two_stray_quotes_cost_their_own_rows(opens, closes, column, block_size, monkeypatch):
    monkeypatch.setattr(delimited, "utf8_blocks", partial(text.utf8_blocks, size=block_size))
    items = {opens: '"Deluxe monitor', closes: 'Monitor 24"'}
    rows = [[str(n), "5"] for n in range(1000)]
    for n, row in enumerate(rows):
        row.insert(column, items.get(n, "Mouse"))
    found = landed("a.csv", "\n".join(map(",".join, ["abc", *rows])))
    assert found.rows == [tuple(row) for n, row in enumerate(rows) if n not in items]
    assert [raw for _, raw in found.faults] == [",".join(rows[n]) for n in items]
    assert found.faults[1][0].startswith(f"Row {closes + 2} is one of")


def test_stray_quotes_among_short_rows():
    content = 'id,item,qty,note\n1,"Deluxe,5\n2,Mouse\n3,Pad,7,24"\n4,Pen,1\n'
    found = landed("a.csv", content, pad_short_rows=True)
    assert (found.rows, len(found.faults)) == ([("4", "Pen", "1", "")], 3)


def test_stray_quotes_in_a_row_that_has_a_stray_comma_too():
    found = landed("a.csv", 'id,item,n\n1,"Pipe, big,2\n2,Tube 5",3\n3,x,4\n')
    assert (found.rows, len(found.faults)) == ([("3", "x", "4")], 2)


def test_a_stray_quote_in_the_header():
    with pytest.raises(UnreadableFileError, match="trust_quotes=True"):
        landed("a.csv", 'id,"item\n1,Mouse\n2,Monitor 24"\n3,Pad\n')


@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize("others", [["7"], ["7", "2025-01-01"], ["Ann", "7"]])
def test_true_values_of_several_lines(others, pad):
    values = [
        "12 Main St\nSpringfield, IL",
        "Rua A, 123\nCentro, São Paulo, SP\nBrasil",
        "red,green\nblue,black",
        '{\n  "a": 1,\n  "b": [1,2]\n}',
        "Dear Ann,\n\nthanks, and goodbye\nfrom\nBo",
    ]
    for column in range(len(others) + 1):
        rows = [(*others[:column], value, *others[column:]) for value in values]
        content = io.StringIO()
        csv.writer(content).writerows(["abc"[: len(others) + 1], *rows])
        assert landed("a.csv", content.getvalue(), pad_short_rows=pad).rows == rows


def test_a_value_that_really_is_rows():
    content = 'id,rows\n1,"a\n2,b"\n'
    assert "trust_quotes=True" in landed("a.csv", content).faults[0][0]
    assert landed("a.csv", content, trust_quotes=True).rows == [("1", "a\n2,b")]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "preamble",
    [
        "",
        "My Bank\nAccount:,123\n\n",
        "Account,Checking,Main\nPeriod,2025-01-01,2025-01-31\n",
        "My Bank\nOwner,Ann\nIBAN,DE01\nFrom,2025-01-01\nTo,2025-01-31\nBalance,5\nPage 1\n\n",
    ],
)
def test_rows_that_leave_off_their_last_fields(preamble, delimiter):
    lines = (
        'Date,Text,Debit,Credit,Note\n2025-01-02,Tea,3\n2025-01-03,"Pay\nday",,9\n2025-01-04,x,1'
    )
    content = (preamble + lines).replace(",", delimiter)
    strict, padded = landed("a.csv", content), landed("a.csv", content, pad_short_rows=True)
    assert strict.header == padded.header == ["Date", "Text", "Debit", "Credit", "Note"]
    assert "pad_short_rows=True" in strict.faults[0][0]
    assert padded.rows == [
        ("2025-01-02", "Tea", "3", "", ""),
        ("2025-01-03", "Pay\nday", "", "9", ""),
        ("2025-01-04", "x", "1", "", ""),
    ]


def test_short_rows_with_decimal_commas_and_one_too_long():
    found = landed(
        "a.csv", "Tag;Text;Soll;Haben\n1;a;2,5\n2;b;3,5\n3;c;1;2;3\n", pad_short_rows=True
    )
    assert found.rows == [("1", "a", "2,5", ""), ("2", "b", "3,5", "")]
    assert [raw for _, raw in found.faults] == ["3;c;1;2;3"]


@pytest.mark.parametrize(
    ("field", "value"),
    [('="00123"', "00123"), ('"=""00123"""', "00123"), ('=""', ""), ('="a"&"b"', '="a"&"b"')],
)
def test_text_that_was_kept_from_excel(field, value):
    found = landed("a.csv", f'="zip",n\n{field},=1+1\n')
    assert (found.header, found.rows) == (["zip", "n"], [(value, "=1+1")])
