"""The rows of one sheet of an xlsx or xls workbook. The first look reads all of that sheet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.sources.readers import limits, xls, xlsx
from medallion_assets.sources.readers.arrow_text import byte_lengths
from medallion_assets.sources.readers.cells import NUMBER, WORDS, Book, Cells, as_floats, spelt_out
from medallion_assets.sources.readers.header_row import ROWS_EXAMINED
from medallion_assets.sources.readers.rows import Layout, Rows, Source, without_empty_rows
from medallion_assets.sources.readers.sheet_choice import Row, choose_sheets, header_of
from medallion_assets.sources.readers.text import seekable


def describe(source: Source, options: ReadOptions) -> Layout:
    with _opened(source) as book:

        @cache
        def first_rows(name: str) -> list[Row]:
            rows = _row_by_row(_filled(book, name, source), book)
            return list(islice(rows, ROWS_EXAMINED + (options.header_row or 0)))

        name, *others = choose_sheets(book, options.sheet, first_rows)
        header_row, headings, _ = header_of(first_rows(name), options)
        used, numeric, mixed = _classify_columns(_below(header_row, _filled(book, name, source)))

    used |= set(headings)
    start, end = min(used, default=0), max(used, default=-1) + 1
    if options.header:
        # Declared names start at column A, unless they are exactly as many as the columns in use.
        start = start if end - start == len(options.header) else 0
        headings = dict(enumerate(options.header, start))
    columns = sorted({*used, *headings})
    return Layout(
        options.format or "xlsx",
        [headings.get(column, "") for column in columns],
        {"sheet": name, "header_row": header_row, "columns": columns, "others": others},
        [position for position, column in enumerate(columns) if column in numeric],
        book.date_system,
        [position for position, column in enumerate(columns) if column in mixed],
    )


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    last_number = layout.details["header_row"]
    with _opened(source) as book:
        for cells in _below(last_number, _filled(book, layout.details["sheet"], source)):
            yield without_empty_rows(_as_rows(cells, layout, book), layout.header)
            last_number = int(cells.rows[-1])
        # The rows of other sheets are quarantined, so that none is lost unseen. Their numbers
        # continue after the last row of the table.
        for name in layout.details["others"]:
            for cells in _filled(book, name, source):
                rows = list(_row_by_row([cells], book))
                place = f'is on the sheet "{name}"'
                way_out = f'Declare sheet="{layout.details["sheet"]}" or sheet="{name}" to read one'
                yield Rows(
                    pa.array(range(last_number + 1, last_number + len(rows) + 1)),
                    values=[],
                    faults=pa.array(f"Row {row.number} {place}. {way_out}" for row in rows),
                    raw_text=pa.array("\t".join(row.cells.values()) for row in rows),
                )
                last_number += len(rows)


@contextmanager
def _opened(source: Source) -> Iterator[Book]:
    with seekable(source) as file:
        is_zip = file.read(2) == b"PK"
        yield xlsx.open_book(file, source.size) if is_zip else xls.open_book(file)


def _filled(book: Book, name: str, source: Source) -> Iterator[Cells]:
    """The cells that hold something, of the rows that hold more than spaces."""
    total = 0
    for cells in book.sheets[name].cells():
        lengths = byte_lengths(cells.texts)
        spaces = np.asarray(pc.utf8_is_space(cells.texts).fill_null(False))
        starts, row_of = _grouped(cells.rows)
        has_value = np.logical_or.reduceat((lengths > 0) & ~spaces, starts)
        if has_value.any():
            kept = cells.where((lengths > 0) & has_value[row_of])
            total += int(lengths.sum())
            limits.require_column_count(kept.columns.max() + 1)
            limits.require_row_size(np.add.reduceat(lengths, starts).max())
            limits.require_expansion(total, source.size)
            yield kept


def _below(header_row: int, parts: Iterable[Cells]) -> Iterator[Cells]:
    return (each.where(each.rows > header_row) for each in parts if each.rows[-1] > header_row)


def _grouped(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each row's cells start, and to which of those rows each cell belongs."""
    is_first = np.diff(rows, prepend=0) > 0
    return np.flatnonzero(is_first), np.cumsum(is_first) - 1


def _classify_columns(parts: Iterable[Cells]) -> tuple[set[int], ...]:
    """The columns in use, those stored as numbers, and those of them with text such as `1.200`."""
    used, fractions, others, pointed = np.zeros((4, limits.COLUMNS), bool)
    count = 0
    for cells in parts:
        numbers = cells.kinds == NUMBER
        values = as_floats(cells.texts.filter(numbers))
        used[cells.columns] = others[cells.columns[~numbers]] = True
        fractions[cells.columns[numbers][values != np.rint(values)]] = True
        has_point = np.asarray(pc.match_substring_regex(cells.texts, r"\d\.\d{3}"))
        pointed[cells.columns[has_point & (cells.kinds == WORDS)]] = True
        count += len(_grouped(cells.rows)[0])
        limits.require_sheet_size(count * int(used.sum()))
    # Whole numbers read the same under any decimal mark, so text beside them may settle its own.
    numeric = fractions | (used & ~others)
    return tuple(set(np.flatnonzero(each).tolist()) for each in (used, numeric, numeric & pointed))


def _row_by_row(parts: Iterable[Cells], book: Book) -> Iterator[Row]:
    for cells in parts:
        texts = spelt_out(cells, book.date_system)
        for start, end in pairwise([*_grouped(cells.rows)[0], len(texts)]):
            row = texts[start:end].to_pylist()
            by_column = dict(zip(cells.columns[start:end].tolist(), row, strict=True))
            words = [row[at] for at in np.flatnonzero(cells.kinds[start:end] == WORDS)]
            yield Row(int(cells.rows[start]), by_column, words)


def _as_rows(cells: Cells, layout: Layout, book: Book) -> Rows:
    starts, row_of = _grouped(cells.rows)
    columns = layout.details["columns"]
    places = np.full((len(columns), len(starts)), -1, np.int32)
    places[np.searchsorted(columns, cells.columns), row_of] = np.arange(len(row_of))
    texts = spelt_out(cells, book.date_system)
    values = [texts.take(pa.array(each, mask=each < 0)) for each in places]
    return Rows(pa.array(cells.rows[starts]), values)
