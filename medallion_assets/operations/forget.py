"""Withdraws a wrong delivery from bronze. The tables below follow at their next load."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Bronze
from medallion_assets.engine.expressions import col, delivered_in
from medallion_assets.errors import MedallionError
from medallion_assets.lakehouse import publish
from medallion_assets.loads.run import Run
from medallion_assets.sources.ledger import Delivery, Ledger


@dataclass(frozen=True)
class Withdrawal:
    """`copies` are the deliveries with the same bytes that stay, and so may keep its rows."""

    path: str
    deliveries: dict[Bronze, list[Delivery]]
    copies: dict[Bronze, list[Delivery]]

    @property
    def caveat(self) -> str | None:
        copies = sorted({(d.load_date, d.path) for each in self.copies.values() for d in each})
        listed = names.first_few([f"{path} on {day}" for day, path in copies])
        if not copies:
            return None
        return f"The same bytes also came as {listed}. Those stay, and so do their rows."


def plan_withdrawal(file: str, load_date: date | None, run: Run) -> Withdrawal:
    """Every version of `file`, or those of one load date. It may start with the landing folder."""
    bronzes = [table for table in run.project.tables if isinstance(table, Bronze)]
    ledgers = {table: Ledger.of(run.lakehouse.open(table.asset)) for table in bronzes}
    known = {path for ledger in ledgers.values() for path in ledger.latest}
    whole = str(Path(file).resolve()) if run.landing.is_local else file
    path = file if file in known else whole.removeprefix(f"{run.landing.url()}/")
    if path not in known:
        guess = names.nearest(file, known)
        hint = f'Did you mean "{guess}"?' if guess else "Give its path below the landing folder."
        raise MedallionError(f"No table holds a delivery of {file}. {hint}")
    with suppress(FileNotFoundError):
        run.landing.entry(path)
        raise MedallionError(
            f"{path} is still in the landing folder, and would be loaded again. Remove it first."
        )
    found = {
        table: [d for d in ledger.deliveries if d.path == path and load_date in (None, d.load_date)]
        for table, ledger in ledgers.items()
    }
    if not any(found.values()):
        raise MedallionError(f"{path} was not delivered on {load_date}.")
    found = {table: each for table, each in found.items() if each}
    copies = {table: _copies_of(each, ledgers[table]) for table, each in found.items()}
    return Withdrawal(path, found, copies)


def _copies_of(deliveries: list[Delivery], ledger: Ledger) -> list[Delivery]:
    ids, digests = {d.id for d in deliveries}, {d.digest for d in deliveries if d.rows}
    return [d for d in ledger.deliveries if d.digest in digests and d.id not in ids]


def rows_at_stake(withdrawal: Withdrawal, run: Run) -> Counter[str]:
    """How many rows of the deliveries each bronze, silver and quarantine table holds."""
    counts: Counter[str] = Counter()
    for table, deliveries in withdrawal.deliveries.items():
        counts[table.asset] = sum(delivery.rows for delivery in deliveries)
        files = [names.file_id(delivery.digest) for delivery in deliveries]
        days = {delivery.load_date for delivery in deliveries}
        for reader in run.project.readers_of(table):
            for stored in map(run.lakehouse.open, (reader.asset, reader.quarantine)):
                counts[stored.asset] = 0
                if stored.rows:
                    rows = stored.read(days)  # starts the session, which a Column needs
                    theirs = F.substring_index(col(names.ROW_ID), "-", 1).isin(files)
                    counts[stored.asset] = rows.where(theirs).count()
    return counts


def withdraw(withdrawal: Withdrawal, run: Run) -> None:
    for table, deliveries in withdrawal.deliveries.items():
        ids, days = {each.id for each in deliveries}, {each.load_date for each in deliveries}
        with run.lakehouse.explained(), run.lakehouse.writing(table.asset) as stage:
            stored = run.lakehouse.open(table.asset)
            others = stage.write(stored.read(days).where(~delivered_in(ids)))
            publish.replace(stored, others, days, Ledger.of(stored).without(ids))
