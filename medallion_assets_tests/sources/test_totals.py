import io

import pytest
import xlsxwriter

from medallion_assets_tests.sources.landed import landed

REGIONS = "region,amount/North,10/South,20/East,5"
ORDERS = "id,day,item,qty,price/1,2025-01-01,a,2,10.25/2,2025-01-02,b,3,20.50/3,2025-01-02,c,1,4"


def totals_in(lines, **options):
    found = landed("a.csv", lines.replace("/", "\n").replace("*", ""), **options)
    return [text for fault, text in found.faults if "is a totals row" in fault]


@pytest.mark.parametrize(
    "lines",
    [
        *(
            f"{REGIONS}/*{label},35"
            for label in [
                *("Total", "TOTAL:", "Grand Total", "Totals", "Summe", "Gesamt", "Total geral"),
                *("Totale", "Totaal", "Razem", "Итого", "合計", "Total all regions", ""),
                *("All", "Monatssumme", "Gesamtumsatz"),
            ]
        ),
        f"{REGIONS}//*Total,35//Printed by Ann",
        "region,amount/*Total,35/North,10/South,20/East,5",
        "region,amount/a,10/b,20/*North Total,30/c,5/*South Total,5/*Grand Total,35",
        "region,amount/a,1/b,2/*Subtotal,3/c,4/d,4/*Subtotal,8/e,7",
        "region,amount/*Total North,30/a,10/b,20/*Total South,12/c,5/d,7",
        "region,city,amount/N,a,10/N,b,20/*N,Total,30/S,c,5/*S,Total,5/*Total,,35",
        "amount,region/10,North/20,South/*30,Total",
        "year,amount/2023,10/2024,20/*Total,30",
        "year,amount/2023,10/2024,20/*,30",
        "region,year,amount,mean/a,2024,10,2/b,2024,20,4/*Total,2024,30,3",
        "Ort;Betrag/a;1.200,50 €/b;-200,25 €/c;30,00 €/*Summe;1.030,25 €",
        "region|amount/a|$1,200.50/b|($200.25)/*Total|$1,000.25",
        "loja;valor/a;R$ 1.200/b;R$ 900/*Total;R$ 2.100",
        "region,amount/a,10.24/b,20.13/c,4.9/*Total,35",
        "region,share/a,33.3%/b,33.3%/c,33.3%/*Total,100.0%",
        "region,amount/a,10/b,-10/*Total,0",
        "region,amount/North,10/*Total,10",
        "region,amount/North,10/South,2O/East,5/*Total,35",
        f"{REGIONS}/*Grand Total,99",
        f"{ORDERS}/*,,Total,6,34.75",
        f"{ORDERS}/*Total,,,,34.75",
        f"{ORDERS}/*,,,6,34.75",
        f"{ORDERS}/*Total,,,3,",
        "region,amount/a,10/b,2,0/*Subtotal,30/c,5/d,6/*Subtotal,11/*Total,41",
        "company,amount/Shell,10/Total,7/BP,20/Total,9/*Total,46",
        "region,rep,amount/E,a,11/E,b,23/*E,,34/W,c,57/W,d,2/*W,,59/S,e,4/*S,,4/*,,97",
        "year,region,amount/FY24,a,10/FY24,b,20/*FY24,East Total,30/FY24,c,7",
        "who,time/a,PT5400S/b,PT9900S/*Total,PT15300S",
        # Rows that only look like it.
        "day,shop,amount/2025-01-01,a,20/2025-01-02,b,30/2025-01-03,Total Wine,50/2025-01-04,c,7",
        "id,ref,amount/,1,3/2,,1/3,1,2",
        "id,ref,amount/1,3,1/2,,2/,2,3",
        "id,plan,qty/1,Basic,1/2,Basic,1/3,Total Care,2/4,Basic,5",
        "region,rep,amount/E,a,11/E,,11/E,b,23/W,,45",
        "company,amount/Shell,10/BP,20/Total,45",
        "company,amount/Total,45/Shell,10/BP,20",
        "company,amount/Shell,10/Total,10/BP,20",
        "company,amount/Shell,10/BP,20/Total Wine,31/Total Wine,8",
        "company,amount/Shell,10/BP,20/Total,30/Total,7/Shell,4/Total,9/BP,1",
        "company,country,amount/Shell,NL,10/BP,UK,20/Total,,7",
        "n,company,amount/1,Shell,10/2,BP,20/3,Total,45",
        "id,company/1,Shell/2,BP/3,Total",
        f"{REGIONS}/West,35",
        f"{REGIONS}/,36",
        f"{REGIONS}/Totally Toys,35",
        f"{ORDERS}/4,2025-01-03,Total,6,9.99",
        "name,note,amount/a,,10/b,,20/c,,30",
    ],
)
def test_the_starred_rows_are_totals(lines):
    assert totals_in(lines) == [line[1:] for line in lines.split("/") if line.startswith("*")]


def test_totals_can_be_kept():
    assert landed("a.csv", "a,b\nx,10\ny,20\nTotal,30\n", keep_totals=True).rows[-1][0] == "Total"


def test_sums_run_across_blocks():
    group = f"/{'x' * 100},1.5" * 45_000
    assert totals_in(f"name,amount{group}/Subtotal,67500/y,1/Total,67501") == [
        "Subtotal,67500",
        "Total,67501",
    ]


def test_a_subtotal_deep_in_a_wide_file():
    group = f"/a,b,{'x' * 100},1.5" * 45_000
    assert totals_in(f"x,y,z,amount{group}/a,Total,,67500{group}") == ["a,Total,,67500"]


def test_a_workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        rows = [["region", "amount"], ["a", 0.1], ["b", 0.2], ["Total", 0.1 + 0.2], ["By Ann"]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    found = landed("a.xlsx", content.getvalue())
    assert [row[0] for row in found.rows] == ["a", "b", "By Ann"]
    assert found.faults[0][0].startswith("Row 4 is a totals row")
