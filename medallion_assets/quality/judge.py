"""Judges every row by all row rules, in one pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import References, TableCondition, ValueCondition
from medallion_assets.declarations.names import MISTYPED
from medallion_assets.declarations.rules import Rule
from medallion_assets.engine.expressions import any_of, as_text, col, is_true, no_names
from medallion_assets.quality.predicates import in_scope, mentioned, to_column
from medallion_assets.quality.references import find_parents
from medallion_assets.quality.visibility import EVERYTHING, Visibility

REJECTED = "_rejected"
VERDICT_COLUMNS = (names.RULES, REJECTED, names.REASON)
_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class Test:
    """A rule as the engine runs it. `broken` is never NULL."""

    name: str
    rejects: bool
    broken: Column
    reason: Column


def judge(
    frame: DataFrame,
    rules: Sequence[Rule],
    parents: Mapping[str, DataFrame],
    *,
    built_in: Sequence[Test] = (),
    parsed: Collection[str] | None = None,
    visibility: Visibility = EVERYTHING,
) -> DataFrame:
    """Adds `_rules` (the names of all that a row broke), `_rejected` and `_reason`.

    Args:
        frame: The rows.
        rules: Those that judge the whole table are skipped.
        parents: For each `references` rule, by its name, the keys that exist.
        built_in: Tests that come before the rules.
        parsed: The columns that were typed from text. A rule does not judge a row in which a value
            that it may depend on does not fit its type, since it would see a false NULL.
        visibility: What a reason may quote.
    """
    joined, tests = rule_tests(frame, rules, parents, parsed, visibility)
    return _with_verdict(joined, [*built_in, *tests], frame.columns)


def rule_tests(
    frame: DataFrame,
    rules: Sequence[Rule],
    parents: Mapping[str, DataFrame],
    parsed: Collection[str] | None = None,
    visibility: Visibility = EVERYTHING,
) -> tuple[DataFrame, list[Test]]:
    """The frame with its parents' keys joined on, and a test on it for each row rule."""
    joined, tests = frame, []
    for rule in rules:
        if isinstance(rule.condition, TableCondition):
            continue
        if isinstance(rule.condition, References):
            needs = names.resolve(rule.condition.columns, frame.columns, role="references")
            joined, orphan = find_parents(joined, rule.name, needs, parents[rule.name])
            test = Test(
                rule.name,
                rule.rejects,
                orphan,
                _orphan_reason(rule, _values(needs, frame, visibility)),
            )
        else:
            needs = mentioned(rule.condition, frame)
            holds = to_column(rule.condition, frame)
            if rule.where:
                # Elsewhere it may fail. Of a boolean CASE, Sail would compute both sides.
                holds = F.when(in_scope(rule, frame), holds.cast("int")).cast("boolean")
            test = Test(
                rule.name,
                rule.rejects,
                ~is_true(holds),
                _reason(rule, holds, _values(needs, frame, visibility) if needs else None),
            )
        broken = test.broken & in_scope(rule, frame) if rule.where else test.broken
        if parsed is not None:
            broken &= sound({*needs, *mentioned(rule.where, frame)}, parsed)
        tests.append(replace(test, broken=broken))
    return joined, tests


def sound(needs: Collection[str], parsed: Collection[str]) -> Column:
    """No value behind the columns `needs` failed to fit its type."""
    fits = F.col(MISTYPED).isNull()
    if not needs or not set(needs) <= set(parsed):
        return fits
    needed = any_of(F.array_contains(MISTYPED, name) for name in sorted(needs))
    return F.when(fits, True).otherwise(~needed)


def _with_verdict(frame: DataFrame, tests: list[Test], columns: list[str]) -> DataFrame:
    tests = sorted(tests, key=lambda test: not test.rejects)
    flags = [(test, F.col(f"_broke_{index}")) for index, test in enumerate(tests)]
    flagged = frame.select(
        "*", *(test.broken.alias(f"_broke_{index}") for index, test in enumerate(tests))
    )
    broke_any = any_of(flag for _, flag in flags)
    broken = F.array(F.lit(None).cast("string"), *(F.when(f, F.lit(t.name)) for t, f in flags))
    reasons = F.concat_ws(
        "; ", F.lit(None).cast("string"), *(F.when(f, t.reason) for t, f in flags)
    )
    # Under `when`, the costly arrays and texts are built for the few offending rows only.
    return flagged.select(
        *map(col, columns),
        F.when(broke_any, F.array_compact(broken)).otherwise(no_names()).alias(names.RULES),
        any_of(flag for test, flag in flags if test.rejects).alias(REJECTED),
        F.when(broke_any, reasons).alias(names.REASON),
    )


def _reason(rule: Rule, holds: Column, values: Column | None) -> Column:
    parts = [F.lit(rule.reason or f"Expected {rule.condition}")]
    if values is not None and not rule.reason:
        parts += [F.lit(", found "), values]
    elif values is not None and isinstance(rule.condition, ValueCondition):
        parts += [F.lit(": "), values]
    unknown = " (the condition is NULL here; to skip such rows, give the rule a where=)"
    return F.concat(*parts, F.when(holds.isNull(), unknown).otherwise(""))


def _orphan_reason(rule: Rule, values: Column) -> Column:
    assert isinstance(rule.condition, References)
    parent = rule.condition.parent
    lack = f"No row in {'this table' if isinstance(parent, str) else parent.asset} for "
    return F.concat(F.lit(f"{rule.reason}: " if rule.reason else lack), values)


def _values(columns: list[str], frame: DataFrame, visibility: Visibility) -> Column:
    def shown(name: str) -> Column:
        whole = as_text(col(name), frame.schema[name].dataType)
        text = visibility.quote(name, whole)
        if visibility.guarded and MISTYPED in frame.columns:
            slipped = visibility.quote(name, whole, slipped=True)
            text = F.when(F.col(MISTYPED).isNull(), text).otherwise(slipped)
        text = F.substring(text, 1, _LONGEST_QUOTE)
        label = name if visibility.may_name(name) else names.MASK
        return F.concat(F.lit(f"{label} = "), F.coalesce(text, F.lit("NULL")))

    return F.concat_ws(", ", *map(shown, columns))
