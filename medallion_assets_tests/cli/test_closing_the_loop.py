"""Inspect, fix, replay and forget, on the starter project."""

import csv
import json
import re
import shutil
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from medallion_assets_tests.cli.test_run import edit

HEADER = "order_id,customer_id,amount,order_date"


def export(medallion, *options, name="bad.csv"):
    medallion("quarantine", "orders", "--export", name, *options)
    with open(name, encoding="utf-8-sig", newline="") as file:
        return {row["order_id"]: row for row in csv.DictReader(file)}


def save(rows, name="bad.csv", encoding="utf-8", **dialect):
    with open(name, "w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(next(iter(rows.values()))), **dialect)
        writer.writeheader()
        writer.writerows(rows.values())


def tables(lake):
    return (
        lake.rows("silver/orders", "order_id", "customer_id", "amount", "load_date"),
        lake.rows("quarantine/orders", "order_id", "amount", "_reason", "_discarded"),
        lake.rows("gold/customer_spend", "customer_id", "total_spend"),
    )


def test_status_and_quarantine(lake, loaded, medallion):
    lake.deliver("orders/2024-11-05.csv", HEADER)
    lake.deliver("invoices.csv", "a")
    status = json.loads(medallion("status", "--json"))
    silver = status["tables"][1]
    assert (silver["last_load"], silver["rows"], silver["quarantined"]) == ("2024-11-02", 4, 2)
    assert {check["rule"] for check in silver["failing_checks"]} == {
        "valid_amount",
        "has_customer",
        "types",
    }
    assert (status["waiting_files"], status["unmatched_files"]) == (
        ["orders/2024-11-05.csv"],
        ["invoices.csv"],
    )
    assert "Files that match no table:\n  invoices.csv" in medallion("status")

    found = json.loads(medallion("quarantine", "orders", "--json"))
    assert found["counts"]["rule"] == {"types": 1, "valid_amount": 1}
    assert [row["order_id"] for row in found["rows"]] == ["102", "105"]
    for option in [("--rule", "types"), ("--date", "2024-11-02"), ("--source", "11-02")]:
        listed = medallion("quarantine", "quarantine/orders", *option)
        assert "twelve" in listed
        assert "-50" not in listed


def test_a_fix_is_recorded_once_and_survives_a_rebuild(lake, loaded, medallion):
    rows = export(medallion)
    rows["105"]["amount"] = "12"
    rows["102"]["_discard"] = "x"
    save(rows)
    bronze = lake.delta("bronze/orders").version()
    assert "Released: 1 row (types 1)" in medallion("fix", "orders", "bad.csv", "--by", "steward")
    fixed = tables(lake)
    assert ("C003", Decimal(54)) in fixed[2]
    assert [(row[0], row[3]) for row in fixed[1]] == [("102", True)]
    assert json.loads(medallion("status", "--json"))["tables"][1]["quarantined"] == 0

    assert "changes nothing" in medallion("fix", "orders", "bad.csv")
    logged = lake.rows("quality/corrections", "column", "old_value", "new_value", "corrected_by")
    assert logged[1:] == [("amount", "twelve", "12", "steward")]
    for layer in ("silver", "quarantine", "gold"):
        shutil.rmtree(lake.lakehouse / layer)
    medallion("run")
    assert tables(lake) == fixed
    assert lake.delta("bronze/orders").version() == bronze


def test_an_older_export_undoes_no_later_fix(lake, loaded, medallion):
    first, second = export(medallion), export(medallion, name="other.csv")
    first["105"]["amount"], second["102"]["amount"] = "12", "50"
    save(first)
    save(second, "other.csv")
    medallion("fix", "orders", "bad.csv")
    medallion("fix", "orders", "other.csv")
    assert lake.rows("quarantine/orders", "order_id") == []


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("_row_id", "0123456789abcdef-3", 'has no row "0123456789abcdef-3"'),
        ("amount", "1,234", "thousands separator"),
        ("order_date", "03/04/2024", "more than one date"),
    ],
)
def test_a_doubtful_edit_is_refused_and_nothing_changes(
    lake, loaded, medallion, column, value, message
):
    rows = export(medallion)
    rows["102"]["amount"], rows["105"][column] = "50", value
    save(rows)
    assert message in medallion("fix", "orders", "bad.csv", exit_code=1)
    assert not lake.has("quality/corrections")


def test_what_excel_does_to_a_csv_is_no_correction(lake, starter, medallion):
    lines = [
        "7,007,-5.50,2024-11-03",
        "8,=1+1,-1,2024-11-03",
        "9,Łódź 東,-1,",
        "10,'q,-1,",
        "11,1-2,-1,",
    ]
    lake.deliver("orders/2024-11-03.csv", HEADER, *lines)
    medallion("run", "--date", "2024-11-03")
    rows = export(medallion)
    assert [row["customer_id"] for row in rows.values()] == [
        "'007",
        "'=1+1",
        "Łódź 東",
        "''q",
        "'1-2",
    ]
    rows["7"] |= {"amount": "-5,5", "order_date": "03.11.2024"}
    rows["8"] |= {"amount": "2,5", "order_date": "04.11.2024"}
    save(rows, encoding="cp1252", delimiter=";")
    medallion("fix", "orders", "bad.csv")
    assert lake.rows("quality/corrections", "new_value") == ["2,5", "2024-11-04"]
    assert lake.rows("silver/orders", "customer_id", "amount", "order_date") == [
        ("=1+1", Decimal("2.5"), date(2024, 11, 4))
    ]


