"""Tables in random conventions, each with one spoiled cell. No other row may get another value."""

import os
import random
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1

TABLES = 60
SEEDS = range(1, 10 * int(os.environ.get("MEDALLION_TEST_EFFORT", 1)))
COLUMNS = {
    "file": "bigint",
    "row": "bigint",
    "city": "string",
    "units": "bigint",
    "price": "decimal(12,3)",
    "weight": "double",
    "day": "date",
}
CITIES = ["Köln", "São Paulo", "New York, NY", "Zürich", "Brasília", "Boston"]
SPOILERS = [
    *("3,45", "3.45", "1,2", "1.234", "1,234", "1.234,5", "1,234.5", "2.000.000", "$5", "5 €"),
    *("25/04/2024", "04/25/2024", "25.04.2024", "04.25.2024", "45356", "150324", "n/a", "?"),
]
# These are written bare, and so break the row as well.
BREAKAGES = ['"Deluxe', '24"', "1,5", "1;5", "two\nlines"]


@dataclass(frozen=True)
class Convention:
    mark: str
    grouping: str
    dates: str
    delimiter: str
    encoding: str

    @classmethod
    def drawn(cls, draw):
        mark, usual = draw.choice([".,", ",."])
        return cls(
            mark,
            grouping=draw.choice([usual, usual, "", " ", "'"]),
            dates=draw.choice(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m-%d-%Y"]),
            delimiter=draw.choice(",;\t|"),
            encoding=draw.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        )

    def spelt(self, value):
        if isinstance(value, date):
            return f"{value:{self.dates}}"
        if isinstance(value, str):
            return value
        return f"{value:,}".translate({ord("."): self.mark, ord(","): self.grouping})

    def cell(self, value):
        text = self.spelt(value)
        return f'"{text}"' if self.delimiter in text else text


def drawn_rows(file, draw):
    """Many columns hold little but values that can be read two ways."""

    def numbers():
        places, most = draw.choice([[0], [3], [3], [2], [0, 2, 3]]), draw.choice([999, 99_999])
        return lambda: Decimal(draw.randint(1, most)).scaleb(-draw.choice(places))

    price, weight, last_day = numbers(), numbers(), draw.choice([12, 12, 14, 28])
    most_units = draw.choice([9, 9_999])
    rows = [
        {
            "file": file,
            "row": row,
            "city": draw.choice(CITIES),
            "units": draw.randint(1, most_units),
            "price": price(),
            "weight": weight(),
            "day": date(2024, draw.randint(1, 12), draw.randint(1, last_day)),
        }
        for row in range(draw.randint(10, 40))
    ]
    # A file of nothing but `1.200` is the same bytes in both conventions, so two cells show it.
    for row in draw.sample(rows, 2):
        row["weight"] = Decimal("0.5")
    return rows


def spoiled_file(rows, draw):
    """The file's bytes, and the row that was spoiled."""
    convention = Convention.drawn(draw)
    cells = [[convention.cell(value) for value in row.values()] for row in rows]
    spoiled = draw.randrange(len(rows))
    text = convention.cell(draw.choice(SPOILERS)) if draw.random() < 0.8 else draw.choice(BREAKAGES)
    cells[spoiled][draw.randrange(2, len(COLUMNS))] = text
    lines = (convention.delimiter.join(row) for row in [COLUMNS, *cells])
    return "".join(f"{line}\n" for line in lines).encode(convention.encoding), spoiled


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in SEEDS)])
def test_every_other_row_is_right_or_refused(lake, seed):
    draw, written = random.Random(seed), {}
    for file in range(TABLES):
        rows = drawn_rows(file, draw)
        content, spoiled = spoiled_file(rows, draw)
        lake.deliver(f"items/2025-01-01/{file}.csv", content)
        for row in rows[:spoiled] + rows[spoiled + 1 :]:
            written[file, row["row"]] = row | {"weight": float(row["weight"])}
    lake.load(DAY_1, items(columns=COLUMNS, max_rejected=1))

    rows = lake.table("silver/items").select(list(COLUMNS)).to_pylist()
    kept = [row for row in rows if (row["file"], row["row"]) in written]
    assert kept == [written[row["file"], row["row"]] for row in kept]
    assert len(kept) > len(written) / 4
    assert len(rows) + len(lake.table("quarantine/items")) >= len(written) + TABLES
