import gzip
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medallion_assets.errors import UnreadableFileError
from medallion_assets_tests.lake import public_data
from medallion_assets_tests.sources.landed import landed

A, B = '{"id": 1, "name": "é"}', '{"name": "b", "id": 2}'


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        f"[{A},{B}]",
        f"[\n{A},\n{B}\n]\n",
        f"[{A}]\n[{B}]",
        f"{A}\n{B}",
        f"{A}\r\n\r\n{B}\r\n",
        f"{A}\r{B}\r",
        f"{A}{B}",
        f'{{"data": [\n{A},\n{B}\n], "count": 2}}',
    ],
)
def test_each_shape_gives_the_same_rows(name, text):
    for content in (text, text.encode("utf-16"), gzip.compress(text.encode("utf-8-sig"))):
        assert landed(name, content).rows == [("1", "é"), ("2", "b")]


@pytest.mark.parametrize("form", ["[%s]", "%s\n"])
@pytest.mark.parametrize("value", ["1.10", "1e400", "9" * 5000, "true", '{"a":[0.10,"é",null]}'])
def test_values_keep_their_spelling(form, value):
    found = landed("a.jsonl", form % f'{{"v": {value}, "text": "1.5"}}')
    assert (found.rows, found.numeric) == ([(value, "1.5")], [] if "{" in value else ["v"])


def test_a_late_key_is_kept():
    found = landed("a.jsonl", '{"id": 1}\n' * 300_000 + '{"late": "x"}')
    assert (len(found.rows), found.rows[0], found.rows[-1]) == (300_001, ("1", None), (None, "x"))


def test_an_array_longer_than_a_block():
    rows = [(str(number), "é" * 90) for number in range(30_000)]
    assert landed("a.json", json.dumps([{"a": int(a), "b": b} for a, b in rows])).rows == rows


@pytest.mark.parametrize("bad", ['{"id": ', "7", '{"id": 1, "id": 2}', '{"id": "\\ud800"}'])
def test_a_bad_line_costs_that_row(bad):
    found = landed("a.json", f"{A}\n{bad}\n{B}\n")
    assert len(found.rows) == 2
    assert [(reason[:6], text) for reason, text in found.faults] == [("Row 2 ", bad)]


def test_an_element_that_is_no_object_costs_that_row():
    assert landed("a.json", f"[{A}, [1], {B}]").faults == [("Row 2 is not a JSON object", "[1]")]


@pytest.mark.parametrize("text", [f"[{A},", f"[{A}", f"[{A} {B}]", f"[{A}] x", "[1, 2]"])
def test_a_broken_array_is_refused(text):
    with pytest.raises(UnreadableFileError):
        landed("a.json", text)


def test_only_rows_that_are_no_objects_bring_advice_on_records():
    with pytest.raises(UnreadableFileError, match=r'Row 1 is not a JSON object\. .*"records"'):
        landed("a.json", "[[1], [2]]")
    with pytest.raises(UnreadableFileError, match=r"Row 1 has two values for one key\.$"):
        landed("a.json", '[{"id": 1, "id": 2}]')


def test_an_object_that_may_be_a_row_or_a_wrapper_needs_an_option():
    text = f'{{"id": 9, "items": [{A}, {B}]}}'
    with pytest.raises(UnreadableFileError, match=r'sheet="items".*format="jsonl"'):
        landed("a.json", text)
    assert len(landed("a.json", text, sheet="items").rows) == 2
    assert landed("a.json", text, format="jsonl").header == ["id", "items"]


@pytest.mark.parametrize(
    ("form", "path"),
    [
        ('{"d": {"__count": "2", "results": %s}}', "d.results"),
        ('{"status": "ok", "response": {"found": 2, "docs": %s}}', "response.docs"),
        ('{"data": {"shop": {"orders.v2": %s}}}', "data.shop.orders.v2"),
        ('{"a": {"b": [{"id": 9}]}, "a.b": %s}', "a.b"),
    ],
)
def test_rows_deep_in_an_object_are_named_by_their_path(form, path):
    text = form % f"[{A}, {B}]"
    with pytest.raises(UnreadableFileError, match=f'Declare sheet="{path}"'):
        landed("a.json", text)
    assert landed("a.json", text, sheet=path).rows == [("1", "é"), ("2", "b")]


