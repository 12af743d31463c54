"""Each check's latest result for each load date, and the command that lists its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import Check
from medallion_assets.declarations.results import Outcome
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.tables import Table
from medallion_assets.operations.health.checks import CheckHealth, Result, listing_command
from medallion_assets.report.subject import Subject


@dataclass(frozen=True)
class RuleHistory:
    subject: Subject
    check: Check
    outcome: Outcome
    points: list[Result]

    @property
    def table(self) -> str:
        return self.subject.table.asset

    @property
    def id(self) -> str:
        return f"{self.table}/{self.check.name}"

    @cached_property
    def failed(self) -> int:
        return sum(point.failed for point in self.points)

    @cached_property
    def total(self) -> int:
        return sum(point.total for point in self.points)

    @property
    def rate(self) -> float:
        return self.failed / self.total if self.total else 0

    @property
    def broken(self) -> bool:
        """`max_rejected` and `max_loss` count only past their limits.

        Below them, the first repeats what other rules found, and the second a loss that was meant.
        """
        if self.check.name in (names.MAX_REJECTED_CHECK, names.MAX_LOSS_CHECK):
            return self.outcome != Outcome.PASSED
        return self.failed > 0

    @property
    def rank(self) -> tuple[bool, float]:
        return self.outcome != Outcome.FAILED, -self.rate

    @property
    def command(self) -> str | None:
        """None if no table holds the rows."""
        name, in_quarantine = self.check.name, self.subject.open.by_rule
        held = any(in_quarantine[name, point.load_date] for point in self.points)
        if held or self.check.action == Action.WARN or name == names.MAX_REJECTED_CHECK:
            return listing_command(self.subject.table, self.check)
        return None


def rule_histories(
    subjects: Sequence[Subject], checks: Mapping[Table, Sequence[CheckHealth]]
) -> list[RuleHistory]:
    """One for each declared check. A load date that had nothing to judge gives no point."""
    return [
        RuleHistory(subject, e.check, e.outcome, [r for r in e.results if r.total or r.failed])
        for subject in subjects
        for e in checks[subject.table]
    ]
