"""Loss needs consent: finds the rows that a load would take away, or double, unasked."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import checks, names
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, LoadResult, Outcome
from medallion_assets.loads.silver.planning import Plan
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.quality.frames import col, delivered_in, hash_of, records
from medallion_assets.quality.judge import REJECTED
from medallion_assets.quality.silver_rows import values_of
from medallion_assets.quality.tally import sample_columns
from medallion_assets.sources.ledger import Delivery

_IDENTITY = "_identity"
_FILES_NAMED = 3
_IF_SENT_IN_ERROR = (
    "If a file was sent in error, replace it, or remove it and `medallion forget` it"
)


def how_to_consent(asset: str) -> str:
    return f"`medallion run --accept-loss {asset}`"


def some_paths(deliveries: Iterable[Delivery]) -> str:
    return names.first_few(sorted({each.path for each in deliveries}), _FILES_NAMED)


class Doubt(NamedTuple):
    """Files that could mean two things under the table's mode, and the rows in question."""

    load_date: date
    rows: int
    total: int
    reason: str


def with_losses(
    stored: StoredSilver,
    reports: Mapping[date, LoadResult],
    asked: Collection[date],
    shrunk: CheckResult,
    doubts: Sequence[Doubt],
) -> dict[date, LoadResult]:
    """The reports, with `max_loss` on those that were `asked` for or are in doubt."""
    needs_consent = bool(doubts) or shrunk.outcome == Outcome.FAILED
    consented = needs_consent and stored.run.accepts_loss(stored.table.asset)
    if consented:
        shrunk = replace(shrunk, check=replace(shrunk.check, tolerance=1, reason=None), samples=())
    results = dict.fromkeys(asked, shrunk)
    if doubts and not consented:  # they explain any shrinking better, and name a better way out
        results = {}
        for day in {each.load_date for each in doubts}:
            own = [each for each in doubts if each.load_date == day]
            reason = ". ".join(each.reason for each in own[:_FILES_NAMED])
            check = replace(shrunk.check, tolerance=0, reason=reason)
            results[day] = CheckResult(check, sum(d.total for d in own), sum(d.rows for d in own))
    return {
        day: replace(report, results=(*report.results, results[day]), used_consent=consented)
        if day in results
        else report
        for day, report in reports.items()
    }


def shrinkage(
    stored: StoredSilver, plan: Plan, rows_after: int, whole: DataFrame, quarantine: DataFrame
) -> CheckResult:
    """The result of `max_loss`. `whole` is the table as it would be published."""
    check, before = checks.max_loss(stored.table), stored.silver.rows.total()
    asked_for = stored.run.withdrawing and not _first_taken(stored, plan)
    if before < checks.FEWEST_ROWS or asked_for:
        check = replace(check, tolerance=1)
    result = CheckResult(check, before, max(before - rows_after, 0))
    if result.outcome == Outcome.PASSED:
        return result

    causes, samples = [], []
    if not stored.silver.damage:
        old = stored.silver.read()
        rejected = old.join(quarantine.select(names.ROW_ID, names.RULES), names.ROW_ID, "inner")
        rules = rejected.select(F.explode(names.RULES).alias("rule")).groupBy("rule").count()
        causes = [
            f"{row['count']:,} would go to quarantine for {row['rule']}"
            for row in records(rules.orderBy(F.desc("count"), "rule"))
        ]
        samples = _leaving(stored, old, whole)
    if superseded := [d for d in _published(stored) if d.id not in plan.selection.live]:
        newer = some_paths(_newly_live(stored, plan))
        instead = f", and those of {newer} come instead" if newer else ""
        causes.append(f"the rows of {some_paths(superseded)} would go{instead}")
    reason = (
        f"The table would shrink from {before:,} rows to {rows_after:,}"
        f"{': ' if causes else ''}{'; '.join(causes)}. {_IF_SENT_IN_ERROR}. If the loss is right, "
        "let it through with "
        f"{how_to_consent(stored.table.asset)}, or raise max_loss="
    )
    return replace(result, check=replace(check, reason=reason), samples=tuple(samples))


def doubtful_deliveries(stored: StoredSilver, plan: Plan, judged: DataFrame) -> Iterator[Doubt]:
    if stored.table.mode in (None, "append"):
        yield from _overwritten_files(stored, plan, judged)
    elif stored.table.mode == "snapshot":
        yield from _repeating_files(stored, plan, judged.where(~col(REJECTED)))


