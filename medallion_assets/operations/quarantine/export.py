"""Writes rows under review to a file that a person can edit and hand to `fix`."""

import csv
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.expressions import as_text, col
from medallion_assets.errors import MedallionError
from medallion_assets.lakehouse.corrections_log import read_corrections
from medallion_assets.loads.run import Run
from medallion_assets.operations.quarantine.rows import in_file_order
from medallion_assets.operations.quarantine.spreadsheet_text import plain_kind, protect

DISCARD = "_discard"
EXPORT = "_export"
_MOST_ROWS = 1_048_575  # what a spreadsheet holds below a header
_CONTEXT = (names.REASON, names.RULES, names.SOURCE_FILE, names.SOURCE_ROW, names.LOAD_DATE)


def export_rows(table: Silver | Gold, rows: DataFrame, target: Path, run: Run) -> int:
    """Returns the number of rows."""
    if target.suffix.lower() not in (".csv", ".xlsx"):
        raise MedallionError(f"{target.name} must end in .csv or .xlsx.")
    if target.exists():
        raise MedallionError(f"{target} exists, and may hold edits. Choose another name.")
    if run.landing.is_local and target.resolve().is_relative_to(run.landing.url()):
        raise MedallionError(f"{target} would be loaded as a delivery. Choose another folder.")
    texts = _as_texts(table, in_file_order(rows).limit(_MOST_ROWS + 1), run).toArrow()
    if texts.num_rows > _MOST_ROWS:
        raise MedallionError(
            f"A spreadsheet holds {_MOST_ROWS:,} rows. Narrow them with --rule, --date or --source."
        )
    if target.suffix.lower() == ".xlsx":
        _write_workbook(texts, target)
    else:
        columns = table.columns if isinstance(table, Silver) else ()
        _write_csv(texts, target, {column.name: plain_kind(column) for column in columns})
    return int(texts.num_rows)


def _as_texts(table: Silver | Gold, rows: DataFrame, run: Run) -> DataFrame:
    rows = rows.withColumn(names.RULES, F.concat_ws(", ", names.RULES))
    if isinstance(table, Silver):
        fixes = [each.fix for each in read_corrections(run.lakehouse, table.asset)]
        # Tells `fix` which values the file started from, so that it undoes nobody's later fix.
        token = f"fix{max(fixes, default=0)}-{secrets.token_hex(3)}"
        rows = rows.select(
            names.ROW_ID,
            F.when(col(names.DISCARDED), "yes").alias(DISCARD),
            *(col(column.name) for column in table.columns if column.name in rows.columns),
            *_CONTEXT,
            names.RAW_TEXT,
            F.lit(token).alias(EXPORT),
        )
    return rows.select(*(as_text(col(f.name), f.dataType).alias(f.name) for f in rows.schema))


def _lines(texts: pa.Table) -> Iterator[tuple[str | None, ...]]:
    for batch in texts.to_batches(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _write_csv(texts: pa.Table, target: Path, kinds: Mapping[str, str]) -> None:
    listed = [
        kinds.get(name, "date" if name == names.LOAD_DATE else "string")
        for name in texts.column_names
    ]
    with target.open("x", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel UTF-8
        writer = csv.writer(file)
        writer.writerow(map(protect, texts.column_names))
        for line in _lines(texts):
            writer.writerow(
                protect(text or "", kind) for text, kind in zip(line, listed, strict=True)
            )


def _write_workbook(texts: pa.Table, target: Path) -> None:
    import xlsxwriter

    with target.open("xb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("rows")
        as_typed = book.add_format({"num_format": "@"})  # so that what is typed stays text too
        sheet.set_column(0, texts.num_columns - 1, 20, as_typed)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, texts.num_rows, texts.num_columns - 1)
        bold = book.add_format({"bold": True})
        for position, name in enumerate(texts.column_names):
            sheet.write_string(0, position, name, bold)
        for number, line in enumerate(_lines(texts), start=1):
            for position, text in enumerate(line):
                if text:
                    sheet.write_string(number, position, text, as_typed)
