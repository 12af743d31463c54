from medallion_assets_tests.cli.test_closing_the_loop import HEADER, export, save


def test_a_totals_row_can_be_released_and_a_formula_survives_the_export(lake, starter, medallion):
    lines = ['201,="007",10,2024-11-03', '202,"=""A""&""B""",oops,2024-11-03', "Total,,10,"]
    lake.deliver("orders/2024-11-03.csv", HEADER, *lines)
    medallion("run")
    rows = export(medallion, "--date", "2024-11-03")
    assert rows[""]["_reason"].startswith("Row 4 is a totals row")

    rows["202"]["amount"] = "5"
    rows[""] |= {"order_id": "203", "customer_id": "C9", "amount": "5"}
    rows[""]["order_date"] = "2024-11-03"
    save(rows)
    assert "Released: 2 rows" in medallion("fix", "orders", "bad.csv")
    assert lake.rows("silver/orders", "order_id", "customer_id")[-3:] == [
        (201, "007"),
        (202, '="A"&"B"'),
        (203, "C9"),
    ]
