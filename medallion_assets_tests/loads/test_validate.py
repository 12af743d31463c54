import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.loads.validate import validate
from medallion_assets_tests.examples import items, total_of


def ruled(condition, **options):
    return items(rules=[ma.expect("mine", condition, **options)])


def gold_of(function):
    return ma.gold(inputs=[items()], name="result")(function)


SLIPS = {
    'there is no column "amout". Did you mean "amount"?': lambda: ruled("amout > 0"),
    'there is no column "idd"': lambda: ruled("amount > 0", where="idd = 1"),
    'there is no column "amnt"': lambda: ruled(lambda: F.col("amnt") > 0),
    "does not parse": lambda: ruled("amount >"),
    "it gives bigint": lambda: ruled("amount"),
    "Wrap it in ma.aggregate": lambda: ruled("sum(amount) > 0"),
    "must return a Column": lambda: ruled(lambda: True),
    'unique names no column "idd"': lambda: ruled(ma.unique("idd")),
    "Declare both with the same type": lambda: ruled(
        ma.references("id", items("parent", columns={"id": "string"}, key="id"))
    ),
    'key= names no column "idd"': lambda: items(key="idd", transform=lambda rows: rows),
    "cannot group or aggregate": lambda: items(transform=lambda rows: rows.groupBy("id").count()),
    "Is a `return` missing?": lambda: items(transform=lambda rows: None),
    'there is no column "amonut"': lambda: gold_of(lambda rows: rows.select("amonut")),
    ".alias(": lambda: gold_of(lambda rows: rows.agg(F.sum("amount"))),
    'there is no column "total"': lambda: total_of(items(), rules=ma.expect("mine", "total > 0")),
}


@pytest.mark.parametrize("message", SLIPS)
def test_a_slip_names_the_table_its_place_and_the_fix(lake, message):
    table = SLIPS[message]()
    with pytest.raises(ma.DeclarationError) as raised:
        validate([table], lake.run_of(table))
    assert str(raised.value).startswith(f"{table.asset} ({table.origin}): ")
    assert message in str(raised.value)
    assert not lake.lakehouse.exists()
