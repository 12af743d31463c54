"""Reads an export back, however it was saved."""

from dataclasses import dataclass
from pathlib import Path

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import ReadOptions, Silver
from medallion_assets.errors import MedallionError, UnreadableFileError
from medallion_assets.operations.quarantine.export import DISCARD, EXPORT
from medallion_assets.operations.quarantine.spreadsheet_text import unprotect
from medallion_assets.sources.readers import formats
from medallion_assets.sources.readers.rows import Source


@dataclass(frozen=True)
class EditedRow:
    """`numeric` names the columns that the file stores as numbers."""

    number: int
    cells: dict[str, str]
    numeric: set[str]

    @property
    def id(self) -> str:
        return self.cells[names.ROW_ID].strip()

    @property
    def token(self) -> str:
        """Names the export that the row came from. Empty if the file does not say."""
        return self.cells.get(EXPORT, "")


def read_edited(file: Path, table: Silver) -> list[EditedRow]:
    source = Source(file.name, file.stat().st_size, lambda: file.open("rb"))
    try:
        layout = formats.describe(source, ReadOptions(keep_totals=True))
        batches = list(formats.read(source, layout))
    except UnreadableFileError as error:
        whole, discreet = (f"{file} cannot be read: {each}" for each in (error, error.discreet))
        raise MedallionError(whole, discreet=discreet) from None
    declared = [column.name for column in table.columns]
    known = [names.ROW_ID, names.LOAD_DATE, DISCARD, EXPORT, *declared]
    spelling = {name.casefold(): name for name in known}
    header = [spelling.get(heading.strip().casefold()) for heading in layout.header]
    if names.ROW_ID not in header:
        raise MedallionError(
            f"{file} has no {names.ROW_ID} column. Start from "
            f"`medallion quarantine {table.name} --export FILE`."
        )
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise MedallionError(f'{file} has two columns named "{repeated}". Remove one.')
    unknown = [
        heading.strip() for heading, name in zip(layout.header, header, strict=True) if not name
    ]
    stray = next((heading for heading in unknown if heading and heading[0] != "_"), None)
    # Beside a full export it is a note. In a declared column's place it may hold edits.
    if stray and (absent := [name for name in declared if name not in header]):
        raise MedallionError(
            f'{file} has a column "{stray}", which {table.asset} does not declare, and lacks '
            f'"{names.nearest(stray, absent) or absent[0]}". Restore that heading, or write '
            f'"_{stray}" to have the column ignored.',
            discreet=f"{file} has a column that {table.asset} does not declare, and lacks "
            f'"{absent[0]}". Restore that heading, or start the other with _ to have it ignored.',
        )

    restore = unprotect if layout.format == "csv" else str
    numeric = {name for at, name in enumerate(header) if name and at in layout.numeric}
    rows = []
    for batch in batches:
        faults = batch.faults.to_pylist() if batch.faults else []
        if fault := next(filter(None, faults), None):
            raise MedallionError(f"{file}: {fault}.")
        lines = zip(*(values.to_pylist() for values in batch.values), strict=True)
        for number, line in zip(batch.numbers.to_pylist(), lines, strict=True):
            named = zip(header, line, strict=True)
            cells = {name: restore(text or "") for name, text in named if name}
            rows.append(EditedRow(number, cells, numeric))
    return rows
