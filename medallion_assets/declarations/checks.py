"""The checks of a table: one for each rule, and the built-in ones."""

from dataclasses import dataclass, replace

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import Aggregate, Reconciles
from medallion_assets.declarations.rules import Action, Rule
from medallion_assets.declarations.series_conditions import Steady
from medallion_assets.declarations.tables import Gold, Silver, Table


@dataclass(frozen=True)
class Check:
    """
    Attributes:
        unit: What its results count.
        labels: Plain words for the columns that only its samples have.
        of_whole_table: A result speaks of all the table's load dates, not only of its own.
    """

    name: str
    condition: str
    action: Action
    reason: str | None = None
    tolerance: float = 0
    unit: str = "row"
    labels: tuple[tuple[str, str], ...] = ()
    of_whole_table: bool = False

    @classmethod
    def of(cls, rule: Rule) -> "Check":
        condition, labels = rule.condition, {"_rows": "rows"}
        if isinstance(condition, Reconciles):
            there = f"{condition.other_measure} in {condition.other.asset}"
            labels = {"_here": f"{condition.measure} here", "_there": there}
        return cls(
            rule.name,
            rule.text,
            rule.action,
            rule.reason,
            rule.tolerance,
            unit="group" if isinstance(condition, Aggregate | Reconciles) else "row",
            labels=() if rule.on_rows else tuple(labels.items()),
            of_whole_table=not rule.on_rows and not isinstance(condition, Steady),
        )


FILES = Check(
    names.FILES_CHECK,
    "every file is readable and has the declared columns",
    Action.FAIL,
    unit="file",
)
TYPES = Check(
    names.TYPES_CHECK,
    "every row is well formed and every value fits its type",
    Action.DROP,
    "A value does not fit its type, or the row is malformed",
)
KEY = Check(names.KEY_CHECK, "no key column is NULL", Action.DROP, "The key is missing")
KEY_CONFLICTS = Check(
    names.KEY_CONFLICTS_CHECK,
    "rows of one file that share a key are equal",
    Action.WARN,
    "Rows of one file share a key but differ: the key may be wrong, or sequence_by= missing",
)
ACCOUNTING = Check(
    names.ACCOUNTING_CHECK,
    "rows in = kept + quarantined + superseded",
    Action.FAIL,
    "The transform must return one row for each row; filter with ma.expect_or_drop instead",
)
WHOLE_SNAPSHOT = Check(
    names.SNAPSHOT_CHECK,
    "the snapshot has rows, and all its files are usable",
    Action.FAIL,
    "The snapshot is empty or has an unusable file. Deliver that again; or, if no version of it "
    "belongs there, remove it and `medallion forget` it",
    unit="file",
)
HEADINGS = Check(
    names.HEADINGS_CHECK,
    "each file has the headings of the delivery before it",
    Action.WARN,
    unit="file",
)
COPIES = Check(
    names.COPIES_CHECK, "no file is skipped as a copy of another", Action.WARN, unit="file"
)
LATEST_FILE = Check(
    names.LATEST_FILE_CHECK,
    "a load date's last file by path is also the last to come, and the last by number",
    Action.WARN,
    unit="file",
)
FILE_WARNINGS = (HEADINGS, COPIES, LATEST_FILE)
RESERVED_RULE_NAMES = frozenset(
    [names.MAX_REJECTED_CHECK, names.MAX_LOSS_CHECK, names.DISCARDED_RULE]
    + [check.name for check in (TYPES, KEY, KEY_CONFLICTS, ACCOUNTING, WHOLE_SNAPSHOT)]
    + [check.name for check in FILE_WARNINGS]
)
FEWEST_ROWS = 20  # of fewer rows, a share says little


def max_rejected(table: Silver) -> Check:
    share = f"{table.max_rejected * 100:g}%"
    return Check(
        names.MAX_REJECTED_CHECK,
        f"a load of {FEWEST_ROWS} rows or more rejects at most {share}, orphans aside",
        Action.FAIL,
        f"Over {share} of the rows were rejected; mend the file or raise max_rejected=",
        table.max_rejected,
    )


def max_loss(table: Silver) -> Check:
    return Check(
        names.MAX_LOSS_CHECK,
        f"a table of {FEWEST_ROWS} rows or more shrinks by at most {table.max_loss * 100:g}%",
        Action.FAIL,
        tolerance=table.max_loss,
    )


def checks_of(table: Table) -> list[Check]:
    if isinstance(table, Gold):
        own = [Check.of(rule) for rule in table.rules]
        return own if table.per_load else [replace(each, of_whole_table=True) for each in own]
    if not isinstance(table, Silver):
        return [FILES]
    return [
        *(Check.of(rule) for rule in table.rules),
        TYPES,
        *([KEY] if table.key else []),
        *([KEY_CONFLICTS] if table.key and not table.sequence_by else []),
        *([WHOLE_SNAPSHOT] if table.mode == "snapshot" else []),
        *([] if table.key or table.mode in ("accumulate", "latest") else [COPIES]),
        *([LATEST_FILE] if table.mode == "latest" else []),
        HEADINGS,
        ACCOUNTING,
        max_rejected(table),
        max_loss(table),
    ]
