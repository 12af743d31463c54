"""Loss needs consent: finds the rows that a load would take away, or double, unasked."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import checks, names
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, Outcome
from medallion_assets.engine.expressions import col, delivered_in, hash_of, records
from medallion_assets.loads.audit import Audit
from medallion_assets.loads.compile import schema_of
from medallion_assets.loads.plan import Unit
from medallion_assets.loads.silver.arrivals import file_of_delivery, file_of_row
from medallion_assets.loads.silver.files import Intake
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.loads.steps import Merged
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


def newly_unusable(stored: StoredSilver, live: Collection[int]) -> list[Delivery]:
    """The published deliveries, among `live`, that today's declaration cannot use."""
    loads = stored.state.loads.values()
    usable = (each for load in loads for each in load.live if each not in load.unusable)
    published = (each for each in stored.feed.known(usable) if each.id in live and each.rows)
    return [each for each in published if stored.feed.binding(each).problem]


def unusable_history(stored: StoredSilver, live: Collection[int]) -> str | None:
    if not (lost := newly_unusable(stored, live)):
        return None
    newest = max(lost, key=lambda each: (each.load_date, each.id))
    return (
        f"As {stored.table.asset} is now declared ({stored.table.origin}), it cannot use "
        f"{some_paths(lost)}, which it has published: {sum(each.rows for each in lost):,} rows "
        f"would go to quarantine. {newest.path} {stored.feed.binding(newest).problem} "
        f'For a column that came later, since="{newest.load_date + timedelta(days=1)}" keeps all '
        f"these files. To let their rows go, use {how_to_consent(stored.table.asset)}."
    )


class Doubt(NamedTuple):
    """Files that could mean two things under the table's mode, and the rows in question."""

    load_date: date
    rows: int
    total: int
    reason: str


def audit_losses(
    stored: StoredSilver, intake: Intake, unit: Unit, merged: Merged, audit: Audit
) -> None:
    """Adds `max_loss` to the dates that take new input, or to those that are in doubt."""
    shrunk = _shrinkage(stored, intake, merged)
    doubts = list(_doubtful_deliveries(stored, intake, merged.judged.rows.frame))
    if (doubts or shrunk.outcome == Outcome.FAILED) and stored.run.accepts_loss(stored.table.asset):
        shrunk = replace(shrunk, check=replace(shrunk.check, tolerance=1, reason=None), samples=())
        audit.update(unit.lead, used_consent=True)
        # It covers one load, however many are loaded together.
        others = sorted({each.load_date for each in doubts}.intersection(unit.asked))[1:]
        doubts = [each for each in doubts if each.load_date in others]
    # Doubts explain any shrinking better, and name a better way out.
    for day in {each.load_date for each in doubts}:
        own = [each for each in doubts if each.load_date == day]
        reason = ". ".join(each.reason for each in own[:_FILES_NAMED])
        check = replace(shrunk.check, tolerance=0, reason=reason)
        audit.add(day, CheckResult(check, sum(d.total for d in own), sum(d.rows for d in own)))
    if not doubts:
        audit.add(unit.lead, replace(shrunk, check=replace(shrunk.check, of_whole_table=True)))
        for day in intake.taking - {unit.lead} if shrunk.outcome == Outcome.PASSED else ():
            audit.add(day, replace(shrunk, failed=0))


