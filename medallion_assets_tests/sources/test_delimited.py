import csv
import gzip
import io
import json
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import delimited, dialect, text
from medallion_assets.sources.readers.rows import Source
from medallion_assets_tests.lake import public_data


def read(content, **options):
    """The header, then each row by its number: its cells, or its fault."""
    content = content.encode() if isinstance(content, str) else content
    source = Source("file.csv", len(content), lambda: io.BytesIO(content))
    layout = dialect.describe(source, ReadOptions(**options))
    found = {}
    for rows in delimited.read(source, layout):
        cells = zip(*(each.to_pylist() for each in rows.values), strict=True)
        values = rows.faults.to_pylist() if rows.faults else map(list, cells)
        found |= zip(rows.numbers.to_pylist(), values, strict=True)
    return layout.header, dict(sorted(found.items()))


def table(content, **options):
    header, rows = read(content, **options)
    return [header, *rows.values()]


@pytest.mark.parametrize(
    "content",
    [
        "id,name\n1,Zoë\n2,Al",
        "id;name\r\n1;Zoë\r\n2;Al\r\n",
        "id\tname\r1\tZoë\r2\tAl\r",
        "id|name\r\r\n1|Zoë\r\r\n2|Al\r\r\n",
        "\ufeffsep=^\nid^name\n1^Zoë\n2^Al\n",
        "Staff list, 2024\n\nid;name\n1;Zoë\n2;Al\n",
        "Staff list,,\nExported:,,\n,,\nid,name,\n1,Zoë,\n,,\n2,Al,\n\n  \n\x1a",
        "# made by, an exporter\nid,name\n1,Zoë\n2,Al\n",
        "id,name\n1,Zoë,\n2,Al,\n",
        "id,name,,\n1,Zoë\n2,Al,,\n",
        '"id","name"\n"1", "Zoë"\n"2","Al" \n',
        "id,name\n1,Zoë\nid,name\n2,Al\n",
        "id,name\n1,Zoë\n2,Al\n".encode("cp1252"),
        "id\tname\r\n1\tZoë\r\n2\tAl\r\n".encode("utf-16"),
        gzip.compress("id,name\n1,Zoë\n2,Al\n".encode("utf-8-sig")),
    ],
)
def test_one_table_however_it_was_saved(content):
    assert table(content) == [["id", "name"], ["1", "Zoë"], ["2", "Al"]]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ('5" nail', '5" nail'),
        ('"Big" Joe', '"Big" Joe'),
        ('"He said "hi", twice"', None),
        ('"He said "hi" to her"', 'He said "hi" to her'),
        ('"a \\"b\\" c"', 'a "b" c'),
        ('"two\r\nlines, ""quoted"""', 'two\r\nlines, "quoted"'),
    ],
)
def test_quotes_inside_a_field(field, value):
    _, rows = read(f'id,note,end\n1,{field},x\n2,"a, b",y\n')
    assert rows[3] == ["2", "a, b", "y"]
    assert rows[2] == ["1", value, "x"] if value else rows[2].startswith("Row 2 has")


def test_a_fault_costs_its_own_row_only():
    _, rows = read('id,note\n1,"open\n2,fine\n\n3,a,b\n4\n5,"x, y"\n6,Smith,\n7,z\n8,z\n9,"open')
    assert rows == {
        2: "Row 2 has a quote that is never closed",
        3: ["2", "fine"],
        5: "Row 5 has 3 fields, but the header has 2",
        6: "Row 6 has 1 field, but the header has 2. "
        "If rows leave off their empty last fields, declare pad_short_rows=True",
        7: ["5", "x, y"],
        8: "Row 8 has 3 fields, but the header has 2",
        9: ["7", "z"],
        10: ["8", "z"],
        11: "Row 11 has a quote that is never closed",
    }


@pytest.mark.parametrize(
    "values", [["1,5", "2,5", "3,5"], ["Ana", "Smith, John", "Bo", "Cy", "Di"]]
)
def test_commas_in_a_file_of_one_column(values):
    assert table("\n".join(["value", *values])) == [["value"], *([value] for value in values)]


def test_a_remark_beside_the_table_does_not_hide_its_header():
    assert table("Title,,,\na,b,c,\n1,2,3,\n4,5,6,checked\n")[:2] == [
        ["a", "b", "c", ""],
        ["1", "2", "3", ""],
    ]


