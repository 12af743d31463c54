"""The audit of a silver load: its rules, its counts and its built-in checks."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from pyspark.sql import functions as F

from medallion_assets.declarations import checks, names
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, Counts
from medallion_assets.declarations.rules import Action, Rule
from medallion_assets.engine.expressions import any_of, col, delivered_in
from medallion_assets.lakehouse.results_log import measurements
from medallion_assets.loads.audit import Audit, Series, Sums, sum_by_date
from medallion_assets.loads.plan import Unit
from medallion_assets.loads.sensitive import touches_sensitive
from medallion_assets.loads.silver.accounting import accounting, identity
from medallion_assets.loads.silver.arrivals import bronze_rows
from medallion_assets.loads.silver.files import Intake
from medallion_assets.loads.silver.losses import audit_losses, how_to_consent
from medallion_assets.loads.silver.notices import changed_headings, latest_file, skipped_copies
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.steps import Merged
from medallion_assets.quality.judge import REJECTED
from medallion_assets.quality.merging import CONFLICTING, WINS
from medallion_assets.quality.silver_rows import PLACE, WARN, as_stored, is_good, values_of
from medallion_assets.quality.tally import Offences, tally


def audit_silver(stored: StoredSilver, intake: Intake, unit: Unit, merged: Merged) -> Audit:
    table, judged = stored.table, merged.judged
    declared = {check.name for check in checks.checks_of(table)}
    of_files = [find for name, find in _FILE_CHECKS.items() if name in declared]
    audit = Audit(table.asset, judged.rows.frame, unit.dates)
    sums = _audit_rows(stored, merged, audit)
    for more in (_of_bronze(stored, intake), _of_moves(merged, audit), _of_kept(merged)):
        for day, own in more.items():
            sums[day].update(own)
    headings = changed_headings(stored, intake)
    for day in unit.dates:
        counts = Counts(
            rows_in=sums[day]["arrived"],
            kept=merged.table.staged.rows[day],
            warned=sums[day]["warned"],
            quarantined=judged.rejected.rows[day],
            superseded=sums[day]["in_superseded_files"] + sums[day]["losers"],
        )
        audit.update(day, counts=counts)
        if names.KEY_CONFLICTS_CHECK in declared:
            conflicts = audit.offences[day, names.KEY_CONFLICTS_CHECK]
            audit.add(day, conflicts.result(checks.KEY_CONFLICTS, judged.rows.rows[day]))
        audit.add(
            day,
            *(find(stored, intake, day) for find in of_files),
            headings[day],
            accounting(stored, intake, day, judged.rows.frame, counts, sums[day]),
            _max_rejected(stored, sums[day], audit.offences, day),
        )
    asked, series = unit.asked or [unit.lead], _series(stored, intake, unit, merged)
    audit.of_table(merged.table.result(), table.rules, stored.pinned.read, asked, series)
    if not audit.faulty:  # or the rows that a mended load would keep are not known yet
        audit_losses(stored, intake, unit, merged, audit)
    shifts = {
        day: Counts(kept=each["gain"], warned=each["warned_gain"], superseded=-each["gain"])
        for day, each in sums.items()
        if day not in unit.dates
    }
    outdated = tuple(day for day in stored.outdated_dates() if day not in unit.dates)
    audit.update(unit.lead, shifts=shifts, outdated=outdated)
    return audit


def _audit_rows(stored: StoredSilver, merged: Merged, audit: Audit) -> Sums:
    table = stored.table
    of_rows = [checks.Check.of(rule) for rule in table.rules if rule.on_rows]
    of_rows += [checks.TYPES, *([checks.KEY] if table.key else [])]
    shown = [*values_of(merged.judged.rows.frame), *PLACE, names.REASON]
    if touches_sensitive(table, stored.run):
        shown.append(names.MISTYPED)  # for `masked`, which drops it
    own = [r.name for r in table.rules if r.rejects and not isinstance(r.condition, References)]
    at_fault = any_of(
        F.array_contains(names.RULES, name) for name in (names.TYPES_CHECK, names.KEY_CHECK, *own)
    )
    own_faults = F.when(col(REJECTED), at_fault)
    return audit.of_rows(of_rows, shown, identities_out=identity(), own_faults=own_faults)


def _of_bronze(stored: StoredSilver, intake: Intake) -> Mapping[date, Counter[str]]:
    feed = stored.feed
    taken = [intake.taken[day] for day in intake.dates & intake.taken.keys()]
    deliveries = feed.known(each for load in taken for each in load.deliveries)
    if not any(delivery.rows for delivery in deliveries):
        return {}
    live = delivered_in([each for load in taken for each in load.live])
    return sum_by_date(
        bronze_rows(stored.bronze, deliveries),
        identities_in=F.when(live, identity()),
        arrived=F.lit(1),
        in_superseded_files=~live,
        in_faulty_files=delivered_in([each for load in taken for each in load.unusable]),
    )


def _of_moves(merged: Merged, audit: Audit) -> Mapping[date, Counter[str]]:
    """It also notes the rows that conflict."""
    if not merged.moves or not merged.moves.rows:
        return {}
    moves, gain = merged.moves.frame, F.when(col(WINS), 1).otherwise(-1)
    sums = sum_by_date(
        moves,
        losers=~col(WINS),
        conflicting=col(CONFLICTING),
        gain=gain,
        warned_gain=F.when(col(names.QUALITY_STATUS) == WARN, gain),
    )
    if any(each["conflicting"] for each in sums.values()):
        verdict = {
            names.RULES: F.array(F.lit(names.KEY_CONFLICTS_CHECK)),
            names.REASON: F.lit("A later row of its file has the same key and other values"),
        }
        conflicting = moves.where(col(CONFLICTING)).withColumns(verdict)
        audit.offences |= tally(conflicting, [*values_of(moves), *PLACE, names.REASON])
    return sums


def _of_kept(merged: Merged) -> Mapping[date, Counter[str]]:
    kept = merged.table.staged
    return sum_by_date(kept.frame, warned=col(names.QUALITY_STATUS) == WARN) if kept.rows else {}


def _series(stored: StoredSilver, intake: Intake, unit: Unit, merged: Merged) -> Series:
    """A load is measured before deduplication, so that later loads do not alter its measure."""
    live = {day: load for day, load in intake.taken.items() if load.live}
    versioned = stored.feed.versioned
    last_sent = {versioned[each]: day for day, load in live.items() for each in load.live}

    def is_whole(day: date) -> bool:
        files = (versioned[each] for each in live[day].deliveries)
        return stored.table.mode != "file" or all(last_sent.get(file, day) <= day for file in files)

    def history(rule: Rule) -> dict[date, float]:
        logged = measurements(stored.run.lakehouse, stored.table.asset, rule)
        return {day: value for day, value in logged.items() if day in intake.taken}

    return Series(
        day=unit.lead,
        judged=unit.dates,
        rows=as_stored(merged.judged.rows.frame, stored.table).where(is_good()),
        measurable=[day for day in unit.dates & live.keys() if is_whole(day)],
        history=history,
    )


def _max_rejected(
    stored: StoredSilver,
    sums: Counter[str],
    offences: defaultdict[tuple[date, str], Offences],
    day: date,
) -> CheckResult:
    """A file that lacks a column fails the `files` check, and does not hold up the others."""
    total = max(sums["rows"] - sums["in_faulty_files"], 0)
    rejected = max(sums["own_faults"] - sums["in_faulty_files"], 0)
    check = checks.max_rejected(stored.table)
    if total < checks.FEWEST_ROWS:
        check = replace(check, tolerance=1)
    dropping = (each for each in checks.checks_of(stored.table) if each.action != Action.WARN)
    leading = max((offences[day, each.name] for each in dropping), key=lambda found: found.count)
    over = total and rejected / total > check.tolerance
    return CheckResult(check, total, rejected, samples=leading.samples if over else ())


def _whole_snapshot(stored: StoredSilver, intake: Intake, day: date) -> CheckResult:
    """Counts files. Together they must have rows, and none may be unusable."""
    live = intake.live_on([day])
    problems = list(filter(None, map(stored.feed.problem, live)))
    is_empty = not any(each.rows for each in intake.selection.live.values())
    is_new = intake.selection.live.keys() != stored.state.live
    if is_empty and is_new and not problems and not stored.run.accepts_loss(stored.table.asset):
        consent = how_to_consent(stored.table.asset)
        problems = [f"{each.path} has no rows. To empty the table, use {consent}" for each in live]
    samples = tuple({names.REASON: problem} for problem in problems[:SAMPLE_SIZE])
    return CheckResult(checks.WHOLE_SNAPSHOT, len(live), len(problems), samples=samples)


_FILE_CHECKS = {
    names.SNAPSHOT_CHECK: _whole_snapshot,
    names.COPIES_CHECK: skipped_copies,
    names.LATEST_FILE_CHECK: latest_file,
}
