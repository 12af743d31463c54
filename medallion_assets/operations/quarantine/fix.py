"""Turns an edited export into corrections: all of them, or none."""

import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col, records
from medallion_assets.errors import MedallionError
from medallion_assets.lakehouse.corrections_log import Correction, record_corrections
from medallion_assets.loads.refusals import require_nothing_lost
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.silver.arrivals import filled_cells, read_arrivals
from medallion_assets.loads.silver.corrections import Cells, Corrections, placed_on
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.operations.quarantine.edited_file import EditedRow, read_edited
from medallion_assets.operations.quarantine.export import DISCARD, EXPORT
from medallion_assets.operations.quarantine.spreadsheet_text import (
    date_order,
    is_unchanged,
    settled,
)
from medallion_assets.sources.binding import Cell
from medallion_assets.sources.ledger import Delivery

_DISCARD_MARKS = {
    **dict.fromkeys(["yes", "y", "x", "true", "1"], True),
    **dict.fromkeys(["", "no", "n", "false", "0"], False),
}


@dataclass(frozen=True)
class Fix:
    """`left_standing` counts the corrections, made since the export, that the file lacks."""

    corrections: list[Correction]
    left_standing: int

    @property
    def note(self) -> str | None:
        if not self.left_standing:
            return None
        return (
            f"The file lacks {self.left_standing:,} correction(s) made since it was exported, and "
            "they stand. To undo one, give its old value in a file with no "
            f"{EXPORT} column."
        )


class _Arrived(NamedTuple):
    """A row's text in bronze."""

    delivery: Delivery
    number: int
    suffix: str
    cells: Cells


class _Edit(NamedTuple):
    """`undoes` says that the cell is back at what the export held."""

    row: EditedRow
    column: str
    text: str
    undoes: bool


def file_corrections(table: Silver, file: Path, author: str, run: Run) -> Fix:
    """Records the cells that were changed in `file`, unless they already have that value."""
    with discreetly(table, run):
        edited = read_edited(file, table)
    with run.lakehouse.explained(), discreetly(table, run), run.lakehouse.lock(table.asset):
        require_nothing_lost(table, run)
        stored = StoredSilver(table, run)
        stored.upgrade_corrections()
        try:
            fix = _Editing(stored, edited, str(file.resolve()), author).fix()
        except MedallionError as error:
            whole, discreet = (f"{file}, {e} Nothing was changed." for e in (error, error.discreet))
            raise MedallionError(whole, discreet=discreet) from None
        record_corrections(run.lakehouse, fix.corrections)
    return fix


