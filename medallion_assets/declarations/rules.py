"""A rule is a named condition with an action: warn, drop or fail."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, Unpack, cast

from medallion_assets.declarations.conditions import (
    Condition,
    Function,
    Predicate,
    Reconciles,
    References,
    Sql,
    TableCondition,
    is_column,
)
from medallion_assets.declarations.names import require_identifier
from medallion_assets.declarations.origin import caller, declaring
from medallion_assets.declarations.series_conditions import Steady
from medallion_assets.errors import DeclarationError

if TYPE_CHECKING:
    from pyspark.sql import Column

PredicateLike: TypeAlias = "str | Callable[..., Column] | Predicate"
ConditionLike: TypeAlias = "PredicateLike | Condition"
Decorated = TypeVar("Decorated", bound=Callable[..., Any])

COLUMN_FORMS = 'Write SQL text, "amount > 0", or a function, lambda: F.col("amount") > 0.'


class Action(StrEnum):
    WARN = "warn"
    DROP = "drop"
    FAIL = "fail"


@dataclass(frozen=True)
class Rule:
    """Give it in `rules=`, or stack it on a gold function or a silver transform."""

    name: str
    condition: Condition
    action: Action
    reason: str | None = None
    where: Predicate | None = None
    tolerance: float = 0
    origin: str | None = field(default=None, compare=False)
    guarded: bool = field(default=False, compare=False)  # it is of a table with sensitive values

    @property
    def label(self) -> str:
        """How errors name it. A rule from a file stands apart from its table, so it says where."""
        return f'rule "{self.name}"' + (f" at {self.origin}" if self.origin else "")

    @property
    def on_rows(self) -> bool:
        return not isinstance(self.condition, TableCondition)

    @property
    def rejects(self) -> bool:
        """Whether a row that breaks it is kept out of the table."""
        return self.on_rows and self.action != Action.WARN

    @property
    def text(self) -> str:
        return f"{self.condition} where {self.where}" if self.where else str(self.condition)

    @property
    def sql(self) -> list[str]:
        """The SQL text in its condition and its `where`."""
        fields = ("sql", "measure", "other_measure")
        found = (
            getattr(each, name, "") for each in (self.condition, self.where) for name in fields
        )
        return list(filter(None, found))

    @property
    def measure(self) -> str | None:
        """What a `steady` rule measures. Its margin may be tuned without losing the history."""
        if not isinstance(self.condition, Steady):
            return None
        return self.condition.measure + (f" where {self.where}" if self.where else "")

    @property
    def other_table(self) -> object:
        match self.condition:
            case References(parent=other) | Reconciles(other=other):
                return other
        return None

    def pairs(self, other: object) -> Iterable[tuple[str, str]]:
        """Its columns, each with the one of the `other` table that should hold the same values."""
        match self.condition:
            case References(columns=ours, to=theirs):
                return zip(ours, theirs or getattr(other, "key", ()), strict=False)
            case Reconciles(by=by):
                return zip(by, by, strict=True)
        return ()

    def __call__(self, function: Decorated) -> Decorated:
        return Rules([self])(function)


class Rules(tuple[Rule, ...]):
    """Several rules, usable wherever one is."""

    def __call__(self, function: Decorated) -> Decorated:
        if not callable(function):
            raise DeclarationError(
                "a rule is stacked on a gold function or a silver transform. "
                "For any other table, give it in rules=[...]."
            )
        if hasattr(function, "with_rules"):  # stacked above @gold
            return cast(Decorated, function.with_rules(self))

        @functools.wraps(function)
        def ruled(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        vars(ruled)["rules"] = (*self, *stacked_on(function))
        return cast(Decorated, ruled)


RulesLike: TypeAlias = Rule | Iterable["RulesLike"]


def stacked_on(function: object) -> tuple[Rule, ...]:
    # A Column or a DataFrame answers to any attribute.
    return tuple(getattr(function, "rules", ())) if callable(function) else ()


def flatten(rules: RulesLike) -> tuple[Rule, ...]:
    if isinstance(rules, Rule):
        return (rules,)
    if is_column(rules):
        raise DeclarationError(
            'a Column is not a rule. Write ma.expect("name", "amount > 0"), or '
            'ma.expect("name", lambda: F.col("amount") > 0).'
        )
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        raise DeclarationError(
            f'"{rules}" is not a rule. Give it a name and an action: ma.expect("name", ...), '
            "ma.expect_or_drop or ma.expect_or_fail."
        )
    return tuple(rule for group in rules for rule in flatten(group))


def require_distinct_names(rules: Iterable[Rule]) -> None:
    seen: dict[str, Rule] = {}
    for rule in rules:
        if first := seen.get(rule.name):
            places = "".join(f" ({each.origin})" for each in (first, rule) if each.origin)
            raise DeclarationError(
                f'two rules are named "{rule.name}"{places}. Rename one of them.'
            )
        seen[rule.name] = rule


class RuleOptions(TypedDict, total=False):
    """The options of every `expect` form.

    Attributes:
        reason: What quarantine and reports say of a row that breaks the rule.
        where: The rule applies only to rows for which this is true.
        tolerance: The share of a load's rows, 0 to 1, that may break it before its check fails.
    """

    reason: str | None
    where: PredicateLike | None
    tolerance: float


def expect(name: str, condition: ConditionLike, **options: Unpack[RuleOptions]) -> Rule:
    """Rows that break the condition are kept, marked `WARN`. See `RuleOptions`."""
    return make_rule(name, condition, Action.WARN, **options)


def expect_or_drop(name: str, condition: ConditionLike, **options: Unpack[RuleOptions]) -> Rule:
    """Rows that break the condition go to quarantine. See `RuleOptions`."""
    return make_rule(name, condition, Action.DROP, **options)


def expect_or_fail(name: str, condition: ConditionLike, **options: Unpack[RuleOptions]) -> Rule:
    """A row that breaks the condition stops the load from being published. See `RuleOptions`."""
    return make_rule(name, condition, Action.FAIL, **options)


def expect_all(conditions: Mapping[str, ConditionLike], **options: Unpack[RuleOptions]) -> Rules:
    """`expect` for each name and condition."""
    return Rules(expect(*named, **options) for named in _named(conditions))


def expect_all_or_drop(
    conditions: Mapping[str, ConditionLike], **options: Unpack[RuleOptions]
) -> Rules:
    """`expect_or_drop` for each name and condition."""
    return Rules(expect_or_drop(*named, **options) for named in _named(conditions))


def expect_all_or_fail(
    conditions: Mapping[str, ConditionLike], **options: Unpack[RuleOptions]
) -> Rules:
    """`expect_or_fail` for each name and condition."""
    return Rules(expect_or_fail(*named, **options) for named in _named(conditions))


def _named(conditions: Mapping[str, ConditionLike]) -> Iterable[tuple[str, ConditionLike]]:
    if not isinstance(conditions, Mapping):
        with declaring("expect_all", caller()):
            raise DeclarationError('it maps names to conditions, as in {"positive": "amount > 0"}.')
    return conditions.items()


def make_rule(
    name: str,
    condition: ConditionLike,
    action: Action,
    *,
    reason: str | None = None,
    where: ConditionLike | None = None,
    tolerance: float = 0,
    origin: str | None = None,
) -> Rule:
    with declaring(f'rule "{name}"', origin or caller()):
        require_identifier(name, role="rule")
        if not isinstance(condition, References | TableCondition):
            condition = _predicate(condition, "the condition")
        if not isinstance(reason, str | None):
            raise DeclarationError("reason= is plain text, the same for every row.")
        if not isinstance(tolerance, int | float) or not 0 <= tolerance <= 1:
            raise DeclarationError("tolerance= is a share from 0 to 1: write 0.05 for 5%.")
        if isinstance(condition, TableCondition) and (action == Action.DROP or tolerance):
            raise DeclarationError(
                f"{condition} judges the whole table, so it drops and tolerates no rows. "
                "Make it warn or fail (ma.expect or ma.expect_or_fail), without tolerance=."
            )
        scope = None if where is None else _predicate(where, "where=")
        return Rule(name, condition, action, reason, scope, tolerance, origin)


def _predicate(given: object, role: str) -> Predicate:
    if is_column(given):
        raise DeclarationError(
            f"{role} is a Column, which belongs to the session that built it. {COLUMN_FORMS}"
        )
    if isinstance(given, Predicate):
        return given
    if isinstance(given, References | TableCondition):
        raise DeclarationError(f"where= picks rows by their own values, which {given} does not.")
    if isinstance(given, str) and given.strip():
        return Sql(given.strip())
    if callable(given):
        return Function(given)
    raise DeclarationError(
        "a condition is Spark SQL text, a built-in, or a function that returns a Column, "
        'such as lambda: F.col("amount") > 0.'
    )
