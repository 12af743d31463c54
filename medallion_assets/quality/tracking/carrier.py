"""The one struct column that carries a row's identity, and the copies that users may read.

A copy that stands before the carrier was selected by name. One that stands after it is only there
in case it is wanted, and is no part of what the user takes the frame to hold.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.parsing.parse_columns import TRACKING

CARRIER = "_tracking"
READABLE = (names.ROW_ID, names.SOURCE_FILE, names.SOURCE_ROW, names.LOAD_DATE)
# What takes the place of a withheld column that is selected and no more.
STAND_INS = {name: f"_withheld_{name}" for name in READABLE}
_REFERENCE = re.compile(r"(?:(?:[\w{}]+|`[^`]+`)\s*\.\s*)*`?(\w+)`?")


@dataclass(frozen=True)
class Journey:
    """One call of a transform.

    Attributes:
        withheld: Readable columns that this call goes without, to learn whether it needs them.
        losses: Why some frame went on without the carrier. That is no fault in a lookup.
        actions: The calls by which it fetched rows or figures into Python.
    """

    withheld: tuple[str, ...] = ()
    losses: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)

    @property
    def readable(self) -> list[str]:
        return [name for name in READABLE if name not in self.withheld]

    def copies_missing_from(self, columns: Iterable[str]) -> list[str]:
        present = {name.casefold() for name in columns}
        return [name for name in self.readable if name not in present]

    def with_copies(self, frame: DataFrame) -> DataFrame:
        missing = self.copies_missing_from(frame.columns) if carries(frame) else []
        return frame.select("*", *map(from_carrier, missing)) if missing else frame


def carries(frame: DataFrame) -> bool:
    return CARRIER in frame.columns


def is_reserved(name: str) -> bool:
    return name.casefold() in (CARRIER, *TRACKING)


def is_ours(name: str) -> bool:
    return is_reserved(name) or name in STAND_INS.values()


def from_carrier(name: str) -> Column:
    return F.col(CARRIER)[name].alias(name)


def unasked(frame: DataFrame) -> list[str]:
    """The carrier, and the copies that the user did not select by name."""
    if not carries(frame):
        return []
    asked = {name.casefold() for name in frame.columns[: frame.columns.index(CARRIER)]}
    return [name for name in (CARRIER, *READABLE) if name not in asked]


def referred_to(expression: str) -> str | None:
    """The column's name in lower case, if the expression is nothing but a reference to one."""
    reference = _REFERENCE.fullmatch(expression.strip())
    return reference[1].casefold() if reference else None


def sets_ours(name: str) -> DeclarationError:
    """A row with another `load_date` or `_row_id` would leave its load."""
    return DeclarationError(f'it sets "{name}", which is ours. Choose another name.')
