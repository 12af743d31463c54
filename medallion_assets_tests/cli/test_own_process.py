"""Every command and job, in a process that has no engine yet. Other tests share a running one.

A new command needs a `test_command_NAME` here, and a new job a `test_job_NAME`.
"""

import json
import runpy
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.main import get_command

from medallion_assets.cli.main import app
from medallion_assets_tests.cli.own_process import Starter

TUTORIAL = "pipelines/test_tutorial.py::test_the_commands_print_what_the_page_shows"
TESTED_ELSEWHERE = {
    "test_command_init": "cli/test_install.py::test_the_starter_loads",
    "test_command_run": "cli/test_install.py::test_the_starter_loads",
    "test_command_ui": "cli/test_ui.py::test_a_job_launched_in_the_browser",
    "test_command_quarantine": TUTORIAL,
    "test_command_fix": TUTORIAL,
}
HEADER = "order_id,customer_id,amount,order_date"
NEW_ORDER = "107,C004,10,2024-11-03"
SECOND_FILE = "orders/2024-11-02/orders.csv"
SPEND, SPEND_OF_THE_FIRST_FILE = 517.5, 330.5


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    return Starter.loaded(tmp_path_factory.mktemp("loaded"))


@pytest.fixture
def project(loaded, tmp_path):
    return loaded.copy(tmp_path / "project")


def test_no_command_or_job_is_left_out(loaded):
    jobs = runpy.run_path(str(loaded.pipeline))["defs"].resolve_all_job_defs()
    needed = {f"test_command_{name.replace('-', '_')}" for name in get_command(app).commands}
    needed |= {f"test_job_{job.name}" for job in jobs if not job.name.startswith("__")}
    here = {name for name in globals() if name.startswith(("test_command_", "test_job_"))}
    assert here | TESTED_ELSEWHERE.keys() == needed
    for file, test in (place.split("::") for place in TESTED_ELSEWHERE.values()):
        assert f"def {test}" in (Path(__file__).parents[1] / file).read_text(encoding="utf-8")


def test_command_status(project):
    assert "valid_amount" in project.call("medallion status")


def test_command_report(project):
    built = json.loads(project.call("medallion report --json"))["reports"]
    assert len(built) == 2
    assert all(Path(path).stat().st_size for path in built.values())


def test_command_replay(project):
    project.edit("amount > 0", "amount > 50")
    assert "Newly rejected: 1 row" in project.call("medallion replay orders")
    assert project.spend == SPEND - 42


def test_command_rename(project):
    project.edit('ma.bronze("orders"', 'ma.bronze("raw_orders"')
    project.edit("ma.download(raw_orders)", 'ma.download(raw_orders, into="orders")')
    assert "bronze/raw_orders" in project.call("medallion rename bronze/orders bronze/raw_orders")
    project.call("medallion run --full-refresh")
    assert (project.lake.table("bronze/raw_orders").num_rows, project.spend) == (7, SPEND)


def test_command_drop(project):
    project.edit("[customer_spend]", "[orders]")
    project.call("medallion drop gold/customer_spend --yes")
    assert not project.lake.has("gold/customer_spend")


def test_command_forget(project):
    (project.lake.landing / SECOND_FILE).unlink()
    words = project.call(f"medallion forget {SECOND_FILE} --yes").split()
    assert words[words.index("silver/orders") + 1] == "3"
    assert project.spend == SPEND_OF_THE_FIRST_FILE


def test_command_validate(project):
    assert "No mistake found" in project.call("medallion validate")


def test_command_try(project):
    assert "275" in project.call('medallion try orders "amount < 200"')


def test_command_suggest(project):
    assert '"order_date": "date"' in project.call(f"medallion suggest data/landing/{SECOND_FILE}")


def test_command_maintain(project):
    assert "silver/orders" in project.call("medallion maintain --keep-days 30")
    assert len(project.lake.delta("quality/results").file_uris()) == 1


def test_job_load_waiting(project):
    project.lake.deliver("orders/2024-11-03/orders.csv", HEADER, NEW_ORDER)
    project.execute("load_waiting")
    assert project.spend == SPEND + 10


def test_job_load_all(project):
    project.lake.deliver("orders/2024-11-03/orders.csv", HEADER, NEW_ORDER)
    project.call("dg launch --job load_all --partition 2024-11-03")
    assert project.spend == SPEND + 10


def test_job_customer_spend_job(project):
    project.lake.deliver("orders/2024-11-03/orders.csv", HEADER, NEW_ORDER)
    tags = json.dumps({"dagster/partition": "2024-11-03"})
    project.call(f"dagster job execute -m pipeline -j customer_spend_job --tags '{tags}'")
    assert project.spend == SPEND + 10


def test_job_download_orders(project):
    (project.folder / "new.csv").write_text(f"{HEADER}\n{NEW_ORDER}\n")
    files = partial(SimpleHTTPRequestHandler, directory=project.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/new.csv"
            project.execute("download_orders", fetch_orders={"url": url})
        finally:
            server.shutdown()
    assert project.spend == SPEND + 10


def test_job_fix_rows(project):
    row_id = dict(project.lake.rows("quarantine/orders", "amount", "_row_id"))["twelve"]
    (project.folder / "bad.csv").write_text(f"_row_id,amount\n{row_id},12\n")
    project.execute("fix_rows", fix={"table": "orders", "file": "bad.csv", "author": "ana"})
    assert project.spend == SPEND + 12


def test_job_replay_table(project):
    project.edit("amount > 0", "amount > 50")
    project.execute("replay_table", replay={"table": "orders"})
    assert project.spend == SPEND - 42


def test_job_forget_file(project):
    (project.lake.landing / SECOND_FILE).unlink()
    config = {"file": SECOND_FILE, "load_date": "2024-11-02", "confirm": True}
    project.execute("forget_file", forget=config)
    assert project.spend == SPEND_OF_THE_FIRST_FILE


def test_job_build_reports(project):
    project.execute("build_reports")
    assert len(list(project.lake.lakehouse.rglob("*.html"))) == 2


def test_job_maintain_tables(project):
    project.execute("maintain_tables", maintain={"keep_days": 30})
    assert len(project.lake.delta("quality/results").file_uris()) == 1
