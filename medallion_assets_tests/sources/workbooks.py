"""Writes workbooks to read. Each keyword is a sheet, as a list of rows."""

import io
import re
import zipfile
from datetime import date, time
from typing import NamedTuple

import openpyxl
import xlwt
from openpyxl.utils.datetime import MAC_EPOCH


class Formatted(NamedTuple):
    number: float
    format: str


def xlsx(hidden=None, date_system=1900, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    if date_system == 1904:
        book.epoch = MAC_EPOCH
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = ["visible", "hidden", "veryHidden"][(hidden or {}).get(name, 0)]
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                if isinstance(value, Formatted):
                    sheet.cell(number, column, value.number).number_format = value.format
                else:
                    sheet.cell(number, column, value)
    book.save(file)
    return file.getvalue()


def xls(hidden=None, date_system=1900, **sheets):
    book, file = xlwt.Workbook(), io.BytesIO()
    book.dates_1904 = date_system == 1904
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = (hidden or {}).get(name, 0)
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                if isinstance(value, date | time):
                    value = Formatted(value, "yyyy-mm-dd hh:mm")
                if value == "#DIV/0!":
                    sheet.row(number).set_cell_error(column, value)
                elif isinstance(value, Formatted):
                    sheet.write(number, column, value.number, xlwt.easyxf("", value.format))
                elif str(value).startswith("="):
                    sheet.write(number, column, xlwt.Formula(value[1:]))
                else:
                    sheet.write(number, column, value)
    book.save(file)
    return file.getvalue()


def edited(content, edits):
    """An xlsx with each pattern replaced in its parts and their names. Each must be found."""
    file, found = io.BytesIO(), set()

    def edit(text):
        for pattern, replacement in edits.items():
            text, count = re.subn(pattern, replacement, text)
            found.update([pattern][:count])
        return text

    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(edit(name), edit(old.read(name).decode()))
    assert found == set(edits)
    return file.getvalue()
