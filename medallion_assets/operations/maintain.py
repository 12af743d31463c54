"""Maintenance of every table that loads and streams have written."""

import re
from collections.abc import Iterator

from medallion_assets.declarations.tables import Silver
from medallion_assets.errors import MedallionError
from medallion_assets.lakehouse.corrections_log import CORRECTIONS
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.maintenance import Maintained, maintain_table
from medallion_assets.lakehouse.results_log import RESULTS
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.loads.run import Run
from medallion_assets.loads.silver.state import reserve_of


def maintain(run: Run, keep_days: int | None = None) -> list[Maintained]:
    """Every version that was current in the last `keep_days` stays readable.

    With no number, each table keeps the days that it remembers, or 7. A table that fails does not
    stop the others: pass the result to `require_no_errors`.
    """
    done: list[Maintained] = []
    for writer, assets in _tables_by_writer(run):
        with run.lakehouse.explained(), run.lakehouse.lock(writer):
            done += filter(None, (_attempt(run.lakehouse, asset, keep_days) for asset in assets))
    return done


def require_no_errors(done: list[Maintained]) -> None:
    if errors := [f"{each.table} was not maintained: {each.error}" for each in done if each.error]:
        raise MedallionError("\n".join(errors))


def _attempt(lakehouse: Lakehouse, asset: str, keep_days: int | None) -> Maintained | None:
    try:
        with lakehouse.explained():
            stored = lakehouse.open(asset)
            return maintain_table(stored, keep_days) if stored.exists else None
    except MedallionError as error:
        return Maintained(asset, error=str(error))


def _tables_by_writer(run: Run) -> Iterator[tuple[str, list[str]]]:
    for table in run.project.tables:
        reserve = reserve_of(table) if isinstance(table, Silver) else None
        yield table.asset, list(filter(None, (table.asset, table.quarantine, reserve)))
    for entry in list(run.lakehouse.root.entries(private_folder("silver"))):
        if stream := re.fullmatch(r".*/silver/(\w+)/checkpoint/metadata", entry.path):
            yield f"silver/{stream[1]}", [f"silver/{stream[1]}", f"quarantine/{stream[1]}"]
    for log in (RESULTS, CORRECTIONS):
        yield log, [log]
