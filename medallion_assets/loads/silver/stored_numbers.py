"""Which values their file stored as numbers. A point in those is always a decimal point."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import functions as F

from medallion_assets.declarations.columns import NUMBERS, TIMES
from medallion_assets.declarations.names import DELIVERY
from medallion_assets.engine.expressions import col, records
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.silver.arrivals import bronze_rows
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.json_text import pick
from medallion_assets.sources.binding import Cell
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Delivery


def plain_formats(deliveries: Sequence[Delivery]) -> InferredFormats:
    return InferredFormats(date_systems={d.id: d.date_system for d in deliveries if d.date_system})


def stored_formats(
    bronze: StoredTable, feed: Feed, deliveries: Sequence[Delivery]
) -> InferredFormats:
    """A file's header says it of whole columns. Of a pick from JSON, only the values do."""
    typed = [column.name for column in feed.table.columns if column.kind in (*NUMBERS, *TIMES)]
    cells = [
        (delivery, name, cell)
        for delivery in deliveries
        for name in typed
        for cell in feed.binding(delivery).sources.get(name, ())
    ]
    picked = _kinds_of_picks(bronze, deliveries, list({cell for *_, cell in cells if cell.path}))
    numbers, texts = defaultdict(set), defaultdict(set)
    for delivery, name, cell in cells:
        header = feed.ledger.headers[delivery.header]
        at = header.columns.index(cell.column)
        in_header = at in header.numeric, at in header.mixed or at not in header.numeric
        has_numbers, has_text = picked.get((delivery.id, cell), in_header)
        if has_numbers:
            numbers[name].add(delivery.id)
        if has_text:
            texts[name].add(delivery.id)
    both = {name: ids & texts[name] for name, ids in numbers.items()}
    return replace(plain_formats(deliveries), stored_as_numbers=numbers, stored_with_text=both)


def _kinds_of_picks(
    bronze: StoredTable, deliveries: Sequence[Delivery], cells: list[Cell]
) -> dict[tuple[int, Cell], tuple[bool, bool]]:
    """For each delivery and pick, whether it holds numbers, and whether it holds strings."""
    if not cells:
        return {}
    strings = (pick(col(each.column), each.path).is_string for each in cells)
    rows = bronze_rows(bronze, deliveries).select(DELIVERY, F.array(*strings).alias("strings"))
    seen = defaultdict(set)
    for row in records(rows.distinct()):
        for cell, is_string in zip(cells, row["strings"], strict=True):
            seen[row[DELIVERY], cell].add(is_string)
    return {place: (False in kinds, True in kinds) for place, kinds in seen.items()}
