"""What a command's loads came to: rows by table, the leading reasons, and the errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from datetime import date

from medallion_assets.cli.output import say, show_table
from medallion_assets.declarations.checks import FILE_WARNINGS
from medallion_assets.declarations.names import (
    MAX_LOSS_CHECK,
    MAX_REJECTED_CHECK,
)
from medallion_assets.declarations.results import CheckResult, Counts, LoadResult, Outcome
from medallion_assets.declarations.tables import Gold
from medallion_assets.declarations.wording import dates
from medallion_assets.loads.run import Run
from medallion_assets.orchestration.loader import Done
from medallion_assets.orchestration.runtime import with_ways_out

_LEADING_REASONS = 8


def has_warnings(loads: Iterable[LoadResult]) -> bool:
    return any(r.outcome == Outcome.WARNED for load in loads for r in load.results)


def show_summary(done: Done, run: Run) -> None:
    """What speaks of a whole table counts once, as it was last found."""
    whole_gold = {t.asset for t in run.project.tables if isinstance(t, Gold) and not t.per_load}
    loads = {
        (each.asset, None if each.asset in whole_gold else each.load_date): each
        for each in done.results
        if not each.asset.startswith("bronze/")
    }.values()
    _show_counts(loads)
    results = {
        (each.asset, result.check.name, result.check.of_whole_table or each.load_date): result
        for each in loads
        for result in each.results
    }
    _show_reasons([(asset, result) for (asset, *_), result in results.items()])
    show_errors(done, run)


def _show_counts(loads: Iterable[LoadResult]) -> None:
    rows: defaultdict[str, Counts] = defaultdict(Counts)
    for load in loads:
        if not load.error or (load.results and load.asset.startswith("silver/")):
            label = f"{load.asset} (not published)" if load.error else load.asset
            rows[label] += load.counts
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


def show_errors(done: Done, run: Run) -> None:
    """Each error once, and after a table's last, the ways to mend it."""
    failed = [load for load in done.results if load.error]
    explained = {load.asset for load in failed if not load.held_back_by}
    places: defaultdict[str, defaultdict[str, set[date]]] = defaultdict(lambda: defaultdict(set))
    for load in failed:
        brief = f"It is held back until {load.held_back_by} is mended."
        error = brief if load.held_back_by in explained else str(load.error)
        places[error][load.asset].add(load.load_date)
    for day, errors in done.users_errors.items():
        for error in errors:
            places[error]["The run"].add(day)
    last_error = {asset: error for error, assets in places.items() for asset in assets}
    for error, assets in places.items():
        subjects = " and ".join(f"{asset} on {dates(days)}" for asset, days in assets.items())
        say(f"\n{subjects} failed:", "bold red")
        ending = [table for table in run.project.tables if last_error.get(table.asset) == error]
        say(with_ways_out(error, ending, run))
