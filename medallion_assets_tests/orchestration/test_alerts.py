import logging
import time

import pytest

import medallion_assets as ma
from medallion_assets.declarations.checks import FILES
from medallion_assets.declarations.results import CheckResult, LoadResult
from medallion_assets.orchestration import outbox
from medallion_assets.orchestration.alerts import Alerts
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1
from medallion_assets_tests.orchestration.running import definitions, materialize

SMALL = ma.expect_or_fail("small", "amount < 100", reason="Too large <!channel>")


def test_a_failure_alerts_once_until_it_is_mended_and_breaks_again(lake, webhook, caplog):
    caplog.set_level(logging.DEBUG)
    defs = definitions(items(rules=[SMALL, POSITIVE]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,500", "2,-1")
    first = materialize(defs, DAY_1)
    materialize(defs, DAY_1)
    link = f"http://127.0.0.1:3000/runs/{first.run_id}"
    [message] = webhook
    assert message["text"] == (
        "silver/items failed on 2025-01-01. small: Too large &lt;!channel&gt; (1 of 2 rows). "
        f"<{link}|Open the run>"
    )
    assert (message["rule"], message["failed"], message["run_url"]) == ("small", 1, link)
    for amount in (5, 500):
        lake.deliver("items/2025-01-01.csv", "id,amount", f"1,{amount}", "2,-1")
        materialize(defs, DAY_1)
    assert len(webhook) == 2
    assert "s3cret" not in caplog.text


def test_an_error_alerts_once_without_its_text_and_names_what_is_held_back(lake, webhook):
    @ma.gold(inputs=[items()])
    def largest(rows):
        return rows.limit(int(f"about {rows.first().amount}"))

    lake.deliver("items/2025-01-01.csv", "id,amount", "1,98765")
    defs = definitions(total_of(largest))
    for _ in range(2):
        assert not materialize(defs, DAY_1).success
    [message] = webhook
    assert (message["state"], message["holds_back"]) == ("blocked", ["gold/total"])
    assert "98765" not in message["text"]


def test_warnings_and_bad_files_alert_when_asked(lake, webhook, monkeypatch):
    monkeypatch.setenv("MEDALLION_ALERT_ON", "warn")
    lake.deliver("items/2025-01-01.csv", "id,amount", "2,-1")
    lake.deliver("items/2025-01-01.json", "[{")
    materialize(definitions(items(rules=[POSITIVE])), DAY_1)
    assert {(each["rule"], each["outcome"]) for each in webhook} == {
        ("positive", "warned"),
        ("files", "failed"),
    }


def test_a_dead_webhook_fails_no_load_and_any_load_sends(lake, webhook, troubles, monkeypatch):
    monkeypatch.setenv("MEDALLION_ALERT_ON", "warn")
    lake.deliver("items/2025-01-01.csv", "id,amount", "2,-1")
    troubles += [404] * 9
    assert materialize(definitions(items(rules=[POSITIVE])), DAY_1).success
    assert webhook == []
    troubles.clear()
    materialize(definitions(ma.bronze("other", files="other/*.csv")), DAY_1)
    assert [each["table"] for each in webhook] == ["silver/items"]


def tell(alerts, lake, *tables):
    """Reports a failure of each table, and returns the warnings."""
    warnings, failed = [], (CheckResult(FILES, 1, 1),)
    reports = [LoadResult(asset=f"bronze/{t}", load_date=DAY_1, results=failed) for t in tables]
    alerts.send(reports, lake.run_of(items("a"), items("b")), warnings.append)
    return warnings


def test_it_waits_out_passing_trouble(lake, webhook, troubles):
    troubles += [429, 502, "drop"]
    began = time.monotonic()
    assert tell(Alerts(), lake, "a", "b") == []
    assert time.monotonic() - began > 0.3
    assert [each["table"] for each in webhook] == ["bronze/a", "bronze/b"]


def test_a_silent_webhook_rests_and_then_gets_each_alert_once(lake, webhook, troubles, monkeypatch):
    monkeypatch.setattr(outbox, "SILENT_SECONDS", 0.2)
    troubles += ["hang"] * 5
    alerts = Alerts()
    for table in "aab":
        [warning] = tell(alerts, lake, table)
        assert "silent" in warning
    assert (webhook, troubles.pop(), troubles) == ([], "hang", [])
    now = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + outbox.REST_SECONDS)
    monkeypatch.setattr(outbox, "SILENT_SECONDS", 5)
    for each in (alerts, Alerts()):
        each.send_pending(lake.run_of(items()), pytest.fail)
        assert [message["table"] for message in webhook] == ["bronze/a", "bronze/b"]


def test_a_refused_message_holds_up_no_other(lake, webhook, troubles):
    troubles += [400, 200, 400]
    assert "400" in tell(Alerts(), lake, "a", "b")[0]
    assert "400" in tell(Alerts(), lake)[0]
    assert [each["table"] for each in webhook] == ["bronze/b"]
