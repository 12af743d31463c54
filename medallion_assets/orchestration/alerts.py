"""What to tell a webhook: each failed check, once."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from html import escape
from urllib.parse import quote

from medallion_assets.declarations.results import CheckResult, LoadReport, Outcome
from medallion_assets.lakehouse.lakehouse import private_folder
from medallion_assets.layers.run import Run
from medallion_assets.orchestration import outbox

_WEBHOOK = "MEDALLION_ALERT_WEBHOOK"
_OUTCOMES = {"error": {Outcome.FAILED}, "warn": {Outcome.FAILED, Outcome.WARNED}}


class Alerts:
    """An alert holds no row's values, and fails no load. One that cannot be sent is kept."""

    def __init__(self) -> None:
        self._senders: dict[str, outbox.Sender] = {}

    def send(self, reports: Iterable[LoadReport], run: Run, warn: Callable[[str], None]) -> None:
        if not os.environ.get(_WEBHOOK):
            return
        severity = (os.environ.get("MEDALLION_ALERT_ON") or "error").lower()
        if severity not in _OUTCOMES:
            warn('MEDALLION_ALERT_ON is "error" or "warn". Alerting on errors.')
        for report in reports:
            with _only_warning(warn):
                _keep_new(report, _OUTCOMES.get(severity, _OUTCOMES["error"]), run)
        self.send_pending(run, warn)

    def send_pending(self, run: Run, warn: Callable[[str], None]) -> None:
        """Sends the alerts that are kept, whichever table or process they came from."""
        if webhook := os.environ.get(_WEBHOOK):
            sender = self._senders.setdefault(webhook, outbox.Sender(webhook))
            with _only_warning(warn):
                if cause := sender.send_kept(run.lakehouse):
                    warn(
                        f"An alert was not sent: {cause} It is kept, and a later load sends it. "
                        f"If this goes on, check {_WEBHOOK}."
                    )


@contextmanager
def _only_warning(warn: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # whatever it is, the load stands; its text may hold the URL
        cause = type(error).__name__
        warn(f"An alert was not sent ({cause}). Check {_WEBHOOK}, and the lakehouse's disk.")


def _keep_new(report: LoadReport, outcomes: set[Outcome], run: Run) -> None:
    """A failure is new unless the check's last result on that load date had the same counts."""
    if not report.results:
        return
    root, folder = run.lakehouse.root, f"{private_folder(report.asset)}/alerts"
    path = f"{folder}/{report.load_date}.json"
    with run.lakehouse.lock(f"{report.asset}/alerts"):
        sent: dict[str, list[int]] = {}
        with suppress(FileNotFoundError, ValueError):  # damage costs a repeated alert, no more
            sent = json.loads(root.read(path))
        before = dict(sent)
        for result in report.results:
            name, counts = result.check.name, [result.failed, result.total]
            if result.outcome not in outcomes:
                sent.pop(name, None)
            elif sent.get(name) != counts:
                outbox.keep(_message(report, result, run.id), run.lakehouse)
                sent[name] = counts
        if sent != before:
            root.write(path, json.dumps(sent).encode())


def _message(report: LoadReport, result: CheckResult, run_id: str) -> dict[str, object]:
    dagster = os.environ.get("MEDALLION_DAGSTER_URL") or "http://127.0.0.1:3000"
    link = f"{dagster.rstrip('/')}/runs/{quote(run_id)}"
    # Slack reads <...> as a link or a mention unless it is escaped.
    text = escape(f"{report.asset} {result.outcome} on {report.load_date}. {result.summary}", False)
    return {
        "text": f"{text} <{link}|Open the run>",
        "table": report.asset,
        "load_date": report.load_date.isoformat(),
        "rule": result.check.name,
        "outcome": result.outcome,
        "total": result.total,
        "passed": result.passed,
        "failed": result.failed,
        "dropped": result.dropped,
        "run_url": link,
    }