class _Editing:
    """One person's copy of an export, against what the table holds now."""

    def __init__(self, stored: StoredSilver, rows: list[EditedRow], file: str, author: str) -> None:
        self._stored, self._rows, self._file, self._author = stored, rows, file, author
        self._now = datetime.now(UTC)
        self._arrived = _arrived(stored, {row.id for row in rows})
        self._corrected = functools.cache(self._corrected_cells)
        self._filled = functools.cache(self._filled_cells)

    def fix(self) -> Fix:
        self._require_known_rows()
        order = self._date_order()
        edits = [edit for row in self._rows for edit in self._edits(row, order)]
        edits = [edit for edit in edits if self._changes_something(edit)]
        # A file with new edits may be another person's copy, which never had the earlier ones.
        if not all(edit.undoes for edit in edits):
            edits = [edit for edit in edits if not edit.undoes]
        corrections: dict[tuple[str, str | None], Correction] = {}
        for edit in edits:
            new = self._correction(edit)
            if corrections.setdefault((new.row_id, new.cell), new).new_value != new.new_value:
                clash = f"an earlier row or column gives it another {edit.column}"
                raise MedallionError(f"row {edit.row.number}: {clash}.")
        return Fix(list(corrections.values()), self._left_standing(edits))

    def _correction(self, edit: _Edit) -> Correction:
        note = f"Discarded by {self._author} on {self._now:%Y-%m-%d}"
        correction = Correction(
            table=self._stored.table.asset,
            fix=self._stored.corrections.last_fix + 1,
            export=edit.row.cells.get(EXPORT),
            edited_file=self._file,
            row_id=edit.row.id,
            column=edit.column,
            old_value=self._cells(edit.row.id).get(edit.column),
            new_value=note if edit.column == names.DISCARDED and edit.text else edit.text,
            corrected_by=self._author,
            corrected_at=self._now,
        )
        row = self._arrived[edit.row.id]
        placed = placed_on(correction, row.delivery, self._stored.feed)
        cell = self._filled(row.delivery, edit.column).get(row.number)
        return replace(placed, cell=str(cell)) if cell else placed

    def _filled_cells(self, delivery: Delivery, name: str) -> dict[int, Cell]:
        column = next((each for each in self._stored.table.columns if each.name == name), None)
        rows = [each.number for each in self._arrived.values() if each.delivery is delivery]
        stored = self._stored
        return filled_cells(stored.bronze, stored.feed, delivery, column, rows) if column else {}

    def _changes_something(self, edit: _Edit) -> bool:
        now = self._cells(edit.row.id).get(edit.column) or ""
        return bool(now) != bool(edit.text) if edit.column == names.DISCARDED else now != edit.text

    def _require_known_rows(self) -> None:
        if row := next((row for row in self._rows if row.id not in self._arrived), None):
            lack = f"row {row.number}: {self._stored.table.asset} has no row"
            way = "Its file may since have been replaced or read otherwise; export again."
            # The cell may hold a sensitive value that belongs in another column.
            raise MedallionError(
                f'{lack} "{row.id}". {way}', discreet=f"{lack} of that {names.ROW_ID}. {way}"
            )

    def _edits(self, row: EditedRow, order: str | None) -> Iterator[_Edit]:
        """Each cell that differs from what this copy of the export held when it was last filed."""
        filed, exported = (self._cells(row.id, row.token, own) for own in (True, False))
        for column in self._stored.table.columns:
            name, text = column.name, row.cells.get(column.name)
            if text is None or is_unchanged(filed[name], text, column, order):
                continue
            if is_unchanged(exported[name], text, column, order):
                yield _Edit(row, name, exported[name], undoes=True)
                continue
            try:
                # A value that is put back as it arrived is read by its file's formats again.
                if text != self._arrived[row.id].cells[name]:
                    text = settled(text, column, order, stored_as_number=name in row.numeric)
            except MedallionError as error:
                raise MedallionError(f"row {row.number}: its {name} {error}") from None
            yield _Edit(row, name, text, undoes=False)
        if DISCARD in row.cells:
            discard = _DISCARD_MARKS.get(row.cells[DISCARD].strip().lower())
            if discard is None:
                raise MedallionError(f'row {row.number}: {DISCARD} is "yes", or left empty.')
            if discard != bool(filed.get(names.DISCARDED)):
                undoes = discard == bool(exported.get(names.DISCARDED))
                yield _Edit(row, names.DISCARDED, "yes" * discard, undoes)

    def _date_order(self) -> str | None:
        rows = [(self._cells(row.id, row.token), row.cells) for row in self._rows]

        def order_in(columns: list[str]) -> str | None:
            return date_order((was[n], now[n]) for was, now in rows for n in columns if n in now)

        dates = [column.name for column in self._stored.table.columns if column.kind == "date"]
        # The load date comes first, since nobody edits it. In another column, a person's swap of
        # day and month would look like the other order.
        return order_in([names.LOAD_DATE]) or order_in(dates)

    def _left_standing(self, edits: Collection[_Edit]) -> int:
        touched = {(edit.row.id, edit.column) for edit in edits}
        count = 0
        for row in self._rows:
            exported = self._cells(row.id, row.token, with_own=False)
            for name, now in self._cells(row.id).items():
                was = exported.get(name, "")
                shown = row.cells.get(DISCARD if name == names.DISCARDED else name)
                count += now != was and shown == was and (row.id, name) not in touched
        return count

    def _cells(self, row_id: str, token: str = "", with_own: bool = True) -> Cells:
        """A row as the export `token` held it, perhaps with what this copy of it has filed since.

        With no token, as it is now.
        """
        return self._arrived[row_id].cells | self._corrected(token, with_own).get(row_id, {})

    def _corrected_cells(self, token: str, with_own: bool) -> dict[str, Cells]:
        seen = self._stored.corrections.history
        if made_after := re.match(r"fix(\d+)-", token):
            seen = [
                each
                for each in seen
                if each.fix <= int(made_after[1]) or (with_own and self._is_own(each, token))
            ]
        rows = self._arrived.values()
        deliveries = {row.delivery.id: row.delivery for row in rows}
        suffixes = {row.delivery.id: row.suffix for row in rows}
        return Corrections(self._stored.feed, seen).rows_of(deliveries.values(), suffixes)

    def _is_own(self, correction: Correction, token: str) -> bool:
        by_same_hand = (correction.export, correction.corrected_by) == (token, self._author)
        return by_same_hand and correction.edited_file in (None, self._file)


def _arrived(stored: StoredSilver, row_ids: Collection[str]) -> dict[str, _Arrived]:
    """Those rows whose file is published, or will be."""
    files, coming = set(map(names.file_of, row_ids)), stored.feed.select_all()
    published = stored.feed.known(stored.state.live - coming.live.keys())
    # A reading that has been replaced takes no corrections: they would lapse at once.
    live = [*coming.live.values(), *(d for d in published if not stored.ledger.is_read_anew(d))]
    deliveries = [each for each in live if each.rows and names.file_id(each.digest) in files]
    if not deliveries:
        return {}
    suffixes = {each: end for each, end in stored.state.suffixes.items() if each not in coming.live}
    suffixes |= coming.suffixes
    arrivals = read_arrivals(stored.bronze, stored.feed, deliveries, suffixes)
    wanted = arrivals.sparkSession.createDataFrame(pa.table({names.ROW_ID: list(row_ids)}))
    shown = [names.LOAD_DATE, *(column.name for column in stored.table.columns)]
    rows = arrivals.join(wanted, names.ROW_ID, "left_semi")
    return {
        row[names.ROW_ID]: _Arrived(
            stored.ledger.by_id[row[names.DELIVERY]],
            row[names.SOURCE_ROW],
            suffixes.get(row[names.DELIVERY], ""),
            {name: str(row[name] or "") for name in shown},
        )
        for row in records(
            rows.select(names.ROW_ID, names.DELIVERY, names.SOURCE_ROW, *map(col, shown))
        )
    }