def _overwritten_files(stored: StoredSilver, plan: Plan, judged: DataFrame) -> Iterator[Doubt]:
    new = [each for each in _newly_live(stored, plan) if not stored.feed.problem(each)]
    suffixes = stored.state.suffixes
    replaced = {
        names.file_id(old.digest) + suffixes.get(old.id, ""): old
        for old in _published(stored)
        if old.id not in plan.selection.live
        and old.rows >= checks.FEWEST_ROWS
        and _is_replaced(old, stored, plan)
    }
    if not replaced or stored.silver.damage:
        return
    old_rows = stored.silver.read({each.load_date for each in replaced.values()})
    if not (identity := _comparable_columns(stored, old_rows, judged)):
        return
    arriving = judged.where(delivered_in([each.id for each in new]))
    found = arriving.select(hash_of(arriving, identity).alias(_IDENTITY)).distinct()
    file = F.regexp_replace(names.ROW_ID, r"^(\w+)-\d+", "$1").alias("file")
    matched = old_rows.join(found, hash_of(old_rows, identity) == col(_IDENTITY), "left")
    counts = matched.groupBy(file).agg(
        F.count("*").alias("published"), F.count(_IDENTITY).alias("kept")
    )
    for row in records(counts):
        old, published, kept = replaced.get(row["file"]), row["published"], row["kept"]
        if old and published >= checks.FEWEST_ROWS and kept * 2 < published:
            yield Doubt(
                old.load_date,
                published - kept,
                published,
                f"{old.path} was replaced, and keeps only {kept:,} of its {published:,} published "
                f"rows, by {'key' if stored.table.key else 'value'}. The other "
                f"{published - kept:,} would go. If each version brings more rows, declare "
                'mode="accumulate". If it is a mended file, let it through with '
                f"{how_to_consent(stored.table.asset)}",
            )


def _is_replaced(old: Delivery, stored: StoredSilver, plan: Plan) -> bool:
    versioned = stored.feed.versioned
    same_day = plan.loads[old.load_date].deliveries if old.load_date in plan.loads else ()
    return any(each > old.id and versioned[each] == versioned[old.id] for each in same_day)


def _repeating_files(stored: StoredSilver, plan: Plan, good: DataFrame) -> Iterator[Doubt]:
    # Copies that are live count on purpose, since the transform tells them apart.
    files = list({each.digest: each for each in plan.selection.live.values() if each.rows}.values())
    if len(files) < 2 or not _newly_live(stored, plan):
        return
    compared = _comparable_columns(stored, good, good)
    good = good.where(delivered_in([each.id for each in files]))
    if not stored.table.key:
        good = _without_file_names(good, compared)
    identity = hash_of(good, compared).alias(_IDENTITY)
    claims = good.select(identity, names.DELIVERY).distinct()
    sizes = [row["count"] for row in records(claims.groupBy(names.DELIVERY).count())]
    repeats = sum(sizes) - claims.select(_IDENTITY).distinct().count()
    # Were they all dumps of one table, each row outside the largest would be a repeat.
    if repeats * 2 > sum(sizes) - max(sizes, default=0):
        yield Doubt(
            max(plan.judged & plan.loads.keys()),
            repeats,
            sum(sizes),
            f"The files of one snapshot, {some_paths(files)}, mostly repeat each other: "
            f"{repeats:,} rows are in another of them too, by "
            f"{'key' if stored.table.key else 'value'}. Taken together, rows would be doubled, or "
            'deleted ones would stay. If each is the whole table, declare mode="latest". If they '
            f"are its parts, let them through with {how_to_consent(stored.table.asset)}. "
            f"{_IF_SENT_IN_ERROR}",
        )


def _without_file_names(rows: DataFrame, columns: Collection[str]) -> DataFrame:
    """A column that only records a row's file does not make it another row."""

    def names_file(name: str) -> Column:
        return col(name).contains(".") & col(names.SOURCE_FILE).endswith(col(name))

    texts = [name for name, kind in rows.dtypes if kind == "string" and name in columns]
    return (
        rows.withColumns({name: F.when(~names_file(name), col(name)) for name in texts})
        if texts
        else rows
    )


def _comparable_columns(stored: StoredSilver, one: DataFrame, other: DataFrame) -> list[str]:
    """The key; or the values, but for what a transform adds, which may be new in each load."""
    table, theirs = stored.table, dict(other.dtypes)
    shared = [n for n, kind in one.dtypes[: len(values_of(one))] if theirs.get(n) == kind]
    wanted = {name.casefold() for name in table.key or [c.name for c in table.columns]}
    chosen = [name for name in shared if name.casefold() in wanted]
    if table.key and len(chosen) == len(wanted):
        return chosen
    return shared if table.key or stored.feed.counts_copies else chosen or shared


def _leaving(stored: StoredSilver, old: DataFrame, whole: DataFrame) -> list[dict[str, str | None]]:
    if stored.silver.schema != stored.run.schemas[stored.table]:
        return []  # the declaration no longer tells which of the stored columns are sensitive
    shown = _comparable_columns(stored, old, whole)
    staying = whole.select(hash_of(whole, shown).alias(_IDENTITY))
    gone = old.join(staying, hash_of(old, shown) == col(_IDENTITY), "left_anti")
    first = gone.orderBy(names.LOAD_DATE, names.ROW_ID).limit(SAMPLE_SIZE)
    return records(first.select(*sample_columns(old, shown)))


def _published(stored: StoredSilver) -> list[Delivery]:
    return stored.known(sorted(stored.state.live))


def _newly_live(stored: StoredSilver, plan: Plan) -> list[Delivery]:
    published = stored.state.live
    return [each for each in plan.selection.live.values() if each.id not in published]


def _first_taken(stored: StoredSilver, plan: Plan) -> set[int]:
    taken = {each for load in stored.state.loads.values() for each in load.deliveries}
    return plan.selection.live.keys() - taken
