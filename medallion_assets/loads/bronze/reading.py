"""Reads landed files into staged bronze rows, and enters them in the ledger."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from typing import TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Bronze
from medallion_assets.declarations.versions import reading_version
from medallion_assets.engine.expressions import col, delivered_in, hash_of, records
from medallion_assets.lakehouse.staging import Stage, Staged
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.run import Run
from medallion_assets.sources import tasks
from medallion_assets.sources.headers import name_columns
from medallion_assets.sources.ledger import Delivery, Ledger
from medallion_assets.sources.readers.rows import Layout
from medallion_assets.storage import Entry

Work = TypeVar("Work")
_BYTES_PER_TASK = 64 << 20
_LEAST_BYTES_PER_FILE = 128 << 10  # opening a file costs about as much as reading this


def deliver(
    table: Bronze,
    due: Mapping[Entry, date],
    ledger: Ledger,
    stored: StoredTable,
    stage: Stage,
    run: Run,
) -> tuple[Staged, Ledger]:
    """The rows of those `due` files that differ from their latest delivery, and the new ledger."""
    entered, readings = _enter(due, _inspect(list(due), table, run), table, ledger)
    staged, entered = _read(readings, entered, stage, run)
    return staged, _with_same_readings(entered, ledger, staged, stored)


def _inspect(due: list[Entry], table: Bronze, run: Run) -> dict[str, tasks.Inspection]:
    if not due:
        return {}
    groups = _group(due, due)
    look = partial(tasks.inspect_files, run.landing, table.options, groups)
    found = records(_one_row_per_task(groups, run).mapInArrow(look, "json string"))
    inspections = (tasks.Inspection.from_json(row["json"]) for row in found)
    return {inspection.path: inspection for inspection in inspections}


def _enter(
    due: Mapping[Entry, date],
    inspections: dict[str, tasks.Inspection],
    table: Bronze,
    ledger: Ledger,
) -> tuple[Ledger, list[tasks.Reading]]:
    options = reading_version(table.options)
    deliveries, headers, last_id = dict(ledger.by_id), list(ledger.headers), ledger.last_id
    positions = {(each.headings, each.numeric, each.mixed): at for at, each in enumerate(headers)}
    readings = []
    for entry, load_date in due.items():
        found, last = inspections[entry.path], ledger.latest.get(entry.path)
        signature = entry.signature if found.digest else ""  # one that would not open is retried
        earlier = (d for d in ledger.by_digest.get(found.digest, ()) if d.path == entry.path)
        copy_number = max((each.copy_number + 1 for each in earlier), default=0)
        if last and last.digest == found.digest:
            if (last.options, last.error) == (options, found.error):
                update = {"signature": signature, "discreet_error": found.discreet}
                deliveries[last.id] = last.model_copy(update=update)
                continue
            # It did not come again, and is only read anew.
            load_date, copy_number = last.load_date, last.copy_number
        layout = found.layout or Layout("", [])
        headings, numeric, mixed = tuple(layout.header), tuple(layout.numeric), tuple(layout.mixed)
        position = positions.setdefault((headings, numeric, mixed), len(headers))
        if position == len(headers):
            named = name_columns(headings, headers)
            headers.append(named.model_copy(update={"numeric": numeric, "mixed": mixed}))
        last_id += 1
        deliveries[last_id] = Delivery(
            id=last_id,
            path=entry.path,
            load_date=load_date,
            digest=found.digest,
            signature=signature,
            options=options,
            reading=options,
            copy_number=copy_number,
            header=position,
            empty_list=bool(layout.details.get("empty_list")),
            date_system=layout.date_system,
            error=found.error,
            discreet_error=found.discreet,
            keyed=layout.format in ("json", "jsonl", "parquet"),
        )
        if found.layout:
            columns = headers[position].columns
            readings.append(
                tasks.Reading(entry, last_id, load_date, found.digest, found.layout, columns)
            )
    entered = ledger.changed(deliveries=[*deliveries.values()], headers=headers, last_id=last_id)
    return entered, readings


def _read(
    readings: list[tasks.Reading], ledger: Ledger, stage: Stage, run: Run
) -> tuple[Staged, Ledger]:
    schema = tasks.row_schema(ledger.columns)
    groups = _group(readings, [reading.entry for reading in readings])
    read = partial(tasks.read_files, run.landing, schema, groups, stage.witness())
    rows = _one_row_per_task(groups, run).mapInArrow(read, from_arrow_schema(schema))
    stamp = F.lit(datetime.now(UTC)).alias(names.LOADED_AT)
    stamped = rows.select(*map(col, schema.names[:-1]), stamp, names.LOAD_DATE)
    staged = stage.write(stamped, on={each.load_date for each in readings})

    failure = F.col(names.SOURCE_ROW) == tasks.FAILED_FILE
    outcomes = staged.frame.groupBy(names.DELIVERY).agg(
        F.count("*").alias("rows"),
        F.count(names.FAULT).alias("malformed"),
        F.max(F.when(failure, F.col(names.FAULT))).alias("error"),
        F.max(F.when(failure, F.col(names.RAW_TEXT))).alias("discreet_error"),
    )
    updates = {row.pop(names.DELIVERY): row for row in records(outcomes)}
    if failed := [delivery for delivery, outcome in updates.items() if outcome["error"]]:
        staged = stage.write(staged.frame.where(~F.col(names.DELIVERY).isin(failed)))
        for delivery in failed:
            updates[delivery] |= {"rows": 0, "malformed": 0}
    return staged, ledger.updated(updates)


def _with_same_readings(
    ledger: Ledger, before: Ledger, staged: Staged, stored: StoredTable
) -> Ledger:
    """Bytes that give the same rows under other options keep their reading, and its corrections."""
    updates: dict[int, dict[str, object]] = {}
    pairs = []
    for new in ledger.deliveries[len(before.deliveries) :]:
        alike = [
            old
            for old in before.by_digest.get(new.digest, ())
            if new.rows and (old.header, old.rows) == (new.header, new.rows)
        ]
        if same := next((old for old in alike if old.options == new.options), None):
            updates[new.id] = {"reading": same.reading}
        else:
            pairs += [(new, old) for old in {old.reading: old for old in alike}.values()]
    if pairs:
        earlier = stored.read({old.load_date for _, old in pairs})
        differing = _differing(pairs, staged.frame, earlier, before.columns)
        for new, old in pairs:
            if (new.id, old.id) not in differing:
                updates[new.id] = {"reading": old.reading}
    return ledger.updated(updates) if updates else ledger


def _differing(
    pairs: Sequence[tuple[Delivery, Delivery]], new: DataFrame, old: DataFrame, columns: list[str]
) -> set[tuple[int, int]]:
    """The pairs in which a row has other values. One that either could not split is no such row."""

    def hashed(rows: DataFrame, side: str) -> DataFrame:
        content = F.when(F.col(names.FAULT).isNull(), hash_of(rows, columns)).alias(f"{side}_hash")
        place = F.col(names.SOURCE_ROW).alias(f"{side}_row")
        return rows.select(F.col(names.DELIVERY).alias(f"{side}_id"), place, content)

    ids = pa.table({"new_id": [n.id for n, _ in pairs], "then": [o.id for _, o in pairs]})
    same_row = (F.col("then") == F.col("old_id")) & (F.col("new_row") == F.col("old_row"))
    rows = hashed(new, "new").join(new.sparkSession.createDataFrame(ids), "new_id")
    earlier = old.where(delivered_in({each.id for _, each in pairs}))
    both = rows.join(hashed(earlier, "old"), same_row, "left")
    changed = both.where(F.col("old_id").isNull() | (F.col("new_hash") != F.col("old_hash")))
    return {tuple(each.values()) for each in records(changed.select("new_id", "then").distinct())}


def _group(work: Sequence[Work], entries: Sequence[Entry]) -> list[list[Work]]:
    groups: list[list[Work]] = [[]]
    size = 0
    for each, entry in zip(work, entries, strict=True):
        if size >= _BYTES_PER_TASK:
            groups.append([])
            size = 0
        groups[-1].append(each)
        size += max(entry.size, _LEAST_BYTES_PER_FILE)
    return groups


def _one_row_per_task(groups: Sequence[object], run: Run) -> DataFrame:
    return run.lakehouse.spark.range(0, len(groups), 1, len(groups))
