import random
from dataclasses import replace
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

import medallion_assets as ma
from data.samples.sales import HEADER
from medallion_assets.pipelines.sales.dashboard import sales_dashboard
from medallion_assets.pipelines.sales.tables import sales_pipeline
from medallion_assets.report import daily_totals, dashboard_data
from medallion_assets.report.dashboard import dashboard_page
from medallion_assets_tests.lake import DAY_1, DAY_2, public_data

LINES = sales_pipeline().lines
SALES = sales_dashboard(LINES)
VISITS = ma.silver(
    "visits",
    source=ma.bronze("visits", files="visits/*.csv"),
    columns={
        "at": "timestamp",
        "patient": ma.column("string", sensitive=True),
        "ward": "string",
        "cost": "double",
    },
    rules=[ma.expect_or_fail("not_negative", "cost >= 0", where="cost IS NOT NULL")],
)
WARDS = ma.dashboard(
    "wards",
    VISITS,
    date="at",
    cards={"Patients": "patient"},
    charts=[ma.chart("Cost", sum="cost"), ma.chart("Cost by ward", sum="cost", by="ward")],
)


def html_of(dashboard, lake, timezone="UTC"):
    run = lake.run_of(dashboard.table)
    return dashboard_page(dashboard, replace(run, project=replace(run.project, timezone=timezone)))


