"""A correction belongs to one bronze cell, whoever else edits and whatever is renamed."""

import json
import shutil

import openpyxl

from medallion_assets_tests.cli.test_closing_the_loop import HEADER, export, save, tables
from medallion_assets_tests.cli.test_run import edit


def edited(rows, order, **cells):
    return rows | {order: rows[order] | cells}


def lapsed(medallion):
    return json.loads(medallion("status", "--json"))["tables"][1]["lapsed"]


def test_edits_in_copies_of_one_export_all_stand(lake, loaded, medallion):
    rows = export(medallion)
    save(edited(rows, "105", amount="12"), "first.csv")
    save(edited(rows, "102", amount="50"), "second.csv")
    medallion("fix", "orders", "first.csv")
    assert "lacks 1 correction" in medallion("fix", "orders", "second.csv")
    for name in ("first.csv", "bad.csv"):  # filed again, and never edited
        assert "changes nothing" in medallion("fix", "orders", name)
    assert lake.rows("quarantine/orders", "order_id") == []


def test_they_stand_when_the_copies_have_one_name(lake, loaded, medallion):
    rows = export(medallion)
    for order in ("105", "102"):
        save(edited(rows, order, amount="12"))
        medallion("fix", "orders", "bad.csv")
    assert lake.rows("quarantine/orders", "order_id") == []


def test_a_fix_survives_a_renamed_column_and_harmless_options(lake, loaded, medallion):
    save(edited(export(medallion), "105", amount="12"))
    medallion("fix", "orders", "bad.csv")
    before = tables(lake)[2]
    edit(loaded, '"amount": "decimal(18,2)"', '"net": ma.column("decimal(18,2)", source="amount")')
    edit(loaded, '"amount > 0"', '"net > 0"')
    edit(loaded, 'F.sum("amount")', 'F.sum("net")')
    edit(loaded, '**/*.csv"', '**/*.csv", encoding="utf-8"')
    medallion("run")
    assert lake.rows("gold/customer_spend", "customer_id", "total_spend") == before
    assert lapsed(medallion) == []


def test_a_fix_lapses_with_its_sheet_and_lands_on_no_other_row(lake, starter, medallion):
    shutil.rmtree(lake.landing / "orders")
    book = openpyxl.Workbook()
    for name, row in [("first", [1, "C1", -5]), ("second", [2, "C2", -5])]:
        sheet = book.create_sheet(name)
        sheet.append(HEADER.split(","))
        sheet.append(row)
    (lake.landing / "orders").mkdir()
    book.save(lake.landing / "orders/2024-11-01.xlsx")
    edit(starter, '**/*.csv"', '*.xlsx", sheet="first"')
    medallion("run")
    rows = export(medallion)
    save(edited(rows, "1", amount="5"))
    medallion("fix", "orders", "bad.csv")

    edit(starter, 'sheet="first"', 'sheet="second"')
    medallion("run")
    assert lake.rows("quarantine/orders", "order_id", "amount") == [("2", "-5")]
    assert "1 correction of orders/2024-11-01.xlsx: the file is now read with" in medallion(
        "status"
    )
    save(edited(rows, "1", amount="6"))
    assert "export again" in medallion("fix", "orders", "bad.csv", exit_code=1)

    edit(starter, 'sheet="second"', 'sheet="first"')
    medallion("run")
    assert (lake.rows("silver/orders", "order_id", "amount"), lapsed(medallion)) == ([(1, 5)], [])


def test_a_fix_outlasts_an_option_that_only_lets_more_rows_through(lake, starter, medallion):
    shutil.rmtree(lake.landing / "orders")
    lake.deliver("orders/2024-11-01.csv", HEADER, "1,C1,-5,", "2,C2,7", "3,C3,8,")
    medallion("run")
    save(edited(export(medallion), "1", amount="5"))
    medallion("fix", "orders", "bad.csv")
    edit(starter, '**/*.csv"', '**/*.csv", pad_short_rows=True')
    medallion("run")
    assert lake.rows("silver/orders", "amount") == [5, 7, 8]


def test_a_fix_stays_on_its_copy_and_lapses_with_its_file(lake, starter, medallion):
    shutil.rmtree(lake.landing / "orders")
    edit(starter, 'key=["order_id"],', 'mode="accumulate",')
    lake.deliver("orders/2024-11-02.csv", HEADER, "1,C1,-5,")
    medallion("run")
    save(edited(export(medallion), "1", amount="5"))
    medallion("fix", "orders", "bad.csv")
    lake.deliver("orders/2024-11-01.csv", HEADER, "1,C1,-5,")
    medallion("run")
    assert lake.rows("quarantine/orders", "_source_file") == ["orders/2024-11-01.csv"]
    assert lake.rows("silver/orders", "amount") == [5]

    edit(starter, 'mode="accumulate",', 'mode="file",')
    lake.deliver("orders/2024-11-03.csv", HEADER, "1,C1,7,")
    medallion("run")
    assert [each["cause"] for each in lapsed(medallion)] == [
        "that version of the file no longer counts"
    ]


def test_a_fix_goes_to_the_source_that_gave_the_value(lake, starter, medallion):
    shutil.rmtree(lake.landing / "orders")
    both = 'ma.column("decimal(18,2)", source=["net", "amount"])'
    edit(starter, '"decimal(18,2)"', both)
    lake.deliver("orders/2024-11-01.csv", f"{HEADER},net", "1,C1,five,,")
    medallion("run")
    save(edited(export(medallion), "1", amount="5"))
    medallion("fix", "orders", "bad.csv")
    edit(starter, both, '"decimal(18,2)", "net": "bigint"')
    medallion("run")
    assert lake.rows("silver/orders", "amount", "net") == [(5, None)]


def test_corrections_that_have_vanished_undo_no_fix_unasked(lake, loaded, medallion):
    save(edited(export(medallion), "105", amount="12"))
    medallion("fix", "orders", "bad.csv")
    shutil.rmtree(lake.lakehouse / "quality/corrections")
    assert "fixes would be undone" in medallion("run", exit_code=1)
    medallion("run", "--full-refresh", "--accept-loss", "silver/orders")
    assert lake.rows("quarantine/orders", "order_id") == ["102", "105"]
    assert medallion("run") == "Nothing is waiting.\n"
