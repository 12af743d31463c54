"""The deliveries of a bronze table, as the input of a silver one."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from pyspark.sql import DataFrame

from medallion_assets.declarations.conditions import Reconciles
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.series_conditions import NoOutliers
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.plan import Offer, Sizes, Unit
from medallion_assets.loads.silver.arrivals import read_arrivals
from medallion_assets.loads.state import Taken
from medallion_assets.quality.silver_rows import no_arrivals, self_references
from medallion_assets.sources.deliveries import Feed, Selection
from medallion_assets.sources.ledger import Delivery


@dataclass(frozen=True)
class Intake:
    """What every load date would hold once some have taken their new deliveries.

    Attributes:
        taking: Those dates.
        dates: The dates that are judged.
    """

    taken: Mapping[date, Taken]
    selection: Selection
    taking: Set[date]
    dates: Set[date] = frozenset()

    def live_on(self, load_dates: Collection[date]) -> list[Delivery]:
        return [each for each in self.selection.live.values() if each.load_date in load_dates]


@dataclass(frozen=True)
class Arrivals:
    """The bronze `rows` of the `deliveries` that count on the judged dates."""

    intake: Intake
    deliveries: Sequence[Delivery]
    rows: DataFrame


class Files:
    """All but `read` go by the ledger alone."""

    def __init__(self, feed: Feed, published: Mapping[date, Taken], bronze: StoredTable) -> None:
        self._feed, self._table, self._ledger = feed, feed.table, feed.ledger
        self._published = published
        self._bronze = bronze
        self._intake = cache(self._find_intake)

    def sizes(self) -> Sizes | None:
        failing = {type(rule.condition) for rule in self._table.rules if rule.action == Action.FAIL}
        if Reconciles in failing:
            return None  # the other table has loaded all its dates, so a part could not match it
        rows: Counter[date] = Counter()
        for each in self._ledger.deliveries:
            rows[each.load_date] += each.rows or 1  # a file of no rows can still replace some
        # Together, a snapshot would hide the one before it, and outliers could outvote the table.
        replaces = self._table.mode in ("snapshot", "latest", "file")
        return Sizes(rows, apart=replaces or NoOutliers in failing)

    def offer(self, taking: Set[date]) -> Offer:
        intake = self.intake(taking)
        live = intake.selection.live
        published = {each for load in self._published.values() for each in load.live}
        linked = set(self._published) if self_references(self._table) else set()
        if self._table.mode == "snapshot" and not published.issuperset(live):
            linked.update(each.load_date for each in live.values())  # to compare its files
        versions = {day: each.files_version for day, each in intake.taken.items()}
        return Offer(versions, intake.taking, linked)

    def read(self, unit: Unit) -> Arrivals:
        intake = self.intake(unit.taking, unit.dates)
        due, selection = intake.live_on(unit.dates), intake.selection
        self._feed.require_clear_mode(selection.live.values(), due)
        if not (due := [each for each in due if each.rows]):
            return Arrivals(intake, due, no_arrivals(self._table, self._bronze.store.spark))
        rows = read_arrivals(self._bronze, self._feed, due, selection.suffixes)
        return Arrivals(intake, due, rows)

    def intake(self, taking: Iterable[date], dates: Set[date] = frozenset()) -> Intake:
        return replace(self._intake(self._with_snapshot_members(set(taking))), dates=dates)

    def _find_intake(self, taking: frozenset[date]) -> Intake:
        feed, published = self._feed, self._published
        ids = {each for load in published.values() for each in load.deliveries}
        ids.update(each for day in taking for each in self._ledger.by_date.get(day, ()))
        lying = {day: load.lying for day, load in published.items() if feed.lying(day)}
        lying |= {day: feed.lying(day) for day in taking}
        selection = feed.select(ids, lying)

        by_date: dict[date, list[int]] = {day: [] for day, paths in lying.items() if paths}
        for delivery in feed.known(sorted(ids)):
            by_date.setdefault(delivery.load_date, []).append(delivery.id)
        taken = {}
        for day, own in sorted(by_date.items()):
            live = [each for each in own if each in selection.live]
            taken[day] = Taken(
                deliveries=tuple(own),
                lying=lying.get(day, ()),
                live=tuple(live),
                unusable=feed.unusable(live),
                suffixes={i: selection.suffixes[i] for i in live if i in selection.suffixes},
            )
        return Intake(taken, selection, taking)

    def _with_snapshot_members(self, dates: set[date]) -> frozenset[date]:
        """A snapshot is taken whole: also those of its files that came on earlier dates."""
        ledger = self._ledger
        newest = max({*self._published, *(dates & ledger.load_dates)}, default=None)
        if newest in dates and (paths := set(self._feed.lying(newest))):
            sent = (d for d in ledger.deliveries if d.path in paths and d.load_date <= newest)
            dates.update({each.path: each.load_date for each in sent}.values())
        return frozenset(dates)
