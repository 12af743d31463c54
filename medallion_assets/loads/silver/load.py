"""One load of a silver table: which dates to judge, and whether to publish or block them."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Silver
from medallion_assets.errors import LoadError
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.results_log import record_results
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.blocks import Block
from medallion_assets.loads.failures import blocking_on_error, failed_checks
from medallion_assets.loads.refusals import newly_unusable, unusable_history
from medallion_assets.loads.run import Run
from medallion_assets.loads.silver.draft import Draft, draft_silver
from medallion_assets.loads.silver.planning import Plan, inputs_of, plan_load, undelivered_dates
from medallion_assets.loads.silver.stale_children import stale_dates
from medallion_assets.loads.silver.state import SilverState, StoredSilver
from medallion_assets.quality.silver_rows import self_references


@dataclass
class _Dates:
    """
    Attributes:
        asked: They take their new deliveries, and the load fails if one of them does.
        needed: The same, but they keep the deliveries that they have.
        retried: They take their new deliveries, and are left out if they fail.
        stale: The same, but they keep the deliveries that they have.
    """

    asked: set[date]
    needed: set[date]
    retried: set[date]
    stale: set[date]


def load_silver(table: Silver, load_date: date, run: Run) -> list[LoadResult]:
    """Judges `load_date`, and every other date that this or a changed parent affects.

    Returns a report for each judged date, that of `load_date` first.
    """
    with run.lakehouse.writing(table.asset) as stage:
        stored = StoredSilver(table, run)
        stored.upgrade_corrections()
        inputs = inputs_of(stored, load_date, plan_load(stored, [load_date]))
        blocked = stored.blocks.read()
        unfinished = Block.unfinished(inputs, stored.logic.plan)
        with blocking_on_error(table, stored.blocks, load_date, unfinished, run):
            dates = _dates_to_judge(stored, load_date, blocked)
            reports, published = _publish_or_block(stored, load_date, dates, stage)

        outdated = set(stored.outdated_dates()) - {d for d, r in reports.items() if not r.error}
        record_results(run.lakehouse, run.id, reports.values())
        for day in published:
            stored.blocks.lift(day)
    return [replace(reports.pop(load_date), outdated=tuple(sorted(outdated))), *reports.values()]


def _dates_to_judge(stored: StoredSilver, load_date: date, blocked: Mapping[date, Block]) -> _Dates:
    run, loads = stored.run, stored.state.loads
    dates = _Dates({load_date}, stored.torn_dates(blocked), set(), set())
    if stored.is_rebuilt:
        dates.needed |= {
            *loads,
            *stored.silver.rows,
            *(stored.quarantine.rows.keys() - blocked.keys()),
        }
    if stored.is_rebuilt and not loads:  # its state is lost, or is of another bronze table
        dates.asked |= stored.silver.rows.keys()
    if run.full_refresh or (stored.is_rebuilt and not loads):
        dates.retried = stored.ledger.load_dates | blocked.keys()
    elif run.replay == stored.table.asset:
        dates.retried, dates.stale = set(blocked), loads.keys() - blocked.keys()
    else:
        dates.retried = _retried_dates(stored, blocked, load_date)
        # Were a date left out for waiting for consent, the loss could get through bit by bit.
        dates.stale = set() if stored.is_rebuilt else stale_dates(stored) - _at_fault(blocked)
    dates.retried -= dates.asked
    dates.stale -= dates.asked
    return dates


def _at_fault(blocked: Mapping[date, Block]) -> set[date]:
    """The blocked dates whose quarantine shows the rows that block them."""
    return {day for day, block in blocked.items() if not block.for_loss}


def _retried_dates(
    stored: StoredSilver, blocked: Mapping[date, Block], load_date: date
) -> set[date]:
    """Other dates whose work cannot wait for a run of their own."""
    mended = {
        day
        for day in blocked.keys() - {load_date}
        if blocked[day].plan != stored.logic.plan
        or blocked[day].inputs != inputs_of(stored, day, plan_load(stored, [day, load_date]))
    }
    start, ledger = stored.run.project.start, stored.ledger
    early = {day for day in (*ledger.load_dates, *stored.state.loads, *blocked) if day < start}
    if early:
        early &= undelivered_dates(stored) | blocked.keys()
    # Their published files are gone, unusable or read anew, so what replaces those comes now.
    unsettled = {each.load_date for each in newly_unusable(stored, stored.state.live)}
    for day, load in stored.state.loads.items():
        known = stored.known(load.live)
        if len(known) < len(load.live) or any(map(ledger.is_read_anew, known)):
            unsettled.add(day)
    return mended | early | (unsettled - blocked.keys() if not stored.is_rebuilt else unsettled)


def _publish_or_block(
    stored: StoredSilver, load_date: date, dates: _Dates, stage: Stage
) -> tuple[dict[date, LoadResult], frozenset[date]]:
    """Leaves out the dates that fail, until the rest can be published or none is left.

    Returns the reports, and the dates whose deliveries were published.
    """
    reports: dict[date, LoadResult] = {}
    while True:
        plan = _plan(stored, dates.asked | dates.retried, dates.needed | dates.stale)
        refusal = unusable_history(stored, plan.selection.live)
        if refusal and not stored.run.accepts_loss(stored.table.asset):
            raise LoadError(refusal)
        stored.feed.require_declared_columns()
        lead = load_date if load_date in dates.asked else max(plan.judged)
        draft = draft_silver(stored, plan, lead, stage)
        if not draft.failing:
            _publish(stored, plan, draft)
            return draft.reports | reports, plan.admitted

        culprits = _culprits(draft, lead, dates)
        reports |= _block(stored, plan, draft, culprits)
        if lead in culprits and not _others_may_go_on(stored, draft, dates, culprits):
            return reports, frozenset()
        dates.asked -= culprits
        dates.retried -= culprits
        dates.stale -= culprits


def _others_may_go_on(
    stored: StoredSilver, draft: Draft, dates: _Dates, culprits: set[date]
) -> bool:
    """A replay is asked of every date, and a damaged table must be mended whichever is blocked."""
    run, wanted = stored.run, dates.asked | dates.retried | dates.stale
    # Where the state is lost, nothing could stand in for the rows of a date that is left out.
    irreplaceable = stored.silver.rows.keys() - stored.state.loads.keys()
    return (
        (run.replay == stored.table.asset or stored.is_damaged)
        and draft.rows_are_at_fault
        and bool(wanted & culprits and (wanted - culprits or dates.needed))
        and culprits.isdisjoint(irreplaceable)
    )


def _plan(stored: StoredSilver, admitted: set[date], also: set[date]) -> Plan:
    plan = plan_load(stored, admitted, also)
    if self_references(stored.table) and any(
        day in plan.loads or day in stored.state.loads for day in plan.judged
    ):
        return plan_load(stored, admitted, also | stored.state.loads.keys())
    return plan


def _culprits(draft: Draft, lead: date, dates: _Dates) -> set[date]:
    """The dates to block. The leading one is spared if leaving out others may let it through."""
    if optional := draft.failing & (dates.retried | (dates.stale - dates.needed)) - {lead}:
        return optional
    if (others := dates.retried - {lead}) and not draft.rows_are_at_fault:
        return others
    return draft.failing | {lead}


def _block(
    stored: StoredSilver, plan: Plan, draft: Draft, culprits: set[date]
) -> dict[date, LoadResult]:
    """Silver stays as it was. The quarantine shows the rows that are at fault, if any are."""
    reports = {}
    failing = [draft.reports[day] for day in sorted(draft.failing)]
    for day in sorted(culprits):
        block = failed_checks(stored.table, day, failing, stored.run)
        arrived = plan.live_on([day])
        new = [each for each in arrived if each.id not in stored.state.live]
        facts = {
            "inputs": inputs_of(stored, day, plan),
            "plan": stored.logic.plan,
            "for_loss": draft.only_loses,
            "files": block.files or tuple(each.path for each in new or arrived),
        }
        stored.blocks.set(day, block.model_copy(update=facts))
        reports[day] = replace(draft.reports[day], error=block.cause)
    if not draft.only_loses and not stored.quarantine.damage:
        stored.quarantine.rebuilding = False  # or the other dates' rows would go
        stored.quarantine = publish.replace(stored.quarantine, draft.quarantine, culprits)
    return reports


def _publish(stored: StoredSilver, plan: Plan, draft: Draft) -> None:
    clock = stored.table.processed_at
    reserve = stored.reserve
    if reserve.exists or draft.reserve.rows:
        reserve = publish.replace(reserve, draft.reserve, draft.rewritten, ignoring=clock)
    still_blocked = _at_fault(stored.blocks.read()) - plan.admitted
    quarantine = publish.replace(stored.quarantine, draft.quarantine, plan.judged - still_blocked)
    changed = publish.changed_dates(stored.silver, draft.kept, draft.rewritten, clock)
    # Other dates lose only rows whose key a newer row has taken.
    may_lose_keys = changed & plan.judged & stored.silver.rows.keys()
    state = SilverState(
        shape=stored.shape,
        source=stored.bronze.id,
        reads_origin=stored.reads_origin,
        last_fix=stored.corrections.last_fix,
        loads=plan.loads,
        parents=stored.parents,
        epoch=uuid.uuid4().hex if may_lose_keys or not stored.state.epoch else stored.state.epoch,
        parent_epochs=stored.parent_epochs,
        quarantine=quarantine.revisions,
        reserve=reserve.revisions,
    )
    publish.replace_changed(stored.silver, draft.kept, changed, state)
