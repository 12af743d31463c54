import json
import shutil
from datetime import UTC, datetime

import pytest

import medallion_assets as ma
from medallion_assets.suggest import profile
from medallion_assets_tests.lake import ENGINE, public_data

pytestmark = pytest.mark.skipif(ENGINE.startswith("sc://"), reason="suggest uses no cluster")


@pytest.fixture
def suggest(medallion):
    return lambda file, *options: json.loads(medallion("suggest", file, "--json", *options))


def table_of(lake, columns, path="sample.csv"):
    rows = (";".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return lake.deliver(path, ";".join(columns), *rows)


def by_column(found, field):
    return {column["name"]: column[field] for column in found["columns"]}


def load_as_printed(lake, found):
    module = {}
    exec(found["module"], module)
    (table,) = (each for each in module.values() if isinstance(each, ma.Silver))
    return lake.load(datetime.now(UTC).date(), table)[table.asset]


@pytest.mark.parametrize(
    ("path", "key", "types"),
    [
        ("synthea/patients.csv", ["id"], {"zip": "string", "birthdate": "date"}),
        ("synthea/encounters.csv", ["id"], {"total_claim_cost": "decimal(18,2)"}),
        ("synthea/conditions.csv", None, {"code": "string"}),
        ("synthea/medications.csv", [], {"stop": "timestamp"}),
        ("northwind/customers.csv", ["customer_id"], {"postal_code": "string"}),
        ("northwind/orders.csv", ["order_id"], {"shipped_date": "timestamp"}),
        ("northwind/order_details.csv", ["order_id", "product_id"], {"quantity": "bigint"}),
        ("northwind/products.csv", ["product_id"], {"unit_price": "decimal(18,2)"}),
    ],
)
def test_public_files_keep_every_row(lake, suggest, path, key, types):
    lake.landing.mkdir()
    found = suggest(shutil.copy(public_data(path), lake.landing))

    report = load_as_printed(lake, found)

    assert report.counts.kept == report.counts.rows_in == found["rows"]
    assert "WARN" not in lake.rows(report.asset, "_quality_status")
    assert types.items() <= by_column(found, "type").items()
    assert key in (None, found["key"])


def test_types(lake, suggest):
    cases = {
        "zip": ("string", 90210, 10001),
        "branch": ("string", 12, "007"),
        "contact": ("string", "+351912345678", "+351912345679"),
        "card": ("string", 4111111111111111, 4111111111111112),
        "price": ("decimal(18,2)", 5, 7),
        "paid": ("decimal(38,5)", "$1.50", "$123,456,789,012.12345"),
        "quantity": ("bigint", 3, "3o"),
        "active": ("boolean", "yes", "no"),
        "seen": ("timestamp", "2024-01-05", "2024-01-05 10:00:00"),
    }
    columns = {name: [usual] * 19 + [odd] for name, (_, usual, odd) in cases.items()}

    found = suggest(table_of(lake, columns))

    assert by_column(found, "type") == {name: case[0] for name, case in cases.items()}
    assert "This quarantines 1 row, as for '3o'." in found["module"]
    assert load_as_printed(lake, found).counts.kept == 19


def test_what_is_ambiguous_stays_text_and_names_the_option(lake, suggest):
    found = suggest(table_of(lake, {"due": ["03/04/2024"] * 2, "weight": ["1,234"] * 2}))

    assert by_column(found, "type") == {"due": "string", "weight": "string"}
    assert "format=" in by_column(found, "note")["due"]
    assert "decimal=" in by_column(found, "note")["weight"]


def test_rows_outside_the_sample_count(lake, suggest, monkeypatch):
    monkeypatch.setattr(profile, "_SAMPLED_CELLS", 60)
    columns = {
        "id": [*range(999), 0],
        "branch": [1] * 999 + ["01"],
        "amount": [1.5] * 999 + [-0.12345],
    }

    found = suggest(table_of(lake, columns))

    assert found["sampled"]
    assert found["key"] == []
    assert list(by_column(found, "type").values()) == ["bigint", "string", "decimal(18,5)"]
    assert "in_range" not in found["module"]


def test_odd_names_and_values_stay_text(lake, medallion):
    header = 'Amount,amount,"a""\nb",,load_date,नाम,2024,%'
    rows = [f'1,2,"x""\n\\{n % 2}",4,5,6,7,8' for n in range(40)]
    file = lake.deliver('2024-11-03/class"\n[{*}].csv', header, *rows)
    module = lake.root / "pipeline.py"
    module.write_text(medallion("suggest", file), encoding="utf-8")
    assert not lake.lakehouse.exists()

    medallion("run", "-f", module, "--fail-on", "warn")

    names = ["amount", "amount_2", "column_4", "load_date_2", "column_6", "2024", "column_8"]
    assert lake.rows("silver/class", *names) == [(1, 2, 4, 5, 6, 7, 8)] * 40


def test_a_file_with_no_rows_is_refused(lake, medallion):
    for header in ("a,b", "a"):
        assert "has no rows" in medallion("suggest", lake.deliver("a.csv", header), exit_code=1)


def test_a_bank_file_with_a_preamble_and_short_rows(lake, suggest):
    lines = ["Bank Łódź", "Period,2025-01-01,2025-01-31", "", "Date,Text,Debit,Credit,Note"]
    lines += ["2025-01-02,Tea,3.50", "2025-01-03,Pay,,900.00", "2025-01-04,Żabka,1.20"]
    file = lake.deliver("bank.csv", "\n".join(lines).encode("cp1250"))
    found = suggest(file, "--encoding", "cp1250")
    assert list(by_column(found, "type")) == ["date", "text", "debit", "credit", "note"]
    assert load_as_printed(lake, found).counts.kept == 3


def test_one_column_that_seems_to_be_more(lake, suggest):
    found = suggest(lake.deliver("a.csv", "id^name", "1^Ann", "2^Bo"))
    assert "Only one column was found, though many lines hold '^'" in found["module"]
