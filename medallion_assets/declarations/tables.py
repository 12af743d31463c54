"""The three kinds of declared table. `bronze.py`, `silver.py` and `gold.py` build them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from medallion_assets.declarations.columns import Column
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.rules import Action, Rule, require_distinct_names
from medallion_assets.errors import DeclarationError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Mode = Literal["append", "accumulate", "snapshot", "latest", "file"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a declaration settles about its files. Anything unset is read from each file."""

    format: str | None = None
    header: tuple[str, ...] | None = None
    header_row: int | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | int | None = None
    pad_short_rows: bool = False
    trust_quotes: bool = False
    keep_totals: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    layer: ClassVar[str]
    name: str
    description: str | None = field(compare=False)
    origin: str = field(compare=False)
    group: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        named = isinstance(self.group, str) and re.fullmatch(r"(?a)\w+(/\w+)*", self.group)
        if self.group is not None and not named:
            raise DeclarationError(
                f"group={self.group!r} cannot name a group. Use only ASCII letters, digits and "
                'underscores, with a slash for a group in a group, as in "shop/daily_sales".'
            )

    @property
    def asset(self) -> str:
        """The asset key, which is also the table's folder in the lakehouse."""
        return f"{self.layer}/{self.name}"

    @property
    def upstream(self) -> tuple[Table, ...]:
        return ()

    @property
    def quarantine(self) -> str | None:
        """The asset key of the table's quarantine, if it has one."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class Bronze(Table):
    layer = "bronze"
    files: tuple[str, ...]
    options: ReadOptions
    date_pattern: str


@dataclass(frozen=True, eq=False, kw_only=True)
class RuledTable(Table):
    rules: tuple[Rule, ...]
    shown: tuple[str, ...] = field(default=(), compare=False)  # it changes no row

    def shows(self, column: str) -> bool:
        return column.casefold() in map(str.casefold, self.shown)

    @property
    def declares_sensitive(self) -> bool:
        """Whether it, or a table that it is computed from, has a sensitive column."""
        columns, inputs = getattr(self, "columns", ()), getattr(self, "inputs", ())
        return any(c.sensitive for c in columns) or any(t.declares_sensitive for t in inputs)

    @property
    def consulted(self) -> tuple[Silver | Gold, ...]:
        """The other tables that its rules read."""
        others = (rule.other_table for rule in self.rules)
        return tuple(dict.fromkeys(other for other in others if isinstance(other, Silver | Gold)))

    def __post_init__(self) -> None:
        super().__post_init__()
        require_distinct_names(self.rules)
        for rule in self.rules:
            _check_other_table(rule, self)
        if self.declares_sensitive:  # for `ma.check`, which is given the rules alone
            object.__setattr__(self, "rules", tuple(replace(r, guarded=True) for r in self.rules))


@dataclass(frozen=True, eq=False, kw_only=True)
class Silver(RuledTable):
    layer = "silver"
    source: Bronze
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    transform: Callable[[DataFrame], DataFrame] | None
    sequence_by: tuple[str, ...]
    mode: Mode | None
    distinct: bool
    max_rejected: float
    null_values: tuple[str, ...] | None
    processed_at: str
    max_loss: float = field(default=0.5, compare=False)  # it judges no row

    @property
    def upstream(self) -> tuple[Table, ...]:
        return (self.source, *self.consulted)

    @property
    def quarantine(self) -> str:
        return f"quarantine/{self.name}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Gold(RuledTable):
    layer = "gold"
    function: Callable[..., DataFrame]
    inputs: tuple[Silver | Gold, ...]
    per_load: bool

    @property
    def upstream(self) -> tuple[Silver | Gold, ...]:
        return tuple(dict.fromkeys((*self.inputs, *self.consulted)))

    @property
    def quarantine(self) -> str | None:
        sets_aside = any(
            rule.action == Action.DROP or (rule.rejects and rule.tolerance) for rule in self.rules
        )
        return f"quarantine/{self.name}" if sets_aside else None

    def __call__(self, *args: Any, **kwargs: Any) -> DataFrame:
        """The plain function, for unit tests. No rule is applied."""
        return self.function(*args, **kwargs)

    def with_rules(self, rules: tuple[Rule, ...]) -> Gold:
        with declaring(self.asset, self.origin):
            return replace(self, rules=(*rules, *self.rules))


def _check_other_table(rule: Rule, table: Table) -> None:
    condition, other = rule.condition, rule.other_table
    if other == "self" and isinstance(condition, References):
        if not isinstance(table, Silver) or not table.key or condition.to not in ((), table.key):
            raise DeclarationError(
                f'{rule.label}: "self" refers to the key of a silver table. Declare key=, '
                "and leave out to=."
            )
        other = table
    if other is not None and not isinstance(other, Silver | Gold):
        raise DeclarationError(
            f"{rule.label} must name the value that ma.silver or @ma.gold returned."
        )
    if isinstance(condition, References):
        targets = condition.to or getattr(other, "key", ())
        if not targets or len(targets) != len(condition.columns):
            raise DeclarationError(
                f"{rule.label} has {len(condition.columns)} column(s), but the key of its "
                f"parent has {len(targets)}. Name the parent's columns with to=."
            )
