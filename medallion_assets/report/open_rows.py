"""Counts of a quarantine's open rows, from one streamed pass over a few of its columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations import names
from medallion_assets.lakehouse.logs import scan
from medallion_assets.lakehouse.stored_table import StoredTable

_ROWS_AT_ONCE = 200_000
_FILE_ID_LENGTH = len(names.file_id("0" * 64))


@dataclass
class OpenRows:
    """
    Attributes:
        by_rule: By rule and load date. A row counts for each rule that it broke.
        by_file: By path, load date and the file's id.
        mistyped: The rows that broke `types`, by the first column at fault. That is "" for a
            malformed row, and None for a row that an earlier release stored.
    """

    by_date: Counter[date] = field(default_factory=Counter)
    by_rule: Counter[tuple[str, date]] = field(default_factory=Counter)
    by_file: Counter[tuple[str, date, str]] = field(default_factory=Counter)
    mistyped: Counter[str | None] = field(default_factory=Counter)

    @property
    def rows(self) -> int:
        return self.by_date.total()


def count_gold(quarantine: StoredTable) -> OpenRows:
    found = OpenRows(by_date=quarantine.rows)
    for rows in _chunks(quarantine, [names.LOAD_DATE, names.RULES]):
        found.by_rule.update(_count(_broken_rules(rows)))
    return found


def count_silver(quarantine: StoredTable) -> OpenRows:
    found = OpenRows()
    place = [names.SOURCE_FILE, names.LOAD_DATE, names.ROW_ID]
    recorded = [name for name in quarantine.schema.names if name == names.MISTYPED]
    for chunk in _chunks(quarantine, [*place, names.RULES, names.DISCARDED, *recorded]):
        discarded = chunk[names.DISCARDED]
        rows = chunk.filter(pc.invert(discarded)) if pc.any(discarded).as_py() else chunk
        ids = pc.binary_slice(rows[names.ROW_ID].cast(pa.binary()), 0, _FILE_ID_LENGTH)
        files = rows.select(place[:2]).append_column("id", ids.cast(pa.string()))
        found.by_file.update(_count(files))
        broken = _broken_rules(rows)
        found.by_rule.update(_count(broken))
        mistyped = _owners(rows).filter(pc.equal(broken["rule"], names.TYPES_CHECK))
        lists = rows[names.MISTYPED] if recorded else pa.nulls(len(rows), pa.list_(pa.string()))
        first = pc.binary_join(pc.list_slice(lists.take(mistyped), 0, 1), "")
        found.mistyped.update({name: n for (name,), n in _count(pa.table({"name": first})).items()})
    for (_, day, _), count in found.by_file.items():
        found.by_date[day] += count
    return found


def _chunks(quarantine: StoredTable, columns: list[str]) -> Iterator[pa.Table]:
    """A load date's rows come as a batch of their own, too small to be worth a grouping."""
    if quarantine.delta is None or not quarantine.rows:
        return
    batches, size = [], 0
    for batch in scan(quarantine.delta, columns=columns):
        batches.append(batch)
        size += batch.num_rows
        if size >= _ROWS_AT_ONCE:
            yield pa.Table.from_batches(batches).combine_chunks()
            batches, size = [], 0
    if size:
        yield pa.Table.from_batches(batches).combine_chunks()


def _owners(rows: pa.Table) -> pa.ChunkedArray:
    return pc.list_parent_indices(rows[names.RULES])


def _broken_rules(rows: pa.Table) -> pa.Table:
    days = rows[names.LOAD_DATE].take(_owners(rows))
    return pa.table({"rule": pc.list_flatten(rows[names.RULES]), names.LOAD_DATE: days})


def _count(rows: pa.Table) -> dict[Any, int]:
    groups = rows.group_by(rows.column_names, use_threads=False).aggregate([([], "count_all")])
    keys = zip(*(groups[name].to_pylist() for name in rows.column_names), strict=True)
    return dict(zip(keys, groups["count_all"].to_pylist(), strict=True))