def test_header_options():
    assert table("1;a,b\n2;c,d\n", header=("id", "x", "y"), delimiter=",")[1].startswith("Row 1")
    assert table("1;a\n2;c\n", header=("id", "x")) == [["id", "x"], ["1", "a"], ["2", "c"]]
    assert table("a,b\nid,x\n1,2\n", header_row=2) == [["id", "x"], ["1", "2"]]
    assert table("a,b\n1,2\n", header=("id", "x"), header_row=1) == [["id", "x"], ["1", "2"]]


@pytest.mark.parametrize("value", ["É", "€12", "°C", "1\xa0234", "“q”"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_stand_anywhere_among_any_symbols(value, encoding):
    filler = "#$%|<b>\n" * 150_000
    assert table(f"a|b\n{filler}#$%|{value}\n".encode(encoding))[-1] == ["#$%", value]


@pytest.mark.parametrize(
    "content",
    ["a,b\n1,2\n".encode("utf-16-le"), "a,b\n1,Köln\n".encode("utf-16-le")],
)
def test_utf_16_with_no_mark_names_the_option(content):
    with pytest.raises(UnreadableFileError, match="encoding="):
        read(content)


def test_a_declared_encoding():
    assert table("имя\nИван\n".encode("cp1251"), encoding="cp1251") == [["имя"], ["Иван"]]


def test_a_gzip_file_that_was_cut_short():
    with pytest.raises(UnreadableFileError, match="cut short"):
        read(gzip.compress(b"a,b\n" + b"1,2\n" * 100)[:-9])


def test_csv_spectrum():
    folder = public_data("csv-spectrum")
    for answer in sorted((folder / "json").iterdir()):
        header, *rows = table((folder / "csvs" / f"{answer.stem}.csv").read_bytes())
        assert [dict(zip(header, row, strict=True)) for row in rows] == json.loads(
            answer.read_bytes()
        )
    _, [_, coordinates, *_] = table((folder / "csvs/location_coordinates.csv").read_bytes())
    assert coordinates.count('"') == 2


@pytest.mark.parametrize(
    ("name", "rows", "last_cell"),
    [
        *((name, 1, "3") for name in ("dummy.csv", "dummy.tsv", "dummy.csv.gz", "sniff_limit.csv")),
        *((f"test_utf{each}.csv", 2, "\u02a4") for each in ("8", "8_bom", "16_big", "16_little")),
        ("test_latin1.csv", 2, "\xa9"),
        ("mac_newlines.csv", 2, "6"),
        ("test_skip_lines.csv", 1, "3"),
    ],
)
def test_csvkit(name, rows, last_cell):
    _, *found = table(public_data(f"csvkit/{name}").read_bytes())
    assert (len(found), found[-1][-1]) == (rows, last_cell)


CELLS = st.text('ab1 ,;|\t"\n\ré€.-', max_size=6)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    rows=st.integers(2, 5).flatmap(
        lambda width: st.lists(
            st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=9
        )
    ),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Export\n", "Export\n\n"]),
    packing=st.sampled_from([bytes, gzip.compress]),
    block_size=st.sampled_from([4, 7, 64, 4096]),
)
def test_random_tables_in_random_dialects_read_back_equal(
    rows, delimiter, line_end, quoting, encoding, title, packing, block_size
):
    def line(cells):
        written = io.StringIO()
        csv.writer(written, delimiter=delimiter, quoting=quoting).writerow(cells)
        return written.getvalue().removesuffix("\r\n") + line_end

    header = [f"column {n}" for n in range(len(rows[0]))]
    content = title.replace("\n", line_end) + "".join(map(line, [header, *rows]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "utf8_blocks", partial(text.utf8_blocks, size=block_size))
        found = table(packing(content.encode(encoding)), trust_quotes=True)
    assert found == [header, *(row for row in rows if "".join(row).strip(" \t"))]


@pytest.mark.parametrize("again", ["\ufeffid,name", '\ufeff"id","name"', "ID, Name"])
def test_the_header_of_a_joined_export_is_no_row(again):
    assert table(f"id,name\n1,a\n{again}\nid,id\n") == [["id", "name"], ["1", "a"], ["id", "id"]]


def test_a_joined_export_with_its_columns_in_another_order():
    with pytest.raises(UnreadableFileError, match="row 3 repeats the header in another order"):
        read("first,last\nAl,Bo\nlast,first\nDi,Cy\n")


def test_headers_and_remarks_that_look_alike():
    assert table("# of items,name\n1,a\n") == [["# of items", "name"], ["1", "a"]]
    assert table("Account:,123\nid,name\n1,a\n") == [["id", "name"], ["1", "a"]]


def test_values_that_are_the_letters_of_the_header():
    assert table("A,B\na,b\nB,A\n") == [["A", "B"], ["a", "b"], ["B", "A"]]