def test_a_servers_errors_are_no_rows():
    with pytest.raises(UnreadableFileError, match='sheet="errors"'):
        landed("a.json", '{"errors": [{"id": "e1", "message": "Too many requests"}]}')


def test_a_path_to_no_rows_and_a_wrong_path():
    text = '{"d": {"results": []}}'
    assert landed("a.json", text, sheet="d.results").rows == []
    for sheet in (None, "d", "d.result"):
        with pytest.raises(UnreadableFileError, match=r'"d\.results"'):
            landed("a.json", text, sheet=sheet)


FRAME = pd.DataFrame({"id": ["A1", "A2"], "n": [1, 2]})
TABLES = {
    **{form: FRAME.to_json(orient=form) for form in ("columns", "index", "split", "values")},
    "one column": FRAME[["id"]].to_json(),
    "one row": FRAME[:1].to_json(indent=2),
    "labelled": FRAME.set_axis(["north", "south"]).to_json(),
    "series": FRAME["id"].to_json(),
    "no rows": FRAME[:0].to_json(),
    "lists": json.dumps(FRAME.to_dict("list")),
    "by id": json.dumps({"ann": {"n": 1}, "bob": {"n": 2, "note": "x"}}),
    "by many ids": json.dumps({f"A{number}": {"n": 1} for number in range(3_000)}),
    "wrapped": json.dumps({"count": 2, "data": FRAME.to_dict("index")}),
    "rows as lists": json.dumps({"range": "A1:B2", "values": [["id", "n"], ["A1", 1]]}),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_in_one_object_is_never_one_row(form):
    with pytest.raises(UnreadableFileError, match='orient="records"'):
        landed("a.json", TABLES[form])


def test_the_table_form_of_pandas():
    assert landed("a.json", FRAME.to_json(orient="table", index=False)).rows[1] == ("A2", "2")


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "billing": {"city": "a"}, "shipping": {"city": "b"}, "tags": []},
        {"id": 1, "data": {"lines": [{"sku": "a"}]}},
        {"user": {"id": 1, "tags": []}, "cart": {"lines": [{"sku": "a"}]}},
        {"address": {"line1": "a", "line2": "b"}},
        {"customer": {"name": "a", "orders": [{"id": 1}]}},
        {"type": "LineString", "coordinates": [[1, 2], [3, 4]]},
    ],
)
def test_one_object_with_nested_values_is_one_row(row):
    found = landed("a.json", json.dumps(row, indent=2))
    assert (found.header, len(found.rows)) == (list(row), 1)


@pytest.mark.parametrize("text", ["", "[]", '{"data": []}'])
def test_no_rows(text):
    assert landed("a.json", text).rows == []


AWKWARD = st.text('a"\\:,{} \né😀\u2028', max_size=5)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(AWKWARD, st.none() | AWKWARD, min_size=1)), st.booleans())
def test_flat_lines_read_back_equal(rows, escaped):
    found = landed("a.jsonl", "".join(json.dumps(row, ensure_ascii=escaped) + "\n" for row in rows))
    assert found.rows == [tuple(map(row.get, found.header)) for row in rows]


def test_public_files():
    lines = landed("a.json", public_data("csvkit/testjson_multiline.json").read_bytes())
    assert lines.rows == [("2", "3", None), (None, "2", "4")]
    array = landed("a.json", public_data("csvkit/testjson.json").read_bytes())
    assert array.rows[0][:4] == ("Chicago Reader", "1.0", "1971-01-01T04:14:00", "true")


@pytest.mark.parametrize("form", ["{}\n{}\n", "[{},{}]"])
def test_a_key_that_changes_its_spelling_is_one_column(form):
    found = landed("a.json", form.format('{"orderId":1,"a":2,"A":3}', '{"order_id":4,"_a":5}'))
    assert found.header == ["orderId", "a", "A", "_a"]
    assert found.rows == [("1", "2", "3", None), ("4", None, None, "5")]
