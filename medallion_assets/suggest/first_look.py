"""What the first rows of delimited text say about the options that it needs."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import delimited, formats
from medallion_assets.sources.readers.rows import Layout, Source

_SEPARATOR = re.compile(r"[,;\t|^~¦\x01]|::|  ")
_LINES_EXAMINED = 100
_ROWS_PER_SHORT_ROW = 20  # where fewer are short, they are more likely damaged


@dataclass(frozen=True)
class FirstLook:
    """`unsplit_by` is what seems to part more columns, in a file that is read as one."""

    options: ReadOptions
    unsplit_by: str | None = None


def first_look(file: Path, options: ReadOptions) -> FirstLook:
    source = Source(file.name, file.stat().st_size, lambda: file.open("rb"))
    with suppress(UnreadableFileError):  # the load that follows says why
        layout = formats.describe(source, options)
        if layout.format == "csv" and len(layout.header) == 1:
            return FirstLook(options, _separator(source, layout))
        if layout.format == "csv" and layout.header:
            padding = replace(options, pad_short_rows=True)
            rows, faults = _rows_and_faults(source, layout)
            short = faults - _rows_and_faults(source, formats.describe(source, padding))[1]
            if short * _ROWS_PER_SHORT_ROW >= rows + faults and short >= min(rows, 2):
                return FirstLook(padding)
    return FirstLook(options)


def _rows_and_faults(source: Source, layout: Layout) -> tuple[int, int]:
    """Of the first block. A line of one field, such as a footer, is no fault here."""
    good, *others = islice(delimited.read(source, layout), 2)
    lines = [text for each in others if each.raw_text for text in each.raw_text.to_pylist()]
    return len(good.numbers), sum(layout.details["delimiter"] in line for line in lines)


def _separator(source: Source, layout: Layout) -> str | None:
    values = next(delimited.read(source, layout)).values[0][:_LINES_EXAMINED].to_pylist()
    lines = [*layout.header, *values]
    counts = Counter(mark for line in lines for mark in set(_SEPARATOR.findall(line)))
    # Words with spaces are common, so a space counts only if every line has as many.
    if len({line.count(" ") for line in lines}) == 1 and " " in lines[0]:
        counts[" "] = len(lines)
    return next((mark for mark, count in counts.most_common(1) if count * 4 >= len(lines)), None)
