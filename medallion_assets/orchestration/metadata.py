"""Tables and check results as Dagster's metadata."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from typing import Any

import dagster as dg

from medallion_assets.declarations.results import CheckResult, LoadResult, Outcome
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.tables import Silver, Table
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import doubtful_headings, touches_sensitive
from medallion_assets.operations.health.checks import listing_command
from medallion_assets.orchestration.runtime import asset_key


class Materializations:
    """Those of one table and its quarantine, as they are stored now."""

    def __init__(self, table: Table, run: Run) -> None:
        self._table = table
        self._run = run
        self._opened: dict[str, tuple[StoredTable, dict[str, Any]]] = {}

    def of_load(self, load: LoadResult) -> Iterator[dg.AssetMaterialization]:
        """A blocked silver load writes only its quarantine."""
        table = self._table
        if not load.error:
            displaced = sum(max(shift.superseded, 0) for shift in load.shifts.values())
            remarks = {
                "superseded_on_other_dates": displaced,
                "dates_under_older_rules": len(load.outdated),
            }
            counts = asdict(load.counts) | {name: n for name, n in remarks.items() if n}
            yield self.of(table.asset, load.load_date, **counts)
        if table.quarantine and (not load.error or (isinstance(table, Silver) and load.results)):
            yield self.of(table.quarantine, load.load_date)

    def of(self, asset: str, day: date, **counts: int) -> dg.AssetMaterialization:
        if asset not in self._opened:
            # A full refresh that is blocked leaves a damaged quarantine as it was.
            stored = self._run.lakehouse.open(asset, rebuilding=self._run.full_refresh)
            self._opened[asset] = stored, self._of_whole_table(stored)
        stored, whole = self._opened[asset]
        metadata = {**whole, "dagster/partition_row_count": stored.rows[day], **counts}
        return dg.AssetMaterialization(asset_key(asset), partition=str(day), metadata=metadata)

    def _of_whole_table(self, stored: StoredTable) -> dict[str, Any]:
        unlisted = doubtful_headings(self._table, stored, self._run)
        guarded = touches_sensitive(self._table, self._run)
        columns = [
            dg.TableColumn(field.name, _type_name(field.dataType.simpleString(), guarded))
            for field in stored.schema
            if field.name not in unlisted
        ]
        return {
            "dagster/row_count": stored.rows.total(),
            "dagster/column_schema": dg.TableSchema(columns),
            "dagster/uri": stored.store.root.url(stored.asset),
        }


def _type_name(spelt: str, guarded: bool) -> str:
    """The fields of a struct may be named by a pivot, and so by values."""
    return spelt.partition("<")[0] if guarded and "struct<" in spelt else spelt


def check_fields(
    table: Table, result: CheckResult, day: date | None, outcome: str | None = None
) -> dict[str, Any]:
    """The arguments that a check's result and its evaluation share.

    A stored result brings its `outcome`, since the tolerance that it was judged by may be gone.
    """
    passed = (outcome or result.outcome) == Outcome.PASSED
    metadata: dict[str, Any] = {
        "condition": result.check.condition,
        "action": str(result.check.action),
        "total": result.total,
        "passed": result.passed,
        "failed": result.failed,
        "dropped": result.dropped,
    }
    if samples := result.worded_samples:
        metadata["sample_rows"] = dg.MetadataValue.table(
            [dg.TableRecord(dict(sample)) for sample in samples],
            dg.TableSchema([dg.TableColumn(name) for name in samples[0]]),
        )
    if result.failed and (command := listing_command(table, result.check, day)):
        metadata["list_the_rows"] = command
    blocking = result.check.action == Action.FAIL
    return {
        "check_name": result.check.name,
        "passed": passed,
        "severity": dg.AssetCheckSeverity.ERROR if blocking else dg.AssetCheckSeverity.WARN,
        "description": None if passed else result.summary,
        "metadata": metadata,
    }