def _shrinkage(stored: StoredSilver, intake: Intake, merged: Merged) -> CheckResult:
    check, before = checks.max_loss(stored.table), stored.silver.rows.total()
    rows_after, quarantine = merged.table.rows.total(), merged.judged.rejected
    asked_for = stored.run.withdrawing and not _first_taken(stored, intake)
    if before < checks.FEWEST_ROWS or asked_for:
        check = replace(check, tolerance=1)
    result = CheckResult(check, before, max(before - rows_after, 0))
    if result.outcome == Outcome.PASSED:
        return result

    causes, samples = [], []
    if not stored.silver.damage:
        old = stored.silver.read()
        rejected = old.join(
            quarantine.frame.select(names.ROW_ID, names.RULES), names.ROW_ID, "inner"
        )
        rules = rejected.select(F.explode(names.RULES).alias("rule")).groupBy("rule").count()
        causes = [
            f"{row['count']:,} would go to quarantine for {row['rule']}"
            for row in records(rules.orderBy(F.desc("count"), "rule"))
        ]
        samples = _leaving(stored, old, merged.table.result())
    if superseded := [d for d in _published(stored) if d.id not in intake.selection.live]:
        newer = some_paths(_newly_live(stored, intake))
        instead = f", and those of {newer} come instead" if newer else ""
        causes.append(f"the rows of {some_paths(superseded)} would go{instead}")
    reason = (
        f"The table would shrink from {before:,} rows to {rows_after:,}"
        f"{': ' if causes else ''}{'; '.join(causes)}. {_IF_SENT_IN_ERROR}. If the loss is right, "
        "let it through with "
        f"{how_to_consent(stored.table.asset)}, or raise max_loss="
    )
    return replace(result, check=replace(check, reason=reason), samples=tuple(samples))


def _doubtful_deliveries(
    stored: StoredSilver, intake: Intake, judged: DataFrame
) -> Iterator[Doubt]:
    if stored.table.mode in (None, "append"):
        yield from _overwritten_files(stored, intake, judged)
    elif stored.table.mode == "snapshot":
        yield from _repeating_files(stored, intake, judged.where(~col(REJECTED)))


def _overwritten_files(stored: StoredSilver, intake: Intake, judged: DataFrame) -> Iterator[Doubt]:
    new = [each for each in _newly_live(stored, intake) if not stored.feed.problem(each)]
    suffixes = stored.state.suffixes
    replaced = {
        file_of_delivery(old, suffixes): old
        for old in _published(stored)
        if old.id not in intake.selection.live
        and old.rows >= checks.FEWEST_ROWS
        and _is_replaced(old, stored, intake)
    }
    if not replaced or stored.silver.damage:
        return
    old_rows = stored.silver.read({each.load_date for each in replaced.values()})
    if not (identity := _comparable_columns(stored, old_rows, judged)):
        return
    arriving = judged.where(delivered_in([each.id for each in new]))
    found = arriving.select(hash_of(arriving, identity).alias(_IDENTITY)).distinct()
    file = file_of_row().alias("file")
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


def _is_replaced(old: Delivery, stored: StoredSilver, intake: Intake) -> bool:
    versioned = stored.feed.versioned
    same_day = intake.taken[old.load_date].deliveries if old.load_date in intake.taken else ()
    return any(each > old.id and versioned[each] == versioned[old.id] for each in same_day)


def _repeating_files(stored: StoredSilver, intake: Intake, good: DataFrame) -> Iterator[Doubt]:
    # Copies that are live count on purpose, since the transform tells them apart.
    files = list(
        {each.digest: each for each in intake.selection.live.values() if each.rows}.values()
    )
    if len(files) < 2 or not _newly_live(stored, intake):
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
            max(intake.dates & intake.taken.keys()),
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
    if stored.silver.schema != schema_of(stored.table, stored.run):
        return []  # the declaration no longer tells which of the stored columns are sensitive
    shown = _comparable_columns(stored, old, whole)
    staying = whole.select(hash_of(whole, shown).alias(_IDENTITY))
    gone = old.join(staying, hash_of(old, shown) == col(_IDENTITY), "left_anti")
    first = gone.orderBy(names.LOAD_DATE, names.ROW_ID).limit(SAMPLE_SIZE)
    return records(first.select(*sample_columns(old, shown)))


def _published(stored: StoredSilver) -> list[Delivery]:
    return stored.feed.known(sorted(stored.state.live))


def _newly_live(stored: StoredSilver, intake: Intake) -> list[Delivery]:
    published = stored.state.live
    return [each for each in intake.selection.live.values() if each.id not in published]


def _first_taken(stored: StoredSilver, intake: Intake) -> set[int]:
    taken = {each for load in stored.state.loads.values() for each in load.deliveries}
    return intake.selection.live.keys() - taken
