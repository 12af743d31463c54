import subprocess
import sys

import pytest

import medallion_assets as ma
from medallion_assets.declarations.names import snake_case
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.declarations.versions import (
    code_version,
    declared_version,
    fingerprint,
    reading_version,
)
from medallion_assets_tests.examples import POSITIVE, items, total_of

MISTAKES = {
    'the type "bigitn" is unknown. Did you mean "bigint"?': lambda: items(columns={"a": "bigitn"}),
    "as in decimal(18,2)": lambda: items(columns={"a": "decimal"}),
    'source="Unit Price"': lambda: items(columns={"Unit Price": "double"}),
    "format= applies to date": lambda: items(columns={"a": ma.column("string", format="d")}),
    'two rules are named "positive"': lambda: items(rules=[POSITIVE, POSITIVE]),
    '"types" is a built-in check': lambda: items(rules=[ma.expect("types", "id > 0")]),
    'key= names no column "idd". Did you mean "id"?': lambda: items(key="idd"),
    'Did you mean "snapshot"?': lambda: items(mode="snapshots"),
    "Declare key= too": lambda: items(sequence_by="amount"),
    '"id > 0" is not a rule': lambda: items(rules=["id > 0"]),
    "Name the parent's columns with to=": lambda: items(
        rules=[ma.expect("parent", ma.references("id", items("keyless")))]
    ),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_fails_at_import_with_the_table_and_the_users_line(message):
    with pytest.raises(
        ma.DeclarationError, match=r"^silver/items \(.*examples.py:\d+\): "
    ) as raised:
        MISTAKES[message]()
    assert message in str(raised.value)


def test_a_table_rule_cannot_drop():
    with pytest.raises(ma.DeclarationError, match="judges the whole table"):
        ma.expect_or_drop("once", ma.unique("id"))


def test_upstream_tables_come_along_and_names_are_unique():
    gold = total_of(items())
    tables = Project.of([gold], start="2025-01-01").tables
    assert [table.asset for table in tables] == ["bronze/items", "silver/items", "gold/total"]
    with pytest.raises(ma.DeclarationError, match="bronze/items is declared twice"):
        Project.of([gold, items()], start="2025-01-01")


def test_the_code_version_follows_meaning_and_not_description():
    def scaled(factor):
        return lambda rows: rows.withColumn("amount", rows.amount * factor)

    plain = code_version(items(transform=scaled(1)))
    assert plain == code_version(items(transform=scaled(1), description="Other words"))
    assert plain != code_version(items(transform=scaled(2)))
    assert plain != code_version(items(transform=scaled(1), rules=[POSITIVE]))


def test_the_code_version_ignores_comments_and_names_of_variables():
    def terse(rows):
        kept = rows.limit(1)
        return kept.distinct()

    def wordy(frame):
        """Keeps one row."""
        first = frame.limit(  # any will do
            1,
        )
        return first.distinct()

    assert code_version(items(transform=terse)) == code_version(items(transform=wordy))


def test_the_declared_version_ignores_names_of_tables_and_what_functions_do():
    def table(name, **options):
        parent = ma.expect("parent", ma.references("id", items(f"{name}_parent", key="id")))
        return items(name, rules=[parent], **options)

    plain = declared_version(table("a", transform=lambda rows: rows))
    assert plain == declared_version(table("b", transform=lambda rows: None, description="Words"))
    assert plain != declared_version(table("a"))
    assert plain != declared_version(table("a", transform=lambda rows: rows, key="id"))


def test_each_kind_of_condition_has_a_version_of_its_own():
    other = items("other", key="id")
    conditions = [
        *("id", lambda: None, ma.references("id", other), ma.reconciles("id", other)),
        *(ma.unique("id"), ma.aggregate("id"), ma.steady("id"), ma.fresh("id", days=1)),
        *(ma.no_outliers("id"), ma.no_gaps("id"), ma.not_null("id"), ma.not_in_future("id")),
        *(ma.in_range("id", 1), ma.length("id", 1), ma.one_of("id", [1]), ma.matches("id", "a")),
    ]
    versions = {declared_version(items(rules=[ma.expect("rule", each)])) for each in conditions}
    assert len(versions) == len(conditions)
    # Stored versions hold the classes' names, so renaming one would have users' tables rebuilt.
    assert fingerprint(versions) == "b84cc1b3ab9f"


def test_stored_hashes_stay_as_they_are():
    every = ReadOptions(
        format="csv", header=("a", "b"), header_row=2, encoding="cp1252", delimiter=";", sheet=1
    )
    assert reading_version(ReadOptions()) == "54c5e48d8839"
    assert reading_version(every) == "01606decac06"
    assert reading_version(ReadOptions(sheet="1")) == "fb0c59c89ee2"
    assert fingerprint("a", 1, 2.5, None, (1, [2]), {"k": True}) == "e3dedf128bdc"
    assert declared_version(items(key="id", rules=[POSITIVE])) == "0191ce8e3031"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SalesOrderNumber", "sales_order_number"),
        ("customerID", "customer_id"),
        ("HTTPStatus", "http_status"),
        (" Unit  Price (€) ", "unit_price"),
        ("AÇÃO", "acao"),
        ("a--b", "a_b"),
        ("金額", "金額"),
    ],
)
def test_snake_case(name, expected):
    assert snake_case(name) == expected


def test_importing_the_package_loads_neither_dagster_nor_an_engine():
    script = (
        "import sys, medallion_assets; print({'dagster', 'pyspark', 'pysail'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
