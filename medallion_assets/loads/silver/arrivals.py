"""The bronze rows of some deliveries, under a silver table's column names."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, delivered_in, records
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.quality.parsing.json_text import pick
from medallion_assets.quality.parsing.nulls import present
from medallion_assets.quality.silver_rows import CARRIED
from medallion_assets.sources.binding import Cell
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Delivery


def read_arrivals(
    bronze: StoredTable, feed: Feed, deliveries: Sequence[Delivery], suffixes: Mapping[int, str]
) -> DataFrame:
    """Every row of a file that lacks a declared column has that as its `_fault`."""
    by_binding = defaultdict(list)
    for delivery in deliveries:
        by_binding[id(feed.binding(delivery))].append(delivery)
    groups = [(feed.binding(each[0]), [d.id for d in each]) for each in by_binding.values()]
    misshapen = []

    def value(column: declared.Column) -> Column:
        by_cells: defaultdict[tuple[Cell, ...], list[int]] = defaultdict(list)
        for binding, ids in groups:
            by_cells[binding.sources.get(column.name, ())] += ids
        found = []
        for cells, ids in by_cells.items():
            if cells:
                text, fault = _first_value(cells, column, feed.table)
                found.append((text, ids))
                misshapen.extend([] if fault is None else [F.when(delivered_in(ids), fault)])
        if len(by_cells) == len(found) == 1:
            return found[0][0]
        choices = (F.when(delivered_in(ids), text) for text, ids in found)
        return F.coalesce(*choices, F.lit(None).cast("string"))

    values = [value(column).alias(column.name) for column in feed.table.columns]
    lacks = (
        F.when(delivered_in(ids), F.concat(col(names.SOURCE_FILE), F.lit(f" {binding.problem}")))
        for binding, ids in groups
        if binding.problem
    )
    return bronze_rows(bronze, deliveries).select(
        *values,
        F.coalesce(*lacks, col(names.FAULT), *misshapen).alias(names.FAULT),
        F.lit(False).alias(names.DISCARDED),
        _row_id({d.id: suffixes[d.id] for d in deliveries if d.id in suffixes}).alias(names.ROW_ID),
        *CARRIED,
    )


def _first_value(
    cells: Sequence[Cell], column: declared.Column, table: Silver
) -> tuple[Column, Column | None]:
    """The text of the first cell that has a value, and why a pick could not be made, if any."""
    texts, faults = [], []
    for cell in cells:
        texts.append(col(cell.column))
        if cell.path:
            picked = pick(col(cell.column), cell.path)
            why = f'{column.name}: "{cell.column}" is not JSON of the shape that source= expects'
            texts[-1] = picked.text
            faults.append(F.when(~picked.fits, F.lit(why)))
    if len(cells) == 1:
        return texts[0], faults[0] if faults else None
    filled = (F.when(present(column, table, text).isNotNull(), text) for text in texts)
    text = F.coalesce(*filled, texts[0])
    lacking = present(column, table, text).isNull()
    return text, F.when(lacking, F.coalesce(*faults)) if faults else None


def filled_cells(
    bronze: StoredTable,
    feed: Feed,
    delivery: Delivery,
    column: declared.Column,
    rows: Collection[int],
) -> dict[int, Cell]:
    """For rows of a column with several sources, by number, the cell that gave the value."""
    cells = feed.binding(delivery).sources.get(column.name, ())
    if len(cells) < 2:
        return {}
    texts = (_first_value([cell], column, feed.table)[0] for cell in cells)
    filled = (present(column, feed.table, text).isNotNull() for text in texts)
    first = F.coalesce(*(F.when(test, at) for at, test in enumerate(filled)), F.lit(0))
    wanted = F.expr(f"{names.SOURCE_ROW} IN ({', '.join(map(str, rows))})")
    found = (
        bronze_rows(bronze, [delivery]).where(wanted).select(names.SOURCE_ROW, first.alias("at"))
    )
    return {row[names.SOURCE_ROW]: cells[row["at"]] for row in records(found)}


def _row_id(suffixes: Mapping[int, str]) -> Column:
    if not suffixes:
        return col(names.ROW_ID)
    cases = " ".join(f"WHEN {each} THEN '{suffix}'" for each, suffix in suffixes.items())
    return F.concat(col(names.ROW_ID), F.expr(f"CASE {names.DELIVERY} {cases} ELSE '' END"))


def bronze_rows(bronze: StoredTable, deliveries: Sequence[Delivery]) -> DataFrame:
    load_dates = {delivery.load_date for delivery in deliveries}
    rows = bronze.read(load_dates)
    if sum(each.rows for each in deliveries) == sum(bronze.rows[day] for day in load_dates):
        return rows
    return rows.where(delivered_in([delivery.id for delivery in deliveries]))


def file_of_row() -> Column:
    """A `_row_id` without its row's number."""
    return F.regexp_replace(names.ROW_ID, r"^(\w+)-\d+", "$1")


def file_of_delivery(delivery: Delivery, suffixes: Mapping[int, str]) -> str:
    """What `file_of_row` gives for its rows."""
    return names.file_id(delivery.digest) + suffixes.get(delivery.id, "")


def with_deliveries(
    rows: DataFrame, live: Collection[Delivery], suffixes: Mapping[int, str], column: str
) -> DataFrame:
    """Adds the `_delivery` or the `_source_file` that each `_row_id` stands for."""
    files = {file_of_delivery(d, suffixes): d for d in live if d.rows}
    lookup = [(file, each.id, each.path) for file, each in files.items()]
    schema = f"_file string, {names.DELIVERY} bigint, {names.SOURCE_FILE} string"
    known = rows.sparkSession.createDataFrame(lookup, schema).select("_file", column)
    return rows.join(known, file_of_row() == col("_file"), "left").drop("_file")
