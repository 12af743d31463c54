"""The rules that a profile gives evidence for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from medallion_assets.declarations.columns import NUMBERS, Column
from medallion_assets.suggest.column_roles import is_identifier
from medallion_assets.suggest.profile import Profile

_LEAST_VALUES = 5
_NEARLY_ALL = 0.95
_LONGEST_CHOICE = 40


@dataclass(frozen=True)
class SuggestedRule:
    """`condition` names a function of `ma`, which takes the column, `arguments` and `options`."""

    name: str
    condition: str
    column: str
    evidence: str
    arguments: list[object] = field(default_factory=list)
    options: dict[str, object] = field(default_factory=dict)


def suggested_rules(profile: Profile) -> list[SuggestedRule]:
    rules: list[SuggestedRule] = []
    for position, column in enumerate(profile.table.columns, 1):
        # A rule's name is ASCII, and starts with a letter.
        plain = column.name.isascii() and column.name[0].isalpha()
        rules += _rules(column, column.name if plain else f"Column{position}", profile)
    return rules


def _rules(column: Column, stem: str, profile: Profile) -> Iterator[SuggestedRule]:
    name, facts = column.name, profile.facts[column.name]
    if facts.values < _LEAST_VALUES:
        return
    values = f"{facts.values:,} values"
    if facts.values == profile.rows and name not in profile.table.key:
        yield SuggestedRule(f"{stem}_present", "not_null", name, f"in all {profile.rows:,} rows")
    if column.kind in NUMBERS and not is_identifier(name) and float(facts.least or -1) >= 0:
        evidence = f"{values}, from {facts.least} to {facts.greatest}"
        yield SuggestedRule(f"{stem}_not_negative", "in_range", name, evidence, options={"min": 0})
    if facts.choices and max(map(len, facts.choices)) <= _LONGEST_CHOICE:
        yield SuggestedRule(f"{stem}_known", "one_of", name, f"all {values}", [facts.choices])
    for condition, count in [("is_uuid", facts.uuids), ("is_email", facts.emails)]:
        if count >= facts.values * _NEARLY_ALL:
            yield SuggestedRule(f"{stem}_{condition}", condition, name, f"{count:,} of {values}")
