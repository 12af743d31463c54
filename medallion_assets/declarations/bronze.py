"""Declares a bronze table."""

import codecs
import re
from collections.abc import Sequence

from medallion_assets.declarations.names import Names, as_tuple, require_choice, require_identifier
from medallion_assets.declarations.origin import caller, declaring
from medallion_assets.declarations.tables import Bronze, ReadOptions
from medallion_assets.errors import DeclarationError

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "xls")


def bronze(
    name: str,
    *,
    files: Names,
    header: Sequence[str] | None = None,
    header_row: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    pad_short_rows: bool = False,
    trust_quotes: bool = False,
    keep_totals: bool = False,
    date_pattern: str = "yyyy-MM-dd",
    description: str | None = None,
    group: str | None = None,
) -> Bronze:
    """Declares a table that keeps every row of the matching files, as text.

    Args:
        name: The table becomes `bronze/NAME`.
        files: One glob or several, below the landing folder. `**` spans folders.
        header: Column names, for files that have none.
        header_row: The row that holds the column names, counted from 1.
        format: The files' format, if their names do not tell it.
        encoding: Any Python codec. UTF-8, UTF-16 and Windows-1252 need none.
        delimiter: The character between fields, if it cannot be told from the files.
        sheet: A workbook's sheet, by name or by position from 1. In JSON, the key that wraps
            the rows, or the keys that lead to them, such as `d.results`.
        pad_short_rows: Reads rows of text that leave off their empty last fields.
        trust_quotes: Reads a quoted value as one, even if its lines look like rows of the file.
        keep_totals: Reads rows that add up other rows as data, and does not quarantine them.
        date_pattern: How paths spell the load date, with `yyyy`, `MM` and `dd`.
        description: Shown in Dagster.
        group: Its group in Dagster. The tables around it follow, unless they name their own.
    """
    origin = caller()
    with declaring(f"bronze/{name}", origin):
        require_identifier(name, role="table")
        _check_patterns(as_tuple(files), date_pattern)
        if isinstance(header, str | bool):
            raise DeclarationError('header= is a list of names, such as ["id", "amount"].')
        options = ReadOptions(
            format=format,
            header=tuple(header) if header else None,
            header_row=header_row,
            encoding=encoding,
            delimiter=delimiter,
            sheet=sheet,
            pad_short_rows=pad_short_rows,
            trust_quotes=trust_quotes,
            keep_totals=keep_totals,
        )
        _check_options(options)
        return Bronze(
            name=name,
            description=description,
            origin=origin,
            group=group,
            files=as_tuple(files),
            options=options,
            date_pattern=date_pattern,
        )


def _check_patterns(files: tuple[str, ...], date_pattern: str) -> None:
    if not files or any(re.search(r"^$|^/|^\w+:|\\|(^|/)\.\.?(/|$)", glob) for glob in files):
        raise DeclarationError(
            'files= is a glob below the landing folder, such as "orders/**/*.csv". '
            "Set MEDALLION_LANDING to move that folder."
        )
    if any(date_pattern.count(part) != 1 for part in ("yyyy", "MM", "dd")):
        raise DeclarationError('date_pattern= holds yyyy, MM and dd once each, as in "yyyyMMdd".')


def _check_options(options: ReadOptions) -> None:
    require_choice(options.format, FORMATS, option="format")
    if options.header_row is not None and options.header_row < 1:
        raise DeclarationError("header_row= counts from 1, as a spreadsheet does.")
    if isinstance(options.sheet, int) and options.sheet < 1:
        raise DeclarationError("sheet= is a name, or a position counted from 1.")
    delimiter = options.delimiter
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise DeclarationError('delimiter= is one ASCII character, such as ";" or "\\t".')
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise DeclarationError(
            f'encoding="{options.encoding}" is unknown. Use a Python codec, such as "shift_jis".'
        ) from None
