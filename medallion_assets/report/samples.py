"""Sample rows as the page shows them: clipped, and with the broken cells marked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from medallion_assets.declarations import names
from medallion_assets.declarations.wording import clipped
from medallion_assets.loads.run import Run
from medallion_assets.report.broken_cells import broken_columns
from medallion_assets.report.rule_history import RuleHistory
from medallion_assets.report.sampling import Row, quarantined_rows, recorded_rows
from medallion_assets.report.subject import Subject

_MOST_COLUMNS = 30
_LONGEST_VALUE = 80
_LONGEST_TEXT = 300
_OURS = {
    *(names.LOAD_DATE, names.ROW_ID, names.SOURCE_FILE, names.SOURCE_ROW),
    *(names.RULES, names.REASON, names.RAW_TEXT, names.DISCARDED, names.MISTYPED),
}


@dataclass(frozen=True, kw_only=True)
class SampleRow:
    place: str
    rules: list[str]
    reason: str
    raw_text: str
    values: dict[str, str | None]
    broken: set[str]


@dataclass(frozen=True)
class SampleSet:
    """Rows of one table that have the same columns."""

    table: str
    quarantined: bool
    columns: list[str]
    columns_cut: int
    rows: list[SampleRow]


def sample_sets(
    subjects: Sequence[Subject], histories: Sequence[RuleHistory], run: Run
) -> list[SampleSet]:
    found = [(s, True, row) for s in subjects for row in quarantined_rows(s, run)]
    found += [(s, False, row) for s, row in recorded_rows(histories, run)]
    grouped = defaultdict(list)
    for subject, quarantined, row in sorted(found, key=lambda each: subjects.index(each[0])):
        shown = _shown(subject, row, run)
        grouped[subject.table.asset, quarantined, tuple(shown.values)].append(shown)
    return [_narrowed(*key, rows) for key, rows in grouped.items()]


def withheld(subjects: Sequence[Subject], histories: Sequence[RuleHistory]) -> list[str]:
    """The tables with offending rows, of which some values may be masked."""
    broken = {history.subject for history in histories}
    return [s.table.asset for s in subjects if s.guarded and (s in broken or s.open.rows)]


def _shown(subject: Subject, row: Row, run: Run) -> SampleRow:
    columns = [name for name in row if name not in _OURS]
    reason = row.get(names.REASON) or ""
    place = str(row.get(names.SOURCE_FILE) or row[names.LOAD_DATE])
    number = row.get(names.SOURCE_ROW)
    return SampleRow(
        place=clipped(place, _LONGEST_TEXT) + (f", row {number}" if number else ""),
        rules=row[names.RULES],
        reason=clipped(reason, _LONGEST_TEXT),
        raw_text=clipped(row.get(names.RAW_TEXT) or "", _LONGEST_TEXT),
        values={name: _text(row[name]) for name in columns},
        broken=broken_columns(subject, row, run),
    )


def _text(value: object) -> str | None:
    return None if value is None else clipped(str(value), _LONGEST_VALUE)


def _narrowed(
    table: str, quarantined: bool, columns: Sequence[str], rows: list[SampleRow]
) -> SampleSet:
    """Broken columns come first, so that a wide table shows them without scrolling."""
    broken = {name for row in rows for name in row.broken}
    shown = sorted(columns, key=lambda name: name not in broken)[:_MOST_COLUMNS]
    return SampleSet(table, quarantined, shown, len(columns) - len(shown), rows)
