"""What a command's loads came to: rows by table, the leading reasons, and the errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from datetime import date

from medallion_assets.cli.output import say, show_table
from medallion_assets.declarations.checks import FILE_WARNINGS, checks_of
from medallion_assets.declarations.names import (
    MAX_LOSS_CHECK,
    MAX_REJECTED_CHECK,
)
from medallion_assets.declarations.results import CheckResult, Counts, LoadResult, Outcome
from medallion_assets.declarations.tables import Gold
from medallion_assets.declarations.wording import dates
from medallion_assets.loads.run import Run
from medallion_assets.orchestration.loader import LoadedDate, latest_reports, users_errors
from medallion_assets.orchestration.runtime import with_ways_out

_LEADING_REASONS = 8


def has_warnings(reports: Iterable[LoadResult]) -> bool:
    return any(r.outcome == Outcome.WARNED for report in reports for r in report.results)


def show_summary(done: list[LoadedDate], run: Run) -> None:
    """What each load reports of a whole table counts once, as it was last reported."""
    tables = run.project.tables
    whole_gold = {t.asset for t in tables if isinstance(t, Gold) and not t.per_load}
    whole = {(t.asset, c.name) for t in tables for c in checks_of(t) if c.of_whole_table}
    in_order = [report for loaded in done for report in loaded.reports]
    newest = {r.asset: r for r in in_order if r.asset in whole_gold}
    counted = [
        r
        for r in latest_reports(done)
        if newest.get(r.asset, r) is r and not r.asset.startswith("bronze/")
    ]
    _show_counts(counted)
    results = [
        (r.asset, result)
        for r in counted
        for result in r.results
        if (r.asset, result.check.name) not in whole
    ]
    of_tables = {
        (r.asset, result.check.name): (r.asset, result)
        for r in in_order
        for result in r.results
        if (r.asset, result.check.name) in whole
    }
    _show_reasons([*results, *of_tables.values()])
    show_errors(done, run)


def _show_counts(reports: list[LoadResult]) -> None:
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


def show_errors(done: list[LoadedDate], run: Run) -> None:
    """Each error once, and after a table's last, the ways to mend it."""
    failed = [report for report in latest_reports(done) if report.error]
    explained = {report.asset for report in failed if not report.held_back_by}
    places: defaultdict[str, defaultdict[str, set[date]]] = defaultdict(lambda: defaultdict(set))
    for report in failed:
        brief = f"It is held back until {report.held_back_by} is mended."
        error = brief if report.held_back_by in explained else str(report.error)
        places[error][report.asset].add(report.load_date)
    for day, errors in users_errors(done).items():
        for error in errors:
            places[error]["The run"].add(day)
    last_error = {asset: error for error, assets in places.items() for asset in assets}
    for error, assets in places.items():
        subjects = " and ".join(f"{asset} on {dates(days)}" for asset, days in assets.items())
        say(f"\n{subjects} failed:", "bold red")
        ending = [table for table in run.project.tables if last_error.get(table.asset) == error]
        say(with_ways_out(error, ending, run))
