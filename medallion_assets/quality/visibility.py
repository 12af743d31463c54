"""The one decision on whether a value may be shown. `loads/sensitive` grades the columns."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations.names import MASK, MISTYPED, RAW_TEXT, RULES, TYPES_CHECK

_ANYTHING = ""
_ONE_LINE = r"^[^\r\n]*$"  # a value of several lines may have swallowed other rows
_SMALL_NUMBER = r"^(-[0-9]+|[0-9]{1,2})([.,][0-9]+)?$"


class Grade(IntEnum):
    """A `DOUBTFUL` column is harmless itself, but a sensitive cell may have slipped into it."""

    HARMLESS = 0
    DOUBTFUL = 1
    HIDDEN = 2


@dataclass(frozen=True)
class Visibility:
    """What may be shown of some rows. By default, everything.

    Attributes:
        guarded: Their files hold sensitive cells. If not, nothing else here counts.
        grades: By name in lower case, every column whose name is known to be no value.
        numbers_differ: No sensitive cell is a number, so a negative or small one is none of them.
    """

    guarded: bool = False
    grades: Mapping[str, Grade] = field(default_factory=dict)
    numbers_differ: bool = False

    def harmless(self, name: str, *, slipped: bool = False, attested: bool = False) -> str | None:
        """The pattern of the column's values that may be shown. None if there are none.

        Args:
            name: The column.
            slipped: The row is malformed, or has a value that does not fit its type.
            attested: Rows that broke no rule have the same value in this column.
        """
        if not self.guarded:
            return _ANYTHING
        grade = self.grade(name)
        if grade == Grade.HIDDEN:
            return None
        if not slipped and (attested or grade == Grade.HARMLESS):
            return _ONE_LINE
        return _SMALL_NUMBER if self.numbers_differ else None

    def grade(self, name: str) -> Grade:
        return self.grades.get(name.casefold(), Grade.HIDDEN) if self.guarded else Grade.HARMLESS

    def may_name(self, name: str) -> bool:
        """A column's name may be a value too, as after a pivot."""
        return not self.guarded or name.casefold() in self.grades

    def row(
        self,
        row: Mapping[str, Any],
        *,
        ours: Container[str] = (),
        attested: Container[tuple[str, str]] = (),
    ) -> dict[str, Any]:
        """With the mask for each value that is not harmless. The columns `ours` hold none."""
        slipped = row.get(MISTYPED) is not None or TYPES_CHECK in (row.get(RULES) or ())

        def is_harmless(name: str, text: str) -> bool:
            pattern = self.harmless(name, slipped=slipped, attested=(name, text) in attested)
            return pattern is not None and re.match(pattern, text) is not None

        return {
            name: value if value is None or name in ours or is_harmless(name, str(value)) else MASK
            for name, value in row.items()
            if name in ours or name == RAW_TEXT or self.may_name(name)
        }

    def quote(
        self, name: str, text: Column, *, slipped: bool = False, attested: bool = False
    ) -> Column:
        """For the engine: the text if it is harmless, or else the mask. NULL stays."""
        pattern = self.harmless(name, slipped=slipped, attested=attested)
        if pattern == _ANYTHING:
            return text
        masked = F.when(text.isNotNull(), MASK)
        return masked if pattern is None else F.when(text.rlike(pattern), text).otherwise(masked)


EVERYTHING = Visibility()
