"""What a command's loads came to: rows by table, the leading reasons, and the errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from datetime import date

from medallion_assets.cli.output import say, show_table, some_dates
from medallion_assets.declarations.checks import FILE_WARNINGS
from medallion_assets.declarations.names import (
    MAX_LOSS_CHECK,
    MAX_REJECTED_CHECK,
)
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.results import CheckResult, Counts, LoadReport, Outcome
from medallion_assets.declarations.tables import Gold
from medallion_assets.layers.standing_results import judging_whole_table
from medallion_assets.orchestration.launcher import Finished, latest_reports

_LEADING_REASONS = 8


def has_warnings(reports: Iterable[LoadReport]) -> bool:
    return any(r.outcome == Outcome.WARNED for report in reports for r in report.results)


def show_summary(runs: list[Finished], project: Project) -> None:
    """What each load reports of a whole table counts once, as it was last reported."""
    whole_gold = {t.asset for t in project.tables if isinstance(t, Gold) and not t.per_load}
    reports = latest_reports(runs)
    newest = {r.asset: r for run in runs for r in run.reports if r.asset in whole_gold}
    counted = [
        r for r in reports if newest.get(r.asset, r) is r and not r.asset.startswith("bronze/")
    ]
    _show_counts(counted)
    whole = judging_whole_table(project)
    results = [
        (r.asset, result)
        for r in counted
        for result in r.results
        if not whole.get((r.asset, result.check.name))
    ]
    of_tables = {
        (r.asset, result.check.name): (r.asset, result)
        for run in runs
        for r in run.reports
        for result in r.results
        if whole.get((r.asset, result.check.name))
    }
    _show_reasons([*results, *of_tables.values()])
    show_errors(runs)


def _show_counts(reports: list[LoadReport]) -> None:
    rows: defaultdict[str, Counts] = defaultdict(Counts)
    for report in reports:
        if not report.error or (report.results and report.asset.startswith("silver/")):
            label = f"{report.asset} (not published)" if report.error else report.asset
            rows[label] += report.counts
    if rows:
        say()
        headings = ["table", "rows in", "kept", "warned", "quarantined", "superseded"]
        show_table(headings, ([label, *astuple(counts)] for label, counts in rows.items()))


def _show_reasons(results: list[tuple[str, CheckResult]]) -> None:
    reasons: Counter[tuple[str, ...]] = Counter()
    notices = []
    for asset, result in results:
        check = result.check
        if result.failed and any(check.name == each.name for each in FILE_WARNINGS):
            notices.append(f"{asset}, {check.name}: {check.reason}.")
        elif result.failed and check.name not in (MAX_REJECTED_CHECK, MAX_LOSS_CHECK):
            why = check.reason or f"Expected {check.condition}"
            reasons[asset, check.name, check.action, why] += result.failed
    if reasons:
        say()
        leading = reasons.most_common(_LEADING_REASONS)
        show_table(["rows", "table", "rule", "action", "reason"], ([n, *why] for why, n in leading))
        if others := len(reasons) - len(leading):
            say(f"... and {others} more; `medallion status` lists all.")
    if notices:
        more = [f"... and {others:,} more."] if (others := len(notices[_LEADING_REASONS:])) else []
        say("\n".join(["", *notices[:_LEADING_REASONS], *more]), "yellow")


def show_errors(runs: list[Finished]) -> None:
    places: defaultdict[str, defaultdict[str, set[date]]] = defaultdict(lambda: defaultdict(set))
    for report in latest_reports(runs):
        if report.error:
            places[report.error][report.asset].add(report.load_date)
    for finished in {run.load_date: run for run in runs}.values():
        for crash in finished.crashes:
            places[crash]["The run"].add(finished.load_date)
    shown: list[str] = []
    for error, dates in places.items():
        # A gold table quotes the cause of the block above it.
        brief = next(
            (error.removesuffix(f" It stopped on: {s}") for s in shown if s in error), error
        )
        subjects = " and ".join(f"{asset} on {some_dates(days)}" for asset, days in dates.items())
        say(f"\n{subjects} failed:", "bold red")
        say(brief)
        shown.append(error)
