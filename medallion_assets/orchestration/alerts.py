"""What to tell a webhook: each failed check, and each load that an error stopped, once."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from html import escape
from urllib.parse import quote

from medallion_assets.declarations.results import CheckResult, LoadResult, Outcome
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.run import Run
from medallion_assets.operations.health.tables import TableHealth, find_health
from medallion_assets.orchestration import outbox

_WEBHOOK = "MEDALLION_ALERT_WEBHOOK"
_ERROR = "(error)"  # no rule can have this name
_OUTCOMES = {"error": {Outcome.FAILED}, "warn": {Outcome.FAILED, Outcome.WARNED}}


class Alerts:
    """An alert holds no row's values, and fails no load. One that cannot be sent is kept."""

    def __init__(self) -> None:
        self._senders: dict[str, outbox.Sender] = {}

    def send(self, loads: Iterable[LoadResult], run: Run, warn: Callable[[str], None]) -> None:
        if not os.environ.get(_WEBHOOK):
            return
        severity = (os.environ.get("MEDALLION_ALERT_ON") or "error").lower()
        if severity not in _OUTCOMES:
            warn('MEDALLION_ALERT_ON is "error" or "warn". Alerting on errors.')
        for load in loads:
            with _only_warning(warn):
                _keep_new(load, _OUTCOMES.get(severity, _OUTCOMES["error"]), run)
        self.send_pending(run, warn)

    def are_pending(self, run: Run) -> bool:
        return bool(os.environ.get(_WEBHOOK) and outbox.kept(run.lakehouse))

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


def _keep_new(load: LoadResult, outcomes: set[Outcome], run: Run) -> None:
    """A failure is new unless the last load of that date had the same counts, or the same error."""
    if load.held_back_by:  # the table above it has had its alert
        return
    root, folder = run.lakehouse.root, f"{private_folder(load.asset)}/alerts"
    path = f"{folder}/{load.load_date}.json"
    with run.lakehouse.lock(f"{load.asset}/alerts"):
        sent: dict[str, object] = {}
        with suppress(FileNotFoundError, ValueError):  # damage costs a repeated alert, no more
            sent = json.loads(root.read(path))
        judged = {_ERROR, *(result.check.name for result in load.results)}
        now = {name: mark for name, mark in sent.items() if name not in judged}
        broken = {each.check.name: each for each in load.results if each.outcome in outcomes}
        now |= {name: [each.failed, each.total] for name, each in broken.items()}
        if load.error and not load.results:
            now[_ERROR] = fingerprint(load.error)
        of_table = {_ERROR, *(name for name in broken if broken[name].check.of_whole_table)}
        untold = now.keys() - of_table if load.repeats else now.keys()
        if new := [name for name in now if name in untold and now[name] != sent.get(name)]:
            table = next(each for each in run.project.tables if each.asset == load.asset)
            own = find_health(replace(run, engine_free=True, full_refresh=False), [table])
            for name in new:
                message = _message(load, broken.get(name), own.tables[table], run.id)
                outbox.keep(message, run.lakehouse)
        if now != sent:
            root.write(path, json.dumps(now).encode())


def _message(
    load: LoadResult, result: CheckResult | None, health: TableHealth, run_id: str
) -> dict[str, object]:
    """With no `result`, it is of an error, whose text may quote a row and so stays in the run."""
    dagster = os.environ.get("MEDALLION_DAGSTER_URL") or "http://127.0.0.1:3000"
    link = f"{dagster.rstrip('/')}/runs/{quote(run_id)}"
    outcome = result.outcome if result else Outcome.FAILED
    held = [table.asset for table in health.holds_back]
    text = f"{load.asset} {outcome} on {load.load_date}. "
    text += f"{result.summary}." if result else "An error stopped the load."
    text += f" Held back: {', '.join(held)}." if held else ""
    counts = ("total", "passed", "failed", "dropped")
    return {
        # Slack reads <...> as a link or a mention unless it is escaped.
        "text": f"{escape(text, quote=False)} <{link}|Open the run>",
        "table": load.asset,
        "load_date": load.load_date.isoformat(),
        "state": health.load_dates.get(load.load_date, health.state),
        "holds_back": held,
        "rule": result and result.check.name,
        "outcome": outcome,
        **{name: getattr(result, name, 0) for name in counts},
        "run_url": link,
    }
