"""What only the engine can tell of a silver table's functions."""

import io
from contextlib import redirect_stdout, suppress

from medallion_assets.declarations.tables import Silver
from medallion_assets.loads.logic import plan_version
from medallion_assets.loads.run import Logic, Run
from medallion_assets.loads.sensitive.discretion import quietly
from medallion_assets.loads.silver.arrivals import no_arrivals
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.transform import reads_origin


def logic_of(table: Silver, run: Run) -> Logic:
    if table not in run.logic:
        run.logic[table] = Logic(plan_version(table, run), _reads_origin(table, run))
    return run.logic[table]


def _reads_origin(table: Silver, run: Run) -> bool | None:
    if table.transform is None:
        return False
    typed = parse_columns(no_arrivals(table, run.lakehouse.spark), table, InferredFormats())
    # A load reports the fault.
    with suppress(Exception), redirect_stdout(io.StringIO()), quietly(table, run):
        return reads_origin(typed, table)
    return None
