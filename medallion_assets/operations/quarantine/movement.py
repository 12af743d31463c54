"""What left a quarantine and what entered it, between two of its versions."""

from dataclasses import dataclass, field

from medallion_assets.declarations import names
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.plan import differing
from medallion_assets.operations.quarantine.open_rows import OpenRows
from medallion_assets.operations.quarantine.rows import count_by


@dataclass(frozen=True)
class Moved:
    rows: int = 0
    by_rule: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Movement:
    """`still_open` counts the rows in quarantine that are not discarded."""

    released: Moved
    newly_rejected: Moved
    still_open: int


def movement(before: StoredTable, after: StoredTable) -> Movement:
    still_open = OpenRows(after, of_silver=True).rows
    return Movement(_only_in(before, after), _only_in(after, before), still_open)


def _only_in(one: StoredTable, other: StoredTable) -> Moved:
    changed = differing(one.revisions, other.revisions)
    if not changed & one.rows.keys():
        return Moved()
    rows = one.read(changed)
    if other.rows:
        rows = rows.join(other.read(changed).select(names.ROW_ID), names.ROW_ID, "left_anti")
    return Moved(rows.count(), count_by(rows, names.RULES))
