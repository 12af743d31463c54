from datetime import date
from decimal import Decimal

import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.engine.session import session
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.parsing.nested import parse_nested
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, public_data

CASES = {
    "array<bigint>": {
        '[9007199254740993, null, 7.0, "8"]': [9007199254740993, None, 7, 8],
        "[]": [],
        **dict.fromkeys(["[2.5]", '[1, "x"]', "[[1]]", "[1,", '{"a": 1}', "7", "[1e30]", None]),
    },
    "array<decimal(22,2)>": {
        "[12345678901234567890.125]": [Decimal("12345678901234567890.13")],
        "[123456789012345678901]": None,
    },
    "array<string>": {'[1.10, "\'a\\" 2", {"b":[1.0,"2"]}]': ["1.10", "'a\" 2", '{"b":[1.0,"2"]}']},
    "map<string,boolean>": {'{"a": true}': [("a", True)], "{}": [], '{"a": 2}': None, "[]": None},
    "struct<due_on:date,tags:array<bigint>>": {
        '{"dueOn": "2024-03-01", "other": 1}': {"due_on": date(2024, 3, 1), "tags": None},
        '{"tags": [1]}': {"due_on": None, "tags": [1]},
        **dict.fromkeys(['{"due_on": "2024-02-30"}', '{"tags": ["x"]}', '{"other": 1}', "[]"]),
    },
    "array<struct<n:bigint>>": {'[{"n": 1}, null]': [{"n": 1}, None], '[{"n": true}]': None},
}


@pytest.mark.parametrize("ddl_type", CASES)
def test_a_value_fits_whole_or_not_at_all(ddl_type):
    texts = session().createDataFrame([(text,) for text in CASES[ddl_type]], "t string")
    typed = texts.select("t", parse_nested(F.col("t"), ddl_type).alias("v")).toArrow()
    assert {row["t"]: row["v"] for row in typed.to_pylist()} == CASES[ddl_type]


@pytest.mark.parametrize("ddl_type", ["array<>", "map<int,int>", "struct<a:int,A:int>", "array<x>"])
def test_a_malformed_type_is_refused(ddl_type):
    with pytest.raises(DeclarationError):
        items(columns={"v": ddl_type})


def test_picking(lake):
    lake.deliver(
        "items/a.jsonl",
        '{"id": 1, "lines": [{"Price": 1.10}]}',
        '{"id": 2, "lines": []}',
        '{"id": 3, "lines": "none"}',
    )
    lake.deliver("items/b.csv", "id,lines,lines[0].price", "4,x,7")
    price = ma.column("string", source="lines[0].price")
    lake.load(DAY_1, items(columns={"id": "bigint", "price": price}))
    assert lake.rows("silver/items", "id", "price") == [(1, "1.10"), (2, None), (4, "7")]
    assert lake.rows("quarantine/items", "_source_row") == [3]


def test_northwind(lake):
    lake.deliver("items/orders.json", public_data("northwind/orders.json").read_bytes())
    columns = {
        "city": ma.column("string", source="shipAddress.city"),
        "details": "array<struct<unit_price:decimal(9,2), quantity:int, discount:decimal(3,2)>>",
    }
    lake.load(DAY_1, items(columns=columns))
    orders = lake.table("silver/items").to_pydict()
    lines = [line for details in orders["details"] for line in details]
    assert (len(orders["city"]), len(lines)) == (830, 2155)
    assert "Lander" in orders["city"]
    total = sum(each["unit_price"] * each["quantity"] * (1 - each["discount"]) for each in lines)
    assert total == Decimal("1265793.0395")
