"""How far back a table's time travel reaches. The table's own Delta properties remember it."""

import math
import re
from dataclasses import dataclass
from typing import Self

from deltalake import DeltaTable

from medallion_assets.errors import MedallionError

_FILES, _LOG = "delta.deletedFileRetentionDuration", "delta.logRetentionDuration"
_USUAL_DAYS = {_FILES: 7, _LOG: 30}  # Delta's own defaults
_UNITS_IN_A_DAY = {"week": 1 / 7, "day": 1, "hour": 24, "minute": 1440, "second": 86_400}
_TERM = rf"(\d+)\s+({'|'.join(_UNITS_IN_A_DAY)})s?\s*"


@dataclass(frozen=True)
class Retention:
    """In days: for the data files of replaced versions, and for the entries of the log."""

    files: int
    log: int

    @classmethod
    def of(cls, delta: DeltaTable) -> Self:
        properties = delta.metadata().configuration
        return cls(_days(properties, _FILES), _days(properties, _LOG))

    def keeping(self, days: int) -> "Retention":
        """A log that someone made outlast the files still does."""
        return Retention(days, max(days, self.log if self.log > self.files else _USUAL_DAYS[_LOG]))

    def to_remember(self) -> "Retention":
        """Less than the usual week holds for one run only."""
        return Retention(max(self.files, _USUAL_DAYS[_FILES]), self.log)

    @property
    def properties(self) -> dict[str, str]:
        return {_FILES: f"interval {self.files} days", _LOG: f"interval {self.log} days"}


def _days(properties: dict[str, str], name: str) -> int:
    """Whole days, and never fewer than usual. Other writers may have used other units."""
    text = properties.get(name, "0 days").strip().lower()
    if not re.fullmatch(rf"(interval\s+)?({_TERM})+", text):
        raise MedallionError(f'its property {name} is "{text}". Set it as in "interval 30 days".')
    days = sum(int(count) / _UNITS_IN_A_DAY[unit] for count, unit in re.findall(_TERM, text))
    return max(math.ceil(days), _USUAL_DAYS[name])
