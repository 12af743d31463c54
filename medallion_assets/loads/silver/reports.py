"""The counts and check results of each judged load date, all taken from data."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import checks, names
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, Counts, LoadResult
from medallion_assets.declarations.rules import Action
from medallion_assets.lakehouse.staging import Staged
from medallion_assets.loads.sensitive import touches_sensitive
from medallion_assets.loads.silver.accounting import accounting, identity
from medallion_assets.loads.silver.arrivals import bronze_rows
from medallion_assets.loads.silver.losses import how_to_consent
from medallion_assets.loads.silver.notices import changed_headings, latest_file, skipped_copies
from medallion_assets.loads.silver.planning import Plan
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.quality.deduplicate import CONFLICTING, PROMOTED
from medallion_assets.quality.frames import any_of, col, delivered_in, records
from medallion_assets.quality.judge import REJECTED
from medallion_assets.quality.silver_rows import values_of
from medallion_assets.quality.tally import Offences, tally

Sums = defaultdict[date, Counter[str]]


@dataclass(frozen=True, kw_only=True)
class Piles:
    judged: Staged
    quarantine: Staged
    moves: Staged
    kept: Staged


def report_dates(
    stored: StoredSilver, plan: Plan, piles: Piles, load_date: date
) -> dict[date, LoadResult]:
    table = stored.table
    sums = _count(stored, plan, piles)
    offences = _offences(piles, sums, guarded=touches_sensitive(table, stored.run))
    table_rules = {names.MAX_LOSS_CHECK, *(rule.name for rule in table.rules if not rule.on_rows)}
    headings = changed_headings(stored, plan)
    reports = {}
    for day in sorted(plan.judged):
        counts = Counts(
            rows_in=sums[day]["arrived"],
            kept=piles.kept.rows[day],
            warned=sums[day]["warned"],
            quarantined=piles.quarantine.rows[day],
            superseded=sums[day]["in_superseded_files"] + sums[day]["demoted"],
        )
        special = {
            names.ACCOUNTING_CHECK: accounting(
                stored, plan, day, piles.judged.frame, counts, sums[day]
            ),
            names.HEADINGS_CHECK: headings[day],
            names.LATEST_FILE_CHECK: latest_file(stored, plan, day),
            names.COPIES_CHECK: skipped_copies(stored, plan, day),
            names.MAX_REJECTED_CHECK: _max_rejected(stored, sums[day], offences, day),
            names.SNAPSHOT_CHECK: _whole_snapshot(stored, plan, day),
        }
        results = tuple(
            special.get(check.name)
            or offences[day, check.name].result(check, piles.judged.rows[day])
            for check in checks.checks_of(table)
            if check.name not in table_rules
        )
        reports[day] = LoadResult(asset=table.asset, load_date=day, counts=counts, results=results)
    shifts = {
        day: Counts(
            kept=sums[day]["gain"], warned=sums[day]["warned_gain"], superseded=-sums[day]["gain"]
        )
        for day in piles.moves.rows.keys() - plan.judged
    }
    return reports | {load_date: replace(reports[load_date], shifts=shifts)}


def _count(stored: StoredSilver, plan: Plan, piles: Piles) -> Sums:
    sums: Sums = defaultdict(Counter)

    def add(frame: DataFrame, **terms: Column) -> None:
        totals = (F.sum(term.cast("bigint")).alias(name) for name, term in terms.items())
        for row in records(frame.groupBy(names.LOAD_DATE).agg(*totals)):
            sums[row[names.LOAD_DATE]].update({name: row[name] or 0 for name in terms})

    feed = stored.feed
    loads = [plan.loads[day] for day in plan.judged & plan.loads.keys()]
    deliveries = [feed.ledger.by_id[each] for load in loads for each in load.deliveries]
    live_ids = [each for load in loads for each in load.live]
    if any(delivery.rows for delivery in deliveries):
        live = delivered_in(live_ids)
        add(
            bronze_rows(stored.bronze, deliveries),
            identities_in=F.when(live, identity()),
            arrived=F.lit(1),
            in_superseded_files=~live,
            in_faulty_files=delivered_in(
                [i for i in live_ids if feed.problem(feed.ledger.by_id[i])]
            ),
        )
    if piles.judged.rows:
        own_faults = [names.TYPES_CHECK, names.KEY_CHECK] + [
            rule.name
            for rule in stored.table.rules
            if rule.rejects and not isinstance(rule.condition, References)
        ]
        at_fault = any_of(F.array_contains(names.RULES, name) for name in own_faults)
        add(
            piles.judged.frame,
            identities_out=identity(),
            judged=F.lit(1),
            rejected=F.when(col(REJECTED), at_fault),
        )
    if piles.moves.rows:
        gain = F.when(col(PROMOTED), 1).otherwise(-1)
        add(
            piles.moves.frame,
            demoted=~col(PROMOTED),
            conflicting=col(CONFLICTING),
            gain=gain,
            warned_gain=F.when(F.size(names.RULES) > 0, gain),
        )
    if piles.kept.rows:
        add(piles.kept.frame, warned=col(names.QUALITY_STATUS) == "WARN")
    return sums


def _offences(
    piles: Piles, sums: Sums, *, guarded: bool
) -> defaultdict[tuple[date, str], Offences]:
    shown = [*values_of(piles.judged.frame), names.SOURCE_FILE, names.SOURCE_ROW, names.REASON]
    judged = [*shown, names.MISTYPED] if guarded else shown  # for `masked`, which drops it
    offences = tally(piles.judged.frame, judged) if piles.judged.rows else defaultdict(Offences)
    if any(each["conflicting"] for each in sums.values()):
        verdict = {
            names.RULES: F.array(F.lit(names.KEY_CONFLICTS_CHECK)),
            names.REASON: F.lit("A later row of its file has the same key and other values"),
        }
        offences |= tally(piles.moves.frame.where(col(CONFLICTING)).withColumns(verdict), shown)
    return offences


def _max_rejected(
    stored: StoredSilver,
    sums: Counter[str],
    offences: defaultdict[tuple[date, str], Offences],
    day: date,
) -> CheckResult:
    """A file that lacks a column fails the `files` check, and does not hold up the others."""
    total = max(sums["judged"] - sums["in_faulty_files"], 0)
    rejected = max(sums["rejected"] - sums["in_faulty_files"], 0)
    check = checks.max_rejected(stored.table)
    if total < checks.FEWEST_ROWS:
        check = replace(check, tolerance=1)
    dropping = (each for each in checks.checks_of(stored.table) if each.action != Action.WARN)
    leading = max((offences[day, each.name] for each in dropping), key=lambda found: found.count)
    over = total and rejected / total > check.tolerance
    return CheckResult(check, total, rejected, samples=leading.samples if over else ())


def _whole_snapshot(stored: StoredSilver, plan: Plan, day: date) -> CheckResult:
    """Counts files. Together they must have rows, and none may be unusable."""
    live = plan.live_on([day])
    problems = list(filter(None, map(stored.feed.problem, live)))
    is_empty = not any(each.rows for each in plan.selection.live.values())
    is_new = plan.selection.live.keys() != stored.state.live
    if is_empty and is_new and not problems and not stored.run.accepts_loss(stored.table.asset):
        consent = how_to_consent(stored.table.asset)
        problems = [f"{each.path} has no rows. To empty the table, use {consent}" for each in live]
    samples = tuple({names.REASON: problem} for problem in problems[:SAMPLE_SIZE])
    return CheckResult(checks.WHOLE_SNAPSHOT, len(live), len(problems), samples=samples)
