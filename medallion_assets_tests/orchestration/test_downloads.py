import gzip
import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dagster as dg
import pytest

import medallion_assets as ma
from medallion_assets.declarations.project import Project
from medallion_assets.operations.health.tables import find_health
from medallion_assets.pipelines.sales.download import sales_download
from medallion_assets.pipelines.sales.tables import sales_pipeline
from medallion_assets.sources.downloads import fetch, retries
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3, REPOSITORY
from medallion_assets_tests.orchestration.running import definitions, failures

RAW = ma.bronze("feed", files="feed/**/*.csv")
CSV = b"id,amount\n1,10\n"
SECRET = "hunter2"


def answer(body=CSV, status=200, **headers):
    headers = {"Content_Length": len(body), "Connection": "close", **headers}
    lines = (f"{k.replace('_', '-')}: {v}\r\n" for k, v in headers.items() if v is not None)
    return f"HTTP/1.1 {status} X\r\n{''.join(lines)}\r\n".encode() + body


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Sends the next answer; the last one repeats. A list is sent slowly."""
        self.server.requests.append((self.path, self.headers["Authorization"]))
        answers = self.server.answers
        sent = answers.pop(0) if len(answers) > 1 else answers[0]
        with suppress(OSError):
            for piece in sent if isinstance(sent, list) else [sent]:
                self.wfile.write(piece)
                time.sleep(0.05 * isinstance(sent, list))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("SALES_URL", raising=False)
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests = [answer()], []
        server.url = f"http://127.0.0.1:{server.server_port}/file"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run(download, *tables, **config):
    defs = definitions(download.table, *tables, downloads=[download])
    return defs.resolve_job_def(download.job_name).execute_in_process(
        {"ops": {f"fetch_{download.name}": {"config": config}}},
        instance=dg.DagsterInstance.ephemeral(),
        raise_on_error=False,
    )


def landed(lake):
    return sorted(path for path in lake.landing.rglob("*") if path.is_file())


def on(day, monkeypatch):
    monkeypatch.setattr(Project, "today", lambda self: day)


def test_the_same_file_on_several_days_changes_no_total(lake, server, monkeypatch):
    sales = sales_pipeline()
    file = (REPOSITORY / "data/landing/sales/2025-01-13/sales.csv").read_bytes()
    totals = set()
    # The third has the same rows in other bytes, so it lands and silver's key has to cope.
    for day, body in ((DAY_1, file), (DAY_2, file), (DAY_3, file.rstrip())):
        on(day, monkeypatch)
        server.answers = [answer(body)]
        assert not failures(run(sales_download(sales.raw, server.url), sales.summary))
        totals.add(sum(lake.rows("gold/sales_summary", "Sales")))
    assert len(totals) == 1
    assert min(totals) > 0
    assert set(lake.rows("bronze/sales", "load_date")) == {DAY_1, DAY_3}
    assert [path.parent.name for path in landed(lake)] == [str(DAY_3)]


def test_only_own_downloads_that_bronze_holds_are_cleared(lake, server, monkeypatch):
    download = ma.download(RAW, url=server.url)
    on(DAY_2, monkeypatch)
    held = lake.deliver(download.path(DAY_1, 1), "id", "7")
    foreign = lake.deliver(f"feed/{DAY_1}/feed.csv", "id", "8")
    # Dated tomorrow, these two are out of the job's own load.
    changed = lake.deliver(download.path(DAY_3, 2), "id", "5")
    lake.load(DAY_3, RAW)
    unread = lake.deliver(download.path(DAY_3, 3), "id", "9")
    changed.write_text("id\n6\n")
    assert run(download).success
    assert [path.exists() for path in (held, foreign, unread, changed)] == [False, True, True, True]


BOMB = gzip.compress(b"0" * 100_000)
BAD = {
    "cut": (answer(Content_Length=99), "broke off", 3),
    "cut chunks": (
        answer(b"2\r\nid\r\n", Content_Length=None, Transfer_Encoding="chunked"),
        "broke off",
        3,
    ),
    "cut gzip": (answer(gzip.compress(CSV)[:-4], Content_Encoding="gzip"), "cut short", 3),
    "no length": (answer(Content_Length=None), "no length", 1),
    "range": (answer(status=206), "206", 1),
    "empty": (answer(b""), "empty", 3),
    "html type": (answer(Content_Type="text/html"), "HTML", 1),
    "html body": (answer(b"\xef\xbb\xbf\n<!DOCTYPE html><p>Sorry"), "HTML", 1),
    "missing": (answer(status=404), "404", 1),
    "busy": (answer(status=503), "503", 3),
    "long pause": (answer(status=429, Retry_After=3600), "a pause of 3,600 s", 1),
    "error": (answer(b'{"error": {"code": 7}, "data": []}'), '{"error": ...}', 1),
    "large": (answer(b"0" * 1001), "larger", 1),
    "large decoded": (answer(BOMB, Content_Encoding="gzip"), "larger", 1),
    "large unpacked": (answer(BOMB), "larger", 1),
    "loop": (answer(status=302, Location=f"/again?key={SECRET}"), "redirects", 11),
    "garbled": (f"{SECRET}\r\n\r\n".encode(), "broke off", 3),
    "silent": ([b""] * 40, "ReadTimeout", 3),
    "trickle": ([b"HTTP/1.1 200 OK\r\nX: ", *[b"x"] * 100], "more than 2 s", 1),
}


@pytest.mark.parametrize(("sent", "cause", "requests"), BAD.values(), ids=BAD)
def test_a_bad_answer_never_lands(lake, server, sent, cause, requests):
    server.answers = [sent]
    limits = {"retries": 2, "max_bytes": 1000, "read_timeout": 0.3, "timeout": 2}
    result = run(ma.download(RAW, url=f"{server.url}?key={SECRET}", **limits))
    assert cause in failures(result)[0]
    assert (landed(lake), len(server.requests)) == ([], requests)
    assert SECRET not in repr(result.all_events)


def test_it_waits_as_long_as_it_is_told(server, tmp_path, monkeypatch):
    pauses = []

    async def pause(seconds):
        pauses.append(seconds)

    monkeypatch.setattr("asyncio.sleep", pause)
    noon = "Wed, 01 Jan 2025 12:00:%s GMT"
    told = [7, noon % 30, "soon", -1]
    server.answers = [answer(status=429, Retry_After=each, Date=noon % 10) for each in told]
    server.answers.append(answer())
    fetch.fetch(server.url, tmp_path / "file", ma.download(RAW, retries=4).limits, print)
    assert (pauses, (tmp_path / "file").read_bytes()) == ([7, 20, 0, 0], CSV)


NO_AMOUNT, NO_TABLE, LATER = b"id\n9\n", b'{"message": "try later"}', b"id,amount\n1,10\n2,20\n"


@pytest.mark.parametrize(
    ("mode", "sent", "ids"),
    [
        ("accumulate", [(DAY_1, CSV), (DAY_2, NO_AMOUNT), (DAY_3, CSV)], [1]),
        ("snapshot", [(DAY_1, CSV), (DAY_1, NO_TABLE), (DAY_1, LATER)], [1, 2]),
        ("file", [(DAY_1, NO_TABLE), (DAY_2, CSV), (DAY_3, LATER)], [1, 2]),
    ],
)
def test_a_good_download_ends_the_failure_of_a_bad_one(lake, server, monkeypatch, mode, sent, ids):
    feed = ma.silver("feed", source=RAW, columns={"id": "bigint", "amount": "bigint"}, mode=mode)
    for day, body in sent:
        on(day, monkeypatch)
        server.answers = [answer(body)]
        failed = failures(run(ma.download(RAW, url=server.url), feed))
        assert "column" in failed[0] if body in (NO_AMOUNT, NO_TABLE) else not failed
    assert lake.rows("silver/feed", "id") == ids
    health = find_health(lake.run_of(feed))
    assert {each.state for each in health.tables.values()} == {"published"}
    assert {check.outcome for each in health.checks().values() for check in each} == {"passed"}
    assert lake.rows("quarantine/feed", "id") == []
    [aside] = lake.landing.glob("feed/.unusable/*/*")
    assert aside.read_bytes() in (NO_AMOUNT, NO_TABLE)


def test_a_secret_url_is_used_and_never_shown(lake, server, monkeypatch, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("FEED_URL", server.url.replace("//", f"//me:{SECRET}@") + f"?k={SECRET}")
    server.answers = [
        answer(status=503),
        answer(status=302, Location=f"/signed?s={SECRET}"),
        answer(gzip.compress(CSV), Content_Encoding="gzip"),
    ]
    result = run(ma.download(RAW, url_env="FEED_URL"))
    assert lake.rows("bronze/feed", "id", "amount") == [("1", "10")]
    assert server.requests[-1] == (f"/signed?s={SECRET}", "Basic bWU6aHVudGVyMg==")
    assert SECRET not in repr([result.all_events, result.dagster_run, caplog.text])
    assert SECRET not in "".join(capfd.readouterr())


def test_run_config_overrides_the_url(lake, server, monkeypatch):
    server.answers = [answer(status=404)]
    monkeypatch.setenv("OTHER_URL", f"{server.url}3")
    for config in ({"url": f"{server.url}2"}, {"url_env": "OTHER_URL"}, {"url_env": "UNSET_URL"}):
        run(ma.download(RAW, url=server.url), **config)
    assert [path for path, _ in server.requests] == ["/file2", "/file3"]
    assert "has no URL" in failures(run(ma.download(RAW)))[0]


def test_the_schedule_starts_stopped_in_the_projects_zone():
    defs = definitions(RAW, timezone="Asia/Tokyo", downloads=[sales_download(RAW)])
    schedule = defs.resolve_schedule_def("download_feed_schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 3 * * *", "Asia/Tokyo")
    assert schedule.default_status == dg.DefaultScheduleStatus.STOPPED


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"into": "other"}, "would not read"),
        ({"suffix": ".txt"}, "would not read"),
        ({"into": "feed/../.."}, "below the landing folder"),
        ({"into": "feed/2025-01-01"}, "holds a date"),
        ({"url": "feed.csv"}, "not a URL"),
        ({"timeout": 0}, "above 0"),
    ],
)
def test_a_bad_declaration_is_refused(options, cause):
    with pytest.raises(ma.DeclarationError, match=rf"test_downloads.py:\d+\): .*{cause}"):
        ma.download(RAW, **options)


def test_definitions_do_not_import_httpx():
    code = "import sys, medallion_assets.definitions; sys.exit('httpx' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
