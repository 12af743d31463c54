"""What a silver table has yet to judge, from its state and bronze's ledger. It reads no rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

from medallion_assets.declarations.versions import declared_version, fingerprint, headings_version
from medallion_assets.loads.silver.state import Load, StoredSilver, differing
from medallion_assets.sources.deliveries import Selection
from medallion_assets.sources.ledger import Delivery

# A date is judged again when one of these changes. Its rules and corrections wait for its own run.
_FILE_FACTS = ("deliveries", "lying", "live", "unusable", "suffixes")


@dataclass(frozen=True)
class Plan:
    """`admitted` dates take their new deliveries; all `judged` dates are read from bronze."""

    admitted: frozenset[date]
    judged: frozenset[date]
    loads: dict[date, Load]
    selection: Selection

    def live_on(self, load_dates: Collection[date]) -> list[Delivery]:
        return [each for each in self.selection.live.values() if each.load_date in load_dates]


def plan_load(
    stored: StoredSilver, admitted: Collection[date], also: Collection[date] = ()
) -> Plan:
    """Judges `admitted` and `also`, and any date with a file that those supersede or revive."""
    before = stored.state.loads
    admitted = _with_snapshot_members(stored, admitted)
    ids = {each for load in before.values() for each in load.deliveries}
    ids.update(each for day in admitted for each in stored.ledger.by_date.get(day, ()))
    lying = {day: load.lying for day, load in before.items() if stored.lying(day)}
    lying |= {day: stored.lying(day) for day in admitted}
    selection = stored.feed.select(ids, lying)

    taken: defaultdict[date, list[Delivery]] = defaultdict(list)
    for delivery in stored.known(sorted(ids)):
        taken[delivery.load_date].append(delivery)
    judged, loads = {*admitted, *also}, {}
    if stored.table.mode == "snapshot" and not stored.state.live.issuperset(selection.live):
        judged.update(each.load_date for each in selection.live.values())  # to compare its files
    for day in sorted({*before, *taken, *lying}):
        old, new = before.get(day), _load(stored, taken[day], lying.get(day, ()), selection)
        if day in judged or not old or any(getattr(old, n) != getattr(new, n) for n in _FILE_FACTS):
            judged.add(day)
            old = new
        if old.deliveries or old.lying:
            loads[day] = old
    return Plan(frozenset(admitted), frozenset(judged), loads, selection)


def undelivered_dates(stored: StoredSilver) -> set[date]:
    """Load dates whose deliveries or corrections are not those that silver has judged."""
    settled, ledger = plan_load(stored, ()), stored.ledger
    taken = {day: (load.deliveries, load.lying) for day, load in settled.loads.items()}
    offered = {day: (ledger.by_date.get(day, ()), stored.lying(day)) for day in ledger.load_dates}
    corrected = {
        day
        for day, load in settled.loads.items()
        if load.corrections != _corrected(stored, load.live, settled.selection)
    }
    offered = {day: each for day, each in offered.items() if any(each)}
    return corrected | settled.judged | differing(taken, offered)


def inputs_of(stored: StoredSilver, load_date: date, plan: Plan) -> str:
    """The fingerprint of all, functions aside, that decides whether a date can be published."""
    live = plan.loads[load_date].live if load_date in plan.loads else ()
    rules = declared_version(stored.table), stored.table.max_loss
    return fingerprint(live, _corrected(stored, live, plan.selection), rules, stored.parents)


def _load(
    stored: StoredSilver, taken: list[Delivery], lying: tuple[str, ...], selection: Selection
) -> Load:
    """As it would be published today."""
    live = tuple(each.id for each in taken if each.id in selection.live)
    return Load(
        deliveries=tuple(each.id for each in taken),
        lying=lying,
        live=live,
        unusable=stored.unusable(live),
        suffixes={each: selection.suffixes[each] for each in live if each in selection.suffixes},
        version=declared_version(stored.table),
        plan=stored.logic.plan,
        corrections=_corrected(stored, live, selection),
        headings=headings_version(stored.table),
    )


def _with_snapshot_members(stored: StoredSilver, admitted: Collection[date]) -> set[date]:
    """A snapshot is taken whole: also those of its files that came on earlier dates."""
    dates, ledger = set(admitted), stored.ledger
    newest = max({*stored.state.loads, *(dates & ledger.load_dates)}, default=None)
    if newest in dates and (paths := set(stored.lying(newest))):
        sent = (d for d in ledger.deliveries if d.path in paths and d.load_date <= newest)
        dates.update({each.path: each.load_date for each in sent}.values())
    return dates


def _corrected(stored: StoredSilver, live: Iterable[int], selection: Selection) -> str:
    return stored.corrections.version(stored.known(live), selection.suffixes)
