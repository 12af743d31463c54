"""The sheets of an xls workbook, which is held whole."""

import io
import struct
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import xlrd

from medallion_assets.declarations import names
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.cells import BOOLEAN, WORDS, Book, Cells, Sheet, number_kind

_ROWS_PER_BATCH = 1_024
_FORMULA, _END_OF_SHEET = 0x06, 0x0A  # kinds of record
_EMPTY_RESULT = b"\x03\0\0\0\0\0\xff\xff"
_CALCULATE_ON_LOAD = 0x02
# A spreadsheet leaves the file's properties or the version of its calculator. A program does not.
_MARKS_OF_A_SPREADSHEET = ("SummaryInformation".encode("utf-16-le"), b"\xc1\x01\x08\x00\xc1\x01")


def open_book(file: BinaryIO) -> Book:
    limits.require_fit_in_memory(file.seek(0, io.SEEK_END))
    file.seek(0)
    content = file.read()
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise UnreadableFileError("it is protected by a password. Save it without one.")
    if not content:
        raise UnreadableFileError("it is empty, which a workbook never is.")
    book = xlrd.open_workbook(
        file_contents=content,
        logfile=io.StringIO(),
        on_demand=True,
        ragged_rows=True,
        formatting_info=True,
    )
    calculated = any(mark in content for mark in _MARKS_OF_A_SPREADSHEET)
    # Loading each sheet is the only public way to learn that it is hidden.
    sheets = {
        name: Sheet(book._sheet_visibility[at] > 0, partial(_cells, book, at, calculated))
        for at, name in enumerate(book.sheet_names())
    }
    return Book(sheets, 1904 if book.datemode else 1900)


def _cells(book: Any, position: int, calculated: bool) -> Iterator[Cells]:
    for other in {*range(book.nsheets)} - {position}:  # so that only one is held
        book.unload_sheet(other)
    sheet = book.sheet_by_index(position)
    waiting = set() if calculated else set(_formulas_with_no_result(book, position))
    kinds = {key: number_kind(key, each.format_str) for key, each in book.format_map.items()}
    kind_of_style = [kinds.get(style.format_key, kinds[0]) for style in book.xf_list]

    def stored(row: int, column: int, cell: Any) -> tuple[int, str]:
        if (row, column) in waiting:
            return WORDS, names.NOT_CALCULATED
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return kind_of_style[cell.xf_index], repr(cell.value)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return BOOLEAN, "true" if cell.value else "false"
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return WORDS, xlrd.error_text_from_code.get(cell.value, "#ERROR!")
        return WORDS, cell.value

    for start in range(0, sheet.nrows, _ROWS_PER_BATCH):
        found = [
            (row + 1, column, *stored(row, column, cell))
            for row in range(start, min(start + _ROWS_PER_BATCH, sheet.nrows))
            for column, cell in enumerate(sheet.row(row))
            if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
        ]
        if found:
            rows, columns, held, texts = zip(*found, strict=True)
            # Many cells can share one long text.
            limits.require_expansion(sum(map(len, texts)), limits.MEGABYTE)
            yield Cells(np.array(rows), np.array(columns), np.array(held), pa.array(texts))


def _formulas_with_no_result(book: Any, position: int) -> Iterator[tuple[int, int]]:
    """xlrd does not tell a formula from a value, so the sheet's records are looked through."""
    at, kind = book._sh_abs_posn[position], None
    while kind != _END_OF_SHEET:
        kind, length = struct.unpack_from("<HH", book.mem, at)
        if kind == _FORMULA:
            row, column, result, flags = struct.unpack_from("<HH2x8sH", book.mem, at + 4)
            if result == _EMPTY_RESULT or (not any(result) and flags & _CALCULATE_ON_LOAD):
                yield row, column
        at += 4 + length
