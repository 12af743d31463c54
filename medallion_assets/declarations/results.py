"""What a load comes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.wording import counted

Sample = Mapping[str, str | None]
SAMPLE_SIZE = 5


class Outcome(StrEnum):
    PASSED = "passed"
    WARNED = "warned"
    FAILED = "failed"


@dataclass(frozen=True)
class CheckResult:
    """One evaluation of one check. Sample rows hold their values as text.

    What a `private` one has `measured` may be sensitive, and is kept apart from the results.
    """

    check: Check
    total: int
    failed: int
    dropped: int = 0
    samples: tuple[Sample, ...] = ()
    measure: str | None = None
    measured: float | None = None
    private: bool = False

    @property
    def passed(self) -> int:
        return self.total - self.failed

    @property
    def outcome(self) -> Outcome:
        if not self.failed or (self.total and self.failed / self.total <= self.check.tolerance):
            return Outcome.PASSED
        return Outcome.FAILED if self.check.action == Action.FAIL else Outcome.WARNED

    @property
    def summary(self) -> str:
        why = self.check.reason or f"expected {self.check.condition}"
        size = f"{self.failed:,} of {counted(self.total, self.check.unit)}"
        return f"{self.check.name}: {why} ({size})"

    @property
    def worded_samples(self) -> list[Sample]:
        labels = dict(self.check.labels)
        return [{labels.get(name, name): v for name, v in each.items()} for each in self.samples]


@dataclass(frozen=True, kw_only=True)
class Counts:
    """Where a load's rows went. `warned` rows are among the `kept`."""

    rows_in: int = 0
    kept: int = 0
    warned: int = 0
    quarantined: int = 0
    superseded: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: rows + getattr(other, name) for name, rows in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class LoadResult:
    """One load date of one table. With an `error`, nothing of it was published.

    `shifts` are the changes to the counts of other dates, whose keys this load won or gave up.
    `outdated` are the table's load dates that remain judged under older rules.
    `used_consent` says that it went through only because its loss was accepted.
    `held_back_by` is the table above whose block is the only cause of the `error`.
    `repeats` says that what it tells of the whole table, the result of a later date tells too.
    `sensitivity` is the `sensitivity_version` that its samples were masked under.
    """

    asset: str
    load_date: date
    counts: Counts = field(default_factory=Counts)
    results: tuple[CheckResult, ...] = ()
    error: str | None = None
    shifts: Mapping[date, Counts] = field(default_factory=dict)
    outdated: tuple[date, ...] = ()
    used_consent: bool = False
    held_back_by: str | None = None
    repeats: bool = False
    sensitivity: str = ""

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.results if result.outcome == Outcome.FAILED]
