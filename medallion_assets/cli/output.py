"""Text and tables for the terminal. Nothing that passes through is read as markup."""

import json
import sys
from collections.abc import Collection, Iterable, Sequence
from datetime import date

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from medallion_assets.cli.options import printable
from medallion_assets.declarations.wording import dates

_WIDTH_WHEN_PIPED = 200


def console() -> Console:
    width = None if sys.stdout.isatty() else _WIDTH_WHEN_PIPED
    return Console(markup=False, highlight=False, emoji=False, width=width)


def say(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of whole numbers are aligned right, with thousands separators."""
    listed = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        numeric = any(isinstance(row[position], int) for row in listed)
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in listed:
        table.add_row(*(Text(_cell(value)) for value in row))
    console().print(table)


def _cell(value: object) -> str:
    if value is None:
        return ""
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def outdated_note(asset: str, days: Collection[date]) -> str:
    return (
        f"{asset} was judged under older rules on {dates(days)}. "
        f"Apply today's with `medallion replay {asset.partition('/')[2]}`."
    )


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))
