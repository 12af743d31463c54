"""The warnings about a load's files: headings that came or went, and files passed over."""

import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from pyspark.sql import functions as F

from medallion_assets.declarations import checks, names
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult
from medallion_assets.engine.expressions import col, records
from medallion_assets.loads.silver.arrivals import bronze_rows
from medallion_assets.loads.silver.files import Intake
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.quality.parsing.json_text import pick
from medallion_assets.sources.binding import symbols
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Delivery

_HEADINGS_NAMED = 10
_ROWS_PEEKED_AT = 1_000


def skipped_copies(stored: StoredSilver, intake: Intake, day: date) -> CheckResult:
    taken = stored.feed.known(intake.taken[day].deliveries if day in intake.taken else ())
    notices = {
        each.path: f"{each.path} was skipped, as it has the same bytes as {original.path} of "
        f'{original.load_date}. If its rows count too, declare mode="accumulate"'
        for each in taken
        if (original := intake.selection.copies.get(each.id))
    }
    return _result(checks.COPIES, len(taken), notices)


def latest_file(stored: StoredSilver, intake: Intake, day: date) -> CheckResult:
    """Paths sort as text, which puts `10.csv` before `9.csv`, and `a (1).csv` before `a.csv`."""

    def by_number(delivery: Delivery) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(30), delivery.path)

    taken = stored.feed.known(intake.taken[day].deliveries if day in intake.taken else ())
    usable = [d for d in taken if stored.table.mode == "latest" and not stored.feed.problem(d)]
    notices = {
        each.path: f"{each.path} may be the newest, but {last.path} sorts after it and counts. "
        "Name the files so that they sort by time"
        for last in usable
        if last.id in intake.selection.live
        for each in usable
        if each.digest != last.digest
        and each.path != last.path
        and (each.id > last.id or by_number(each) > by_number(last))
    }
    return _result(checks.LATEST_FILE, len(taken), notices)


def changed_headings(stored: StoredSilver, intake: Intake) -> dict[date, CheckResult]:
    """Each file that counts is held against the usable delivery before it."""
    feed, live = stored.feed, intake.live_on(intake.dates)
    usable = [d for d in feed.in_order if not (feed.problem(d) or feed.is_blank(d) or d.empty_list)]
    previous = {new.id: old for old, new in itertools.pairwise(usable)}
    pairs = [(previous[each.id], each) for each in live if each.id in previous]
    keys = _picked_keys(stored, list({each.id: each for pair in pairs for each in pair}.values()))

    notices: defaultdict[date, dict[str, str]] = defaultdict(dict)
    for old, new in pairs:
        before, after = (_headings(stored, each) for each in (old, new))
        if old.id in keys and new.id in keys:
            before, after = before | keys[old.id], after | keys[new.id]
        changes = [_listed("new", after, before, feed), _listed("gone", before, after, feed)]
        if any(changes):
            said = "; ".join(filter(None, changes))
            other = "its earlier version" if old.path == new.path else old.path
            notices[new.load_date][new.path] = f"{new.path} differs from {other}: {said}"
    files = [each.load_date for each in live]
    return {day: _result(checks.HEADINGS, files.count(day), notices[day]) for day in intake.dates}


def _headings(stored: StoredSilver, delivery: Delivery) -> dict[str, str]:
    """As the file spells them, by a spelling that case and spacing do not change."""
    headings = stored.ledger.headers[delivery.header].headings
    return {
        names.match_key(each) + symbols(each): each.strip() for each in headings if each.strip()
    }


def _picked_keys(stored: StoredSilver, deliveries: Sequence[Delivery]) -> dict[int, dict[str, str]]:
    """For each delivery with rows, the keys that `source=` picks and some row of it has."""
    bindings = map(stored.feed.binding, deliveries)
    cells = {cell for each in bindings for found in each.sources.values() for cell in found}
    picks = {str(at): cell for at, cell in enumerate(cells) if cell.path}
    unsure = [each for each in deliveries if each.rows]
    keys: dict[int, dict[str, str]] = {each.id: {} for each in unsure}
    # Picking is slow, and most keys show in a file's first rows.
    for rows in (col(names.SOURCE_ROW) <= _ROWS_PEEKED_AT, F.lit(True)):
        if picks and unsure:
            seen = (F.max(pick(col(c.column), c.path).has_key).alias(n) for n, c in picks.items())
            grouped = bronze_rows(stored.bronze, unsure).where(rows).groupBy(names.DELIVERY)
            for row in records(grouped.agg(*seen)):
                found = (cell for name, cell in picks.items() if row[name])
                keys[row[names.DELIVERY]] = {str(cell): cell.spelt for cell in found}
            unsure = [each for each in unsure if len(keys[each.id]) < len(picks)]
    return keys


def _listed(change: str, one: Mapping[str, str], other: Mapping[str, str], feed: Feed) -> str:
    """Near a sensitive column, an undeclared heading is only counted: it may be a value."""
    changed = [heading for key, heading in one.items() if key not in other]
    declared = {names.match_key(each) for column in feed.table.columns for each in column.headings}
    found = [f'"{h}"' for h in changed if not feed.discreet or names.match_key(h) in declared]
    if unnamed := len(changed) - len(found):
        found.append(f"{unnamed:,} undeclared heading(s)")
    return f"{change} {names.first_few(found, _HEADINGS_NAMED)}" if found else ""


def _result(check: checks.Check, files: int, notices: Mapping[str, str]) -> CheckResult:
    samples = [{names.SOURCE_FILE: path, names.REASON: why} for path, why in notices.items()]
    reason = ". ".join(list(notices.values())[:SAMPLE_SIZE]) or None
    return CheckResult(
        replace(check, reason=reason), files, len(notices), samples=tuple(samples[:SAMPLE_SIZE])
    )