def test_a_workbook_holds_text_and_takes_numbers_and_mends_a_ragged_row(lake, starter, medallion):
    lake.deliver("orders/2024-11-03.csv", HEADER, "7,=1+1,-5,2024-11-03", "8,C1,1,000,2024-11-03")
    medallion("run", "--date", "2024-11-03")
    medallion("quarantine", "orders", "--export", "bad.xlsx")
    book = openpyxl.load_workbook("bad.xlsx")
    sheet = book.active
    assert (sheet["D2"].value, sheet["D2"].data_type) == ("=1+1", "s")
    sheet["E2"], sheet["C3"], sheet["E3"], sheet["F3"] = 2.678, 8, 1000, date(2024, 11, 3)
    book.save("bad.xlsx")
    medallion("fix", "orders", "bad.xlsx")
    assert lake.rows("silver/orders", "order_id", "customer_id", "amount") == [
        (7, "=1+1", Decimal("2.68")),
        (8, None, 1000),
    ]


def test_a_warned_row_and_a_blocking_row_are_fixed_the_same_way(lake, starter, medallion):
    edit(starter, 'expect_or_drop("valid_amount"', 'expect_or_fail("valid_amount"')
    medallion("run", exit_code=1)
    rows = export(medallion, "--warned") | export(medallion, "--rule", "valid_amount", name="b.csv")
    rows["104"]["customer_id"], rows["102"]["_discard"] = "c7", "yes"
    save(rows)
    medallion("fix", "orders", "bad.csv")
    assert ("C7", 120) in tables(lake)[2]
    assert set(lake.rows("silver/orders", "_quality_status")) == {"PASS"}


def test_replay(lake, loaded, medallion):
    edit(loaded, '"amount > 0"', '"amount < 100"')
    edit(loaded, '"total_spend > 0"', '"total_spend > -100"')
    for command in ("status", "run"):
        assert "judged under older rules on 2024-11-01, 2024-11-02" in medallion(command)
    assert json.loads(medallion("replay", "orders", "--json")) == {
        "corrections": 0,
        "released": {"rows": 1, "by_rule": {"valid_amount": 1}},
        "newly_rejected": {"rows": 3, "by_rule": {"valid_amount": 3, "has_customer": 1}},
        "still_open": 4,
        "errors": [],
    }
    assert tables(lake)[2] == [("C002", Decimal("30.5")), ("C003", 42)]
    assert medallion("run") == "Nothing is waiting.\n"


def test_forget(lake, loaded, medallion):
    path = "orders/2024-11-02/orders.csv"
    assert "still in the landing folder" in medallion("forget", path, "--yes", exit_code=1)
    (lake.landing / path).unlink()
    assert "bronze/orders          4" in medallion("forget", path, exit_code=1)
    assert lake.table("bronze/orders").num_rows == 7
    medallion("forget", lake.landing / path, "--yes")
    assert lake.table("bronze/orders").num_rows == 3
    assert lake.rows("quarantine/orders", "order_id") == ["102"]
    assert tables(lake)[2] == [("C001", 250), ("C002", Decimal("80.5"))]
    assert medallion("run") == "Nothing is waiting.\n"


def test_try_and_validate_write_nothing(lake, loaded, medallion):
    def files():
        return {path: path.stat().st_mtime_ns for path in lake.lakehouse.rglob("*")}

    before = files()
    tried = json.loads(medallion("try", "orders", "amount < 100", "--json"))
    assert tried["load_dates"] == {
        "2024-11-01": {"total": 1, "failed": 0},
        "2024-11-02": {"total": 3, "failed": 2},
    }
    assert "2 of 4 rows" in medallion("try", "orders", "amount < 100")
    assert 'Did you mean "amount"' in medallion("try", "orders", "amout < 1", exit_code=1)
    assert "No mistake found in 3 tables and 3 rules" in medallion("validate")
    edit(loaded, '"total_spend > 0"', '"total_spend >"')
    assert "does not parse" in json.loads(medallion("validate", "--json", exit_code=1))["errors"][0]
    assert files() == before


def test_every_command_has_an_example(medallion):
    commands = re.findall(r"^  (\w+) ", medallion("--help").split("Commands:")[1], re.MULTILINE)
    assert len(commands) >= 11
    for command in commands:
        assert f"Example:\n    medallion {command}" in medallion(command, "--help")


