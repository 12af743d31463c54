"""Reads bytes as a landed file, with no engine."""

import io
from dataclasses import dataclass, field

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.sources.readers import formats
from medallion_assets.sources.readers.rows import Source


@dataclass
class Landed:
    header: list
    numeric: list
    date_system: int | None
    mixed: list
    numbers: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    faults: list = field(default_factory=list)


def landed(name, content, **options):
    content = content.encode() if isinstance(content, str) else content
    source = Source(name, len(content), lambda: io.BytesIO(content))
    layout = formats.describe(source, ReadOptions(**options))
    numeric = [layout.header[position] for position in layout.numeric]
    mixed = [layout.header[position] for position in layout.mixed]
    found = Landed(layout.header, numeric, layout.date_system, mixed)
    for rows in formats.read(source, layout):
        if rows.faults is None:
            found.numbers += rows.numbers.to_pylist()
            found.rows += zip(*(values.to_pylist() for values in rows.values), strict=True)
        else:
            found.faults += zip(rows.faults.to_pylist(), rows.raw_text.to_pylist(), strict=True)
    return found
