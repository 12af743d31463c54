"""What a silver table declares."""

from dataclasses import dataclass
from datetime import date

BIG = 50  # an amount that breaks the fail rule, until the rule is relaxed
MODES = ("append", "accumulate", "snapshot", "latest", "file")
TRANSFORMS = ("doubled", "with_file", "with_date")


@dataclass(frozen=True)
class Shape:
    """
    Attributes:
        parent: The name of the table that `ref` points at, or "self".
        least: A smaller amount is dropped.
        most: A larger amount blocks its load.
        amount: The silver name of the files' `amount` column.
        since: The load date from which files must have the column `note`, if it is declared.
    """

    name: str = "items"
    key: bool = False
    sequence: bool = False
    distinct: bool = False
    mode: str | None = None
    parent: str | None = None
    least: int = 1
    most: int = BIG - 1
    transform: str | None = None
    amount: str = "amount"
    since: date | None = None

    @property
    def every_copy_counts(self):
        return self.mode == "accumulate" or self.transform in ("with_file", "with_date")
