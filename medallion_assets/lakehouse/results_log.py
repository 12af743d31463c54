"""`quality/results`: one row for each evaluation of each check, never changed afterwards."""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations.names import LOAD_DATE
from medallion_assets.declarations.results import CheckResult, LoadResult
from medallion_assets.declarations.rules import Rule
from medallion_assets.lakehouse.logs import append_to_log, read_log
from medallion_assets.lakehouse.store import Store, private_folder

RESULTS = "quality/results"
SCHEMA = pa.schema(
    {
        "run_id": pa.string(),
        "evaluated_at": pa.timestamp("us", "UTC"),
        "table": pa.string(),
        LOAD_DATE: pa.date32(),
        "rule": pa.string(),
        "condition": pa.string(),
        "action": pa.string(),
        "total": pa.int64(),
        "passed": pa.int64(),
        "failed": pa.int64(),
        "dropped": pa.int64(),
        "outcome": pa.string(),
        "samples": pa.string(),
        "measured": pa.float64(),
        "measure": pa.string(),
        "sensitivity": pa.string(),
    }
)


def record_results(
    lakehouse: Store,
    run_id: str,
    loads: Iterable[LoadResult],
    *,
    once: tuple[str, int] | None = None,
) -> None:
    now, rows = datetime.now(UTC), []
    private = defaultdict(list)
    for load in loads:
        for result in load.results:
            row = _row(load, result) | {"run_id": run_id, "evaluated_at": now}
            if result.private and row["measured"] is not None:
                private[load.asset].append(row)
            rows.append(row | {"measured": None} if result.private else row)
    for asset, own in private.items():
        append_to_log(lakehouse, _private_log(asset), pa.Table.from_pylist(own, SCHEMA))
    append_to_log(lakehouse, RESULTS, pa.Table.from_pylist(rows, SCHEMA), once=once)


def _row(load: LoadResult, result: CheckResult) -> dict[str, object]:
    return {
        "table": load.asset,
        LOAD_DATE: load.load_date,
        "rule": result.check.name,
        "condition": result.check.condition,
        "action": result.check.action,
        "total": result.total,
        "passed": result.passed,
        "failed": result.failed,
        "dropped": result.dropped,
        "outcome": result.outcome,
        "samples": json.dumps(result.samples, ensure_ascii=False),
        "measured": None if load.error else result.measured,
        "measure": result.measure,
        "sensitivity": load.sensitivity,
    }


def measurements(lakehouse: Store, asset: str, rule: Rule) -> dict[date, float]:
    """What a `steady` rule last measured of each published load date."""
    columns = ["evaluated_at", "table", LOAD_DATE, "condition", "measure", "measured"]
    schema = pa.schema(map(SCHEMA.field, columns))
    public, private = (
        read_log(lakehouse, log, schema, where=f"rule = '{rule.name}'")
        for log in (RESULTS, _private_log(asset))
    )
    # A private log moves with its table, and keeps the name that the table had.
    logged = pa.concat_tables([public.filter(pc.equal(public["table"], asset)), private])
    rows = logged.sort_by("evaluated_at").to_pylist()
    # An earlier release stored no `measure`, so its rows are known by their whole condition.
    alike = {rule.text, *(row["condition"] for row in rows if row["measure"] == rule.measure)}
    return {
        row[LOAD_DATE]: row["measured"]
        for row in rows
        if row["measured"] is not None and row["condition"] in alike
    }


def _private_log(asset: str) -> str:
    """The measurements that may be sensitive."""
    return f"{private_folder(asset)}/measured"
