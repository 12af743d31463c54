"""The load dates on which a change in a parent turns the verdict of a row."""

from datetime import date

from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.rules import Rule
from medallion_assets.engine.expressions import any_of, records, union
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.quality.judge import rule_tests


def turned_dates(stored: StoredSilver) -> set[date]:
    rules = [
        rule
        for rule in stored.table.rules
        if isinstance(rule.condition, References)
        and not isinstance(parent := rule.condition.parent, str)
        and stored.parents[parent.asset] != stored.state.parents.get(parent.asset)
    ]
    frames = [stored.reserve.read()] if stored.reserve.rows else []
    # Under a rule that rejects, silver holds no orphan.
    if stored.silver.rows and not all(r.rejects and _has_only_gained(r, stored) for r in rules):
        frames.append(stored.silver.read())
    if not rules or not frames:
        return set()
    before = union(frames).where(~F.array_contains(names.WARNINGS, names.DISCARDED_RULE))
    # A name that no rule has now may be what one of these rules was called then.
    declared = "|".join(check.name for check in checks_of(stored.table))
    renamed = ~F.concat_ws(",", names.WARNINGS).rlike(f"^(({declared})(,|$))*$")
    if all(_has_only_gained(rule, stored) for rule in rules):
        orphan = any_of(F.array_contains(names.WARNINGS, rule.name) for rule in rules)
        before = before.where(orphan | renamed)
    tested, tests = rule_tests(before, rules, stored.pinned.parents(stored.table))
    turned = renamed | any_of(t.broken != F.array_contains(names.WARNINGS, t.name) for t in tests)
    dates = tested.where(turned).select(names.LOAD_DATE).distinct()
    return {row[names.LOAD_DATE] for row in records(dates)}


def _has_only_gained(rule: Rule, stored: StoredSilver) -> bool:
    """The parent still has every key that it had, so only an orphan's verdict can turn."""
    link = rule.condition
    assert isinstance(link, References)
    assert not isinstance(link.parent, str)
    epoch = stored.parent_epochs.get(link.parent.asset)
    to_its_key = link.to in ((), getattr(link.parent, "key", ()))
    return (
        to_its_key
        and epoch is not None
        and epoch == stored.state.parent_epochs.get(link.parent.asset)
    )