def drawn(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def cards(page, first=None, last=None):
    if first:
        page.fill("#from", str(first))
        page.fill("#to", str(last))
    return drawn(page).locator(".count").all_inner_texts()


def bars(page, position=0):
    texts = drawn(page).locator(".bars").nth(position).locator("svg text").all_text_contents()
    return list(zip(texts[: len(texts) // 2], texts[len(texts) // 2 :], strict=True))


def line(page):
    """The number of points in each joined stretch, the number of hollow dots, and the caption."""
    paths = drawn(page).locator(".line .mark-line path").all()
    hollow = page.locator('.line .mark-symbol path[fill="#fff"]').count()
    stretches = [path.get_attribute("d").count("L") + 1 for path in paths]
    return stretches, hollow, page.inner_text(".line .caption")


def load_sales(lake, *lines):
    lake.deliver("sales/2025-01-01.csv", ",".join(HEADER), *lines)
    lake.load(DAY_1, LINES)


def test_the_public_file(lake, view):
    lake.deliver("sales/2025-01-01.csv", public_data("dp-data/sales.csv").read_bytes())
    lake.load(DAY_1, LINES)
    html = html_of(SALES, lake)
    assert "adventure-works" not in html
    assert "SO43701" not in html
    page = view(html)
    assert cards(page) == ["16,459", "12,427", "130"]
    assert cards(page, "2019-07-01", "2019-10-15") == ["704", "704", "25"]
    page.get_by_text("Show all 25").first.click()
    assert sum(float(sales.replace(",", "")) for _, sales in bars(page)) == pytest.approx(
        2274027.41, abs=0.13
    )
    page.get_by_text("All dates").click()
    assert cards(page) == ["16,459", "12,427", "130"]


def test_the_filter_drives_every_chart(lake, view):
    load_sales(
        lake,
        "SO1,1,2024-12-30,A B,a@b,Bell,1,10,0",
        "SO1,2,2024-12-30,A B,a@b,Lamp,3,2,0",
        "SO2,1,2024-12-30,C D,,Bell,1,4,0",
        "SO3,1,2024-12-31,A B,a@b,Lamp,1,50,0",
    )
    page = view(html_of(SALES, lake))
    assert cards(page) == ["3", "1", "2"]
    assert bars(page) == [("Lamp", "56"), ("Bell", "14")]
    assert cards(page, "2024-01-01", "2024-12-30") == ["2", "1", "2"]
    assert bars(page) == [("Bell", "14"), ("Lamp", "6")]
    assert bars(page, 1) == [("Lamp", "3"), ("Bell", "2")]
    page.locator(".line .mark-symbol path").hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_have_text("2024-12-30: 10")
    for first, last in [("2024-12-31", "2024-12-30"), ("2025-01-01", "2025-02-01")]:
        assert cards(page, first, last) == ["0", "0", "0"]
        assert page.locator("svg").count() == 0


@pytest.mark.parametrize(("cells", "period"), [(10_000, "day"), (1_200, "week"), (400, "month")])
def test_counts_are_exact_for_the_dates_stated(lake, view, monkeypatch, cells, period):
    monkeypatch.setattr(dashboard_data, "MAX_CELLS", cells)
    chance = random.Random(1)

    def some_day():
        return date(2023, 12, 6) + timedelta(chance.randrange(150))

    rows = [(some_day(), *(chance.randrange(kinds) for kinds in (300, 40, 5))) for _ in range(600)]
    load_sales(
        lake, *(f"{o},{n + 1},{day},A B,{c}@b,{i},1,2,0" for n, (day, o, c, i) in enumerate(rows))
    )
    page = view(html_of(SALES, lake))
    assert page.get_by_text(f"aggregated by {period}").count() == (period != "day")
    for _ in range(4):
        asked = sorted([some_day(), some_day()])
        shown = cards(page, *asked)
        first, last = map(date.fromisoformat, page.inner_text("#range").split()[:3:2])
        assert [first, last] == asked if period == "day" else first <= asked[0] <= asked[1] <= last
        chosen = [row for row in rows if first <= row[0] <= last]
        assert shown == [str(len({row[key] for row in chosen})) for key in (1, 2, 3)]


def test_markup_shows_as_text(lake, view):
    markup = "</script><img src=x>"
    load_sales(lake, f"SO1,1,2024-12-30,A B,a@b,{markup},1,2,0")
    page = view(html_of(replace(SALES, title=markup), lake))
    assert bars(page) == [(markup, "2")]
    page.locator(".bars svg text").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_have_text(f"{markup}: 2")
    assert page.inner_text("h1") == markup
    assert page.locator("img").count() == 0


def test_it_says_what_is_missing(lake, view, monkeypatch):
    monkeypatch.setattr(daily_totals, "MAX_LABELS", 2)
    assert "No data yet" in view(html_of(WARDS, lake)).inner_text("main")

    header, at = "at,patient,ward,cost", "2024-12-30 10:00:00"
    rows = [f"{at},Zelda,A,3", f"{at},Zelda,,2", f"{at},Yuri,C,1", f"{at},Yuri,A,", ",Xia,A,9"]
    lake.deliver("visits/2025-01-01.csv", header, *rows)
    lake.load(DAY_1, VISITS)
    lake.deliver("visits/2025-01-02.csv", header, f"{at},Zelda,A,-1")
    assert lake.attempt(DAY_2, VISITS).errors
    html = html_of(WARDS, lake)
    assert "Zelda" not in html
    page = view(html)
    assert cards(page) == ["2"]
    assert bars(page) == [("A", "3"), ("(none)", "2")]
    for notice in ["silver/visits is blocked on 2025-01-02", "no at: 1 row", "1 more"]:
        assert notice in page.inner_text("main")


def test_odd_dates_and_numbers(lake, view):
    lake.deliver("visits/2025-01-01.csv", "at,patient,ward,cost", ",Xia,A,9")
    lake.load(DAY_1, VISITS)
    assert "no at: 1 row" in view(html_of(WARDS, lake)).inner_text("main")

    rows = ["1900-01-01 00:00:00,Xia,A,1e308", "9999-12-31 00:00:00,Xia,A,0.001"]
    lake.deliver("visits/2025-01-02.csv", "at,patient,ward,cost", *rows)
    lake.load(DAY_2, VISITS)
    page = view(html_of(WARDS, lake))
    assert (cards(page), bars(page)) == (["1"], [("A", "0.001")])


def test_the_line_claims_no_more_than_the_rows(lake, view):
    days = [date(2024, 1, 3) + timedelta(each) for each in range(210) if not 30 <= each < 39]
    days += [date(1900, 1, 1), date(9999, 12, 31)]
    rows = (f"{day} 12:00:00,Xia,A,1" for day in days)
    lake.deliver("visits/2025-01-01.csv", "at,patient,ward,cost", *rows)
    lake.load(DAY_1, VISITS)
    page = view(html_of(WARDS, lake))
    stretches, hollow, caption = line(page)
    assert (stretches, hollow) == ([1, 3, 1, 1, 24, 1], 4)
    assert caption.startswith("Total for each week. A hollow dot")
    assert caption.endswith("2 rows dated 1900-01-01, 9999-12-31")
    assert bars(page) == [("A", "203")]
    cards(page, "2024-01-30", "2024-02-14")
    assert line(page) == ([3, 4], 0, "Total for each day. A gap is a day with no rows")
    cards(page, "1900-01-01", "1900-01-01")
    assert line(page) == ([1], 0, "Total for each day")


def test_monthly_rows_make_a_line_of_whole_months(lake, view):
    load_sales(lake, *(f"SO{n},1,2024-{n:02}-01,A B,a@b,Bell,1,2,0" for n in range(1, 13)))
    assert line(view(html_of(SALES, lake, "America/New_York"))) == (
        [12],
        0,
        "Average for each month",
    )


def test_days_are_cut_in_the_projects_zone(lake):
    times = ["0001-01-01 00:00", "2024-01-02 04:30", "2024-07-02 04:30", "9999-12-31 23:00"]
    lake.deliver("visits/2025-01-01.csv", "at,patient,ward,cost", *(f"{t},X,A,1" for t in times))
    lake.load(DAY_1, VISITS)
    for zone, days in {
        "America/New_York": '"0001-01-01","2024-01-01","2024-07-02","9999-12-31"',
        "Asia/Tokyo": '"0001-01-01","2024-01-02","2024-07-02","9999-12-31"',
    }.items():
        assert f'"zone":"{zone}","starts":[{days}]' in html_of(WARDS, lake, zone)


@pytest.mark.parametrize(
    ("chart", "message"),
    [
        (ma.chart("Cost", sum="cost", by="Patient"), '"Patient", which may hold sensitive'),
        (ma.chart("Cost", sum="ward"), 'sum= needs a number, and "ward" is string'),
        (ma.chart("Cost", sum="costs"), 'Did you mean "cost"'),
    ],
)
def test_a_column_must_suit_its_use(lake, chart, message):
    with pytest.raises(ma.DeclarationError, match=f"report/wards .*test_dashboard.py.*{message}"):
        html_of(replace(WARDS, charts=(chart,)), lake)
