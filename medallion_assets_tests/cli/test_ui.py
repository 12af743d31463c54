"""`medallion ui`, in a real browser."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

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
    subprocess.run(
        [MEDALLION, "run", "-m", "only_sales"], cwd=lake.root, check=True, timeout=PATIENCE
    )


@pytest.fixture
def address(lake, history):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [MEDALLION, "ui", "-m", "only_sales", "--port", str(port)]
    server = subprocess.Popen(command, cwd=lake.root, start_new_session=True)
    try:
        wait_for_port(port, server)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def wait_for_port(port, server):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.2)
    pytest.fail("`medallion ui` did not start")


@pytest.fixture
def page(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        # Dagster draws only the assets and checks that fit the window.
        page = browser.new_page(base_url=address, viewport={"width": 2600, "height": 1400})
        page.route(re.compile(f"^(?!{re.escape(address)}/)"), lambda route: route.abort())
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        yield page
        browser.close()


@pytest.mark.long
def test_a_job_launched_in_the_browser_shows_every_check_of_its_partition(page, lake):
    see_graph(page)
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


def see_graph(page):
    groups = ",".join(f"global@global:{asset.split('/')[0]}" for asset in ASSETS)
    page.goto(f"/asset-groups?expanded={groups}")
    for asset in ASSETS:
        expect(page.locator(f'svg a[href^="/assets/{asset}?"]').first).to_be_visible()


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
