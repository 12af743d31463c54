"""`medallion ui`, in a real browser."""

import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from medallion_assets.declarations.checks import checks_of
from medallion_assets.pipelines.sales.tables import sales_pipeline

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
MEDALLION = Path(sys.executable).with_name("medallion")
PATIENCE = 60  # seconds; only a fault or a very busy machine uses them up

LOCATION = "/locations/only_sales"
# The graph of all bundled pipelines does not fit one window.
ONLY_SALES = """
import medallion_assets as ma
from medallion_assets.pipelines.sales.tables import sales_pipeline

defs = ma.build_definitions([sales_pipeline().summary], start="2024-11-01")
"""
ASSETS = ["bronze/sales", "silver/sales", "quarantine/sales", "gold/sales_summary"]
EARLIER, LAUNCHED = "2025-01-14", "2025-01-15"
HEADER = (
    "SalesOrderNumber,SalesOrderLineNumber,OrderDate,CustomerName,EmailAddress,"
    "Item,Quantity,UnitPrice,TaxAmount"
)

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture
def history(lake):
    """One clean date, loaded from the command line."""
    with (lake.root / "dagster/dagster.yaml").open("a") as settings:
        settings.write("nux:\n  enabled: false\n")  # a welcome dialog would cover the page
    lake.deliver(f"sales/{EARLIER}/a.csv", HEADER, "SO1,1,2025-01-02,Ann Lee,a@x.org,Cap,1,10,1")
    (lake.root / "only_sales.py").write_text(ONLY_SALES)
    call("run", lake)


def call(command, lake):
    arguments = [MEDALLION, command, "-m", "only_sales"]
    subprocess.run(arguments, cwd=lake.root, check=True, timeout=PATIENCE)


@pytest.fixture
def lineage(lake, history):
    """The first link that `medallion ui` prints."""
    command = [MEDALLION, "ui", "-m", "only_sales", "--port", "0"]
    with subprocess.Popen(command, cwd=lake.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.split()[-1] for line in server.stdout if "http://" in line)
            yield link
        finally:
            server.terminate()
    assert server.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(link).port))


@pytest.fixture
def page(lineage):
    address = lineage.partition("/asset-groups")[0]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        # Dagster draws only the assets and checks that fit the window.
        tabs = browser.new_context(base_url=address, viewport={"width": 2600, "height": 1400})
        tabs.route(re.compile(f"^(?!{re.escape(address)}/)"), lambda route: route.abort())
        tabs.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        yield tabs.new_page()
        browser.close()


@pytest.mark.long
def test_a_job_launched_in_the_browser_shows_every_check_of_its_partition(page, lineage, lake):
    see_graph(page, lineage)
    stop_sensor(page)
    lake.deliver(
        f"sales/{LAUNCHED}/b.csv",
        HEADER,
        "SO2,1,2025-01-03,Bo Ek,,Cap,2,10,1",
        "SO3,1,2025-01-03,Cy Oz,c@x.org,Cap,0,10,0",
    )
    launch(page, LAUNCHED)

    assert lake.rows("gold/sales_summary", "Sales") == [10, 20]
    for table in sales_pipeline():
        page.goto(f"/assets/{table.asset}?view=checks")
        for check in checks_of(table):
            broken = check.name in ("has_email", "positive_quantity")
            results = open_history(page, check.name)
            expect(results.filter(has_text=LAUNCHED)).to_contain_text(
                "Failed" if broken else "Passed"
            )
            expect(results.filter(has_text=EARLIER)).to_contain_text("Passed")
    call("report", lake)
    see_only_harmless_pages(open_report(page), lake)


def see_graph(page, lineage):
    page.goto(lineage)
    for asset in ASSETS:
        expect(page.locator(f'svg a[href^="/assets/{asset}?"]').first).to_be_visible()


def open_report(page):
    page.goto("/assets/report/quality")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="/report/quality.html", exact=True).click()
    report = opened.value
    expect(report.locator("body[data-drawn]")).to_be_visible()
    report.locator(".command").first.click()
    expect(report.locator("#notice")).to_have_text("Copied")
    return report


def see_only_harmless_pages(report, lake):
    (lake.lakehouse / "report/plain.html").write_text("<p>With no policy of its own")
    (lake.lakehouse / "report/notes.txt").write_text("No page")
    (lake.lakehouse / "outside.html").write_text("No report")
    for name in ["unbuilt.html", "notes.txt", "..%2Foutside.html"]:
        assert report.request.get(f"/report/{name}").status == 404
    report.goto("/report/plain.html")
    asking = "fetch('/server_info', {mode: 'no-cors'}).then(() => 'answered', () => 'refused')"
    assert (report.evaluate("origin"), report.evaluate(asking)) == ("null", "refused")


def stop_sensor(page):
    """It would load the next file before the click does."""
    page.goto(f"{LOCATION}/sensors/new_files")
    switch = page.get_by_role("checkbox").first
    expect(switch).to_be_checked()
    with page.expect_response(re.compile("op=Stop")):
        switch.dispatch_event("click")
    expect(switch).not_to_be_checked()


def launch(page, partition):
    page.goto(f"{LOCATION}/jobs/sales_summary_job")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Show all partitions").click()
    dialog.get_by_role("textbox").fill(partition)
    page.keyboard.press("Enter")
    dialog.get_by_role("button", name="Launch 1 run").click()
    expect(dialog).to_be_hidden()
    page.goto(f"{LOCATION}/jobs/sales_summary_job/runs")
    runs = page.get_by_role("link", name="View", exact=True)
    expect(runs).to_have_count(1)
    runs.first.click()
    expect(runs).to_have_count(0)
    expect(page.get_by_role("link", name="sales_summary_job").first).to_be_visible()
    outcome = page.get_by_text(re.compile("^(Success|Failure)$")).first
    expect(outcome).to_be_visible()
    assert outcome.inner_text() == "Success"


def open_history(page, check):
    page.get_by_title(check, exact=True).click()
    expect(page.locator("[aria-label=asset_check] + *")).to_have_text(check)
    page.get_by_role("tab", name="Execution history").click()
    return page.get_by_role("row")
