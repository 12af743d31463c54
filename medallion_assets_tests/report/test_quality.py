from datetime import timedelta

import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.declarations.names import MASK
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.wording import percent
from medallion_assets.loads.load import load
from medallion_assets.operations.quarantine.fix import file_corrections
from medallion_assets.report.quality import quality_report
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3

HOSTILE = "</script><img src=x>"
SECRET = "078-05-1120"


@pytest.fixture
def report(lake, view, monkeypatch):
    """Opens the report of some tables."""

    def open_report(*tables):
        with monkeypatch.context() as patch:
            patch.setattr(Project, "today", lambda _: DAY_2 + timedelta(7))
            page = view(quality_report(lake.run_of(*tables)))
        page.wait_for_selector("body[data-drawn]")
        return page

    return open_report


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def people(*, sensitive, rules=()):
    columns = {"id": "bigint", "ssn": ma.column("string", sensitive=sensitive)}
    return items("people", columns=columns, rules=rules)


def test_before_any_load_it_says_what_waits(lake, report):
    lake.deliver(f"items/{DAY_1}/a.csv", "id,amount", "1,5")
    page = report(total_of(items()))
    assert "Work waits on 2025-01-01" in page.inner_text("#now")
    assert texts(page, ".command") == ["medallion run"]


def test_figures_survive_a_rerun_and_leave_out_discarded_rows(lake, report):
    table = items(key=["id"], rules=[POSITIVE, ma.expect("small", lambda: F.col("amount") < 9)])
    gold = total_of(table)
    lake.deliver(f"items/{DAY_1}/a.csv", "id,amount", "1,5", "2,-1", "3,x", "4,-7")
    lake.deliver(f"items/{DAY_2}/b.csv", "id,amount", "1,6", "5,-2", "6,10", "7,1", "8,1")
    lake.load(DAY_1, table)
    lake.load(DAY_2, table)
    [discarded] = (i for i, n in lake.rows("quarantine/items", "_row_id", "id") if n == "4")
    (edits := lake.root / "edits.csv").write_text(f"_row_id,_discard\n{discarded},yes\n")
    file_corrections(table, edits, "tester", lake.run_of(table))
    lake.load(DAY_1, gold)
    lake.deliver(f"items/{DAY_3}/c.csv", "id,amount", "9,1")
    load(table.source, [DAY_3], lake.run_of(gold))

    page = report(gold)
    assert texts(page, "#flow tbody tr:not(.heads)") == [
        "silver/items waiting 10 4 3 1 1 1",
        "gold/total waiting silver/items 1 –",
    ]
    assert texts(page, ".rule .number") == [
        "22.2% 2 of 9 rows",
        "11.1% 1 of 9 rows",
        "11.1% 1 of 9 rows",
    ]
    assert texts(page, "#reasons tr") == [
        "Expected amount > 0 silver/items · positive 2",
        "amount is not a bigint silver/items · types 1",
    ]
    assert texts(page, "#files tr") == [
        "items/2025-01-01/a.csv silver/items · 2 of 4 rows 50.0%",
        "items/2025-01-02/b.csv silver/items · 1 of 5 rows 20.0%",
    ]
    assert texts(page, "#ages dd") == ["0", "1", "2", "0", "0"]
    assert texts(page, "#samples td mark") == ["-2", "x", "10"]
    assert texts(page, ".rule .command") == [
        "medallion quarantine items --rule positive",
        "medallion quarantine items --warned --rule small",
        "medallion quarantine items --rule types",
    ]

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator(".rule .command").first.click()
    page.wait_for_selector("#notice:has-text('Copied')")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "medallion quarantine items --rule positive"

    page.locator(".rule .mark-rect").nth(1).locator("path").last.hover()
    assert texts(page, "#vg-tooltip-element .value") == ["2025-01-02", "20%", "1", "5"]

    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth === 390")


def test_it_names_what_is_wrong_and_shows_hostile_text_as_text(lake, report):
    table = items(rules=[ma.expect_or_fail("positive", "amount > 0")])
    lake.deliver(f"items/{DAY_1}/{HOSTILE}.csv", "id,amount", "1,-5", f"2,{HOSTILE}", "3,1")
    lake.deliver(f"items/{DAY_1}/{HOSTILE}.xlsx", b"PK\x03\x04 cut short")
    lake.attempt(DAY_1, table)

    page = report(table)
    assert texts(page, "#now h2") == ["2 problems to mend"]
    assert texts(page, ".finding b")[:2] == [
        "bronze/items cannot use 1 file",
        "silver/items is blocked on 2025-01-01",
    ]
    assert texts(page, "#flow tbody tr") == ["silver/items blocked 3 0 2 0 0 1"]
    for section in ("#now", "#files", "#samples"):
        assert HOSTILE in page.inner_text(section)
    assert page.locator("img").count() == 0


def test_sensitive_values_are_nowhere_in_the_file(lake, report):
    table = people(sensitive=True, rules=[ma.expect_or_drop("known", "id > 0")])

    @ma.gold(inputs=[table], rules=[ma.expect_or_drop("short", "length(code) < 3")])
    def codes(rows):
        return rows.select(F.col("ssn").alias("code"))

    lines = f"1,{SECRET}", f"-2,{SECRET}", f"3,x,{SECRET}"
    lake.deliver(f"people/{DAY_1}/a.csv", "id,ssn", *lines)
    lake.load(DAY_1, codes)

    page = report(codes)
    assert SECRET not in page.content()
    assert texts(page, "#samples td") == ["-2", MASK, "NULL", "NULL", MASK]
    assert "medallion quarantine gold/codes --rule short" in texts(page, ".rule .command")
    assert "gold/codes, *** stands for" in page.inner_text("#samples")


def test_a_column_declared_sensitive_after_its_loads_is_withheld(lake, report):
    rules = [
        ma.expect_or_drop("short", "length(ssn) < 3"),
        ma.expect("shorter", "length(ssn) < 2"),
        ma.expect_or_fail("known", "id > 0"),
    ]
    before = people(sensitive=False, rules=rules)
    for day, number in ((DAY_1, 1), (DAY_2, -1)):
        lake.deliver(f"people/{day}/{number}.csv", "id,ssn", f"{number},{SECRET}")
        lake.attempt(day, before)
    assert SECRET in quality_report(lake.run_of(before))

    page = report(people(sensitive=True, rules=rules))
    assert SECRET not in page.content()
    assert texts(page, ".finding .tag") == ["Blocked", "Older rules"]
    assert texts(page, ".finding .detail")[0].startswith("It broke known.")
    assert "medallion replay people" in texts(page, ".finding .command")


def test_the_cells_that_any_kind_of_rule_reads_are_boxed(lake, report):
    rules = [
        ma.expect_or_drop("coded", ma.matches("code", "[a-z]+")),
        ma.expect("small", ma.in_range("amount", max=9)),
        ma.expect("whole", ma.no_gaps("amount", by="town")),
    ]
    columns = {"id": "bigint", "amount": "bigint", "code": "string", "town": "string"}
    table = items(columns=columns, key="id", rules=rules)
    lines = "1,1,B2,a", "2,50,b,Faro", ",1,b,a", "4,code: x,b,a", "5,1,b,Faro"
    lake.deliver(f"items/{DAY_1}/a.csv", "id,amount,code,town", *lines)
    lake.load(DAY_1, table)
    boxed = texts(report(table), "#samples td mark")
    assert sorted(boxed) == ["50", "B2", "Faro", "code: x", "empty"]


def test_rounding_hides_no_row():
    shares = 0, 1e-6, 0.25, 1 - 1e-6, 1
    assert list(map(percent, shares)) == ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%"]
