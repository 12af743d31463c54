"""Refuses a load that would publish nothing, only because what it reads has yet to be loaded."""

from dataclasses import replace
from datetime import date

from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.wording import dates
from medallion_assets.errors import LoadError
from medallion_assets.loads.run import Run
from medallion_assets.operations.waiting import find_waiting


def require_inputs_loaded(table: Table, load_date: date, run: Run) -> None:
    """An input whose files all come later is rightly empty, in a run of many dates."""
    if isinstance(table, Bronze):
        return
    inputs = table.inputs if isinstance(table, Gold) else table.upstream[:1]
    stored = {each: run.lakehouse.open(each.asset) for each in inputs}
    empty = [each for each in inputs if not stored[each].rows]
    if isinstance(table, Silver):
        empty = [each for each in empty if not stored[each].exists]
    for each in empty:
        waiting = find_waiting(with_upstream([each]), replace(run, engine_free=True))
        if stored[each].exists and waiting.loaded[each]:  # it has loaded, and kept no row
            continue
        days = {day for days in waiting.unloaded.values() for day in days}
        days = {day for day in days if day <= run.project.today()}
        nothing_to_read = len(empty) == len(inputs) and not (run.backfill and stored[each].exists)
        if days and (nothing_to_read or (not stored[each].exists and min(days) <= load_date)):
            raise LoadError(
                f"{each.asset} has no rows yet, and its files of {dates(days)} wait. Launch the "
                "job load_waiting, or run `medallion run`."
            )
