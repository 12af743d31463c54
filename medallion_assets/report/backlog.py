"""The open rows of all quarantines: by reason, by source file and by age."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import TYPES
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.tables import Silver
from medallion_assets.report.subject import Subject

_AGES = {
    "Up to 1 day": 1,
    "2 to 7 days": 7,
    "8 to 30 days": 30,
    "31 to 90 days": 90,
    "Over 90 days": float("inf"),
}


@dataclass(frozen=True)
class Reason:
    table: str
    rule: str
    text: str
    rows: int


@dataclass(frozen=True)
class SourceFile:
    table: str
    path: str
    load_date: date
    open: int
    rows: int

    @property
    def share(self) -> float:
        return self.open / self.rows


@dataclass(frozen=True)
class Ages:
    rows: dict[str, int]
    oldest: date
    oldest_table: str
    oldest_days: int


def leading_reasons(subjects: Sequence[Subject]) -> list[Reason]:
    """Worded from the declarations, since stored reasons quote values and cannot be grouped."""
    reasons = (reason for subject in subjects for reason in _reasons(subject))
    return sorted(reasons, key=lambda reason: (-reason.rows, reason.table, reason.text))


def _reasons(subject: Subject) -> Iterator[Reason]:
    table = subject.table
    by_rule: Counter[str] = Counter()
    for (name, _), rows in subject.open.by_rule.items():
        by_rule[name] += rows
    if isinstance(table, Silver):
        del by_rule[names.TYPES_CHECK]
        texts = {c.name: f"{c.name} is not a {c.type}" for c in table.columns}
        texts[""] = "The row is malformed, or its file lacks a column"
        for column, rows in subject.open.mistyped.items():
            text = (
                str(TYPES.reason) if column is None else texts.get(column, f"{column} does not fit")
            )
            yield Reason(table.asset, names.TYPES_CHECK, text, rows)
    for name, rows in by_rule.items():
        if (check := subject.checks.get(name)) is None:
            yield Reason(table.asset, name, "A rule that is no longer declared", rows)
        elif check.action != Action.WARN:
            yield Reason(table.asset, name, check.reason or f"Expected {check.condition}", rows)


def worst_files(subjects: Sequence[Subject]) -> list[SourceFile]:
    """The files that have open rows, with the largest share of open rows first."""
    files = []
    for subject in (each for each in subjects if isinstance(each.table, Silver)):
        sizes = {names.file_id(d.digest): d.rows for d in subject.ledger.deliveries if d.rows}
        for (path, day, file_id), rows in subject.open.by_file.items():
            size = max(sizes.get(file_id, 0), rows)
            files.append(SourceFile(subject.table.asset, path, day, rows, size))
    return sorted(files, key=lambda file: (-file.share, -file.open, file.path))


def ages(subjects: Sequence[Subject], today: date) -> Ages | None:
    """Counted from the load date, which a replay does not move."""
    rows = dict.fromkeys(_AGES, 0)
    dated = [(day, s.table.asset, n) for s in subjects for day, n in s.open.by_date.items() if n]
    if not dated:
        return None
    for day, _, count in dated:
        rows[next(age for age, most in _AGES.items() if (today - day).days <= most)] += count
    oldest, table, _ = min(dated)
    return Ages(rows, oldest, table, max((today - oldest).days, 0))
