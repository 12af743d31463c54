"""Which cells of a row to mark for the rules that it broke."""

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.rule_columns import rule_columns
from medallion_assets.report.sampling import Row
from medallion_assets.report.subject import Subject


def broken_columns(subject: Subject, row: Row, run: Run) -> set[str]:
    table, broke = subject.table, row[names.RULES]
    rules = [rule for rule in table.rules if rule.name in broke]
    found = {*(rule_columns(rules, table, row, run) or ()), *(row.get(names.MISTYPED) or ())}
    if isinstance(table, Silver) and {names.KEY_CHECK, names.KEY_CONFLICTS_CHECK} & {*broke}:
        key = {name for name in row if name.casefold() in map(str.casefold, table.key)}
        blank = {name for name in key if not (row[name] or "").strip()}
        found |= blank if blank and names.KEY_CHECK in broke else key
    return found