def test_a_point_mended_to_a_decimal_comma_is_an_edit(lake, starter, medallion):
    edit(starter, '"decimal(18,2)"', 'ma.column("decimal(18,2)", decimal=",")')
    medallion("run", "--date", "2024-11-01")
    rows = export(medallion)
    assert rows["103"]["amount"] == "'80.50"
    rows["103"]["amount"] = "80,50"
    save(rows)
    medallion("fix", "orders", "bad.csv")
    assert (103, Decimal("80.5")) in lake.rows("silver/orders", "order_id", "amount")


def test_a_swap_of_day_and_month_is_an_edit(lake, loaded, medallion):
    rows = export(medallion)
    rows["102"] |= {"order_date": "11/1/2024", "load_date": ""}
    rows["105"] |= {"order_date": "2/11/2024", "load_date": ""}
    save(rows)
    assert "more than one date" in medallion("fix", "orders", "bad.csv", exit_code=1)
    save({"105": rows["105"] | {"load_date": "11/2/2024"}})
    medallion("fix", "orders", "bad.csv")
    assert lake.rows("quality/corrections", "new_value") == ["2024-02-11"]


def test_fixes_can_be_undone(lake, starter, medallion):
    lake.deliver("orders/2024-11-03.csv", HEADER, "7,C1,-5,01/13/2024", "8,C1,1,000,2024-11-03")
    medallion("run", "--date", "2024-11-03")
    before, rows = tables(lake)[:2], export(medallion)
    mended = {"order_id": "8", "amount": "1000", "order_date": "2024-01-14"}
    save({"7": rows["7"] | mended | {"order_id": "7"}, "": rows[""] | mended})
    assert "Released: 2 rows" in medallion("fix", "orders", "bad.csv")
    save(rows)
    medallion("fix", "orders", "bad.csv")
    assert tables(lake)[:2] == before


def test_edits_under_a_renamed_heading_are_not_lost(lake, loaded, medallion):
    row = export(medallion)["105"]
    save({"105": {"_row_id": row["_row_id"], "amount_eur": "12"}})
    assert 'lacks "amount"' in medallion("fix", "orders", "bad.csv", exit_code=1)
    save({"105": row | {"amount": "12", "note": "by phone"}})
    assert "Released: 1 row" in medallion("fix", "orders", "bad.csv")


def test_forget_names_the_copies_that_keep_its_rows(lake, starter, medallion):
    for name in "ab":
        lake.deliver(f"orders/2024-11-03/{name}.csv", HEADER, "7,C1,5,2024-11-03")
    medallion("run", "--date", "2024-11-03")
    (lake.landing / "orders/2024-11-03/a.csv").unlink()
    said = medallion("forget", "orders/2024-11-03/a.csv", "--yes")
    assert "also came as orders/2024-11-03/b.csv on 2024-11-03" in said


def test_a_malformed_line_is_hidden_in_every_reader_of_its_file(lake, starter, medallion):
    secret = '{"customer_id": ma.column("string", sensitive=True)}'
    people = f'ma.silver("people", source=raw_orders, columns={secret})'
    edit(starter, "[customer_spend]", f"[customer_spend, {people}]")
    lake.deliver("orders/2024-11-03.csv", HEADER, "8,SECRET,1,000,2024-11-03")
    medallion("run", "--date", "2024-11-03")
    [row] = json.loads(medallion("quarantine", "orders", "--json"))["rows"]
    assert row["_raw_text"] == "***"


def test_a_rule_on_the_whole_table_counts_once_in_the_summary(starter, medallion):
    edit(starter, "rules=[", 'rules=[ma.expect("few", ma.aggregate("count(*) < 1")),')
    assert re.search(r"\b1 +silver/orders +few", medallion("run"))


@pytest.mark.parametrize("slip", ["1 / 0", "def (", "import absent_module"])
def test_an_error_in_the_module_shows_only_its_own_lines(starter, medallion, slip):
    (starter / "pipeline.py").write_text(f"\n{slip}\n")
    [error] = json.loads(medallion("validate", "--json", exit_code=1))["errors"]
    assert re.findall(r'(\w+\.py)", line (\d+)', error) == [("pipeline.py", "2")]
    assert error in medallion("status", exit_code=1)


def test_a_column_that_refers_to_a_sensitive_one_stays_out_of_the_report(lake, starter, medallion):
    people = """people = ma.silver(
        "people",
        source=ma.bronze("people", files="people/*.csv"),
        columns={"ssn": ma.column("string", sensitive=True)},
        key=["ssn"],
    )"""
    edit(starter, "\norders = ", f"\n{people}\norders = ")
    edit(
        starter,
        "rules=[",
        'rules=[ma.expect_or_drop("known", ma.references("customer_id", people)),',
    )
    lake.deliver("people/2024-11-03.csv", "ssn", "SECRET1")
    lake.deliver("orders/2024-11-03.csv", HEADER, "7,SECRET2,43.21,", "8,SECRET3,1,000,")
    said = medallion("run", "--date", "2024-11-03") + medallion("quarantine", "orders")
    medallion("report")
    page = (lake.lakehouse / "report/quality.html").read_text()
    assert ">43.21<" in page
    assert not re.findall(r"SECRET\d", said + page)
