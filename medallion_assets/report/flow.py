"""Where each bronze table's rows are now, from the counts that Delta and the ledgers keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from medallion_assets.declarations.tables import Bronze, Silver
from medallion_assets.operations.health.tables import Health
from medallion_assets.report.subject import Subject


@dataclass(frozen=True, kw_only=True)
class SilverFlow:
    """`pending` rows are in bronze, and their load is blocked or has yet to run."""

    source: str
    table: str | None = None
    last_load: date | None
    bronze: int
    kept: int = 0
    open: int = 0
    discarded: int = 0
    superseded: int = 0
    pending: int = 0


def silver_flows(subjects: Sequence[Subject], health: Health) -> list[SilverFlow]:
    """One for each silver table, and then one for each bronze table that none reads."""
    flows = [_flow(s, s.table.source) for s in subjects if isinstance(s.table, Silver)]
    return flows + [
        SilverFlow(source=table.asset, last_load=own.last_load, bronze=own.rows or 0)
        for table, own in health.tables.items()
        if isinstance(table, Bronze) and not health.run.project.readers_of(table)
    ]


def _flow(subject: Subject, source: Bronze) -> SilverFlow:
    quarantined = subject.quarantine.rows if subject.quarantine else Counter()
    judged_ids = {each for load in subject.loads.values() for each in load.deliveries}
    arrived: Counter[date] = Counter()
    judged: Counter[date] = Counter()
    for delivery in subject.ledger.deliveries:
        arrived[delivery.load_date] += delivery.rows
        if delivery.id in judged_ids and delivery.load_date not in subject.blocks:
            judged[delivery.load_date] += delivery.rows
    placed = subject.stored.rows + quarantined
    superseded = judged - placed
    return SilverFlow(
        source=source.asset,
        table=subject.table.asset,
        last_load=max(arrived, default=None),
        bronze=arrived.total(),
        kept=subject.stored.rows.total(),
        open=subject.open.rows,
        discarded=subject.open.discarded,
        superseded=superseded.total(),
        pending=(arrived - placed - superseded).total(),
    )
