"""What a rule can demand. A condition knows nothing of its action."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from medallion_assets.declarations.values import require_text
from medallion_assets.errors import DeclarationError

if TYPE_CHECKING:
    from pyspark.sql import Column

# A silver or gold table. Tables hold rules, so their classes cannot be imported here. The table
# that is given the rule checks this value.
OtherTable = Any


@dataclass(frozen=True)
class Sql:
    """A Spark SQL predicate on one row."""

    sql: str

    def __str__(self) -> str:
        return self.sql


@dataclass(frozen=True)
class Function:
    """A function of the DataFrame, or of nothing, that returns a boolean `Column`."""

    function: Callable[..., Column]

    def __post_init__(self) -> None:
        if not can_take(self.function, 0) and not can_take(self.function, 1):
            raise DeclarationError(
                f"{self} must take the DataFrame or nothing, as in lambda rows: rows.amount > 0. "
                "Give any other parameter a default."
            )

    def __str__(self) -> str:
        return f"{getattr(self.function, '__name__', 'function')}()"


@dataclass(frozen=True)
class ValueCondition:
    """A built-in that judges one value of a row."""

    column: str

    def __post_init__(self) -> None:
        require_text(self.column, "column")


@dataclass(frozen=True)
class References:
    columns: tuple[str, ...]
    parent: OtherTable  # or "self"
    to: tuple[str, ...]

    def __str__(self) -> str:
        parent = self.parent if isinstance(self.parent, str) else self.parent.asset
        return f"{', '.join(self.columns)} references {parent}"


class TableCondition:
    """Judges the table as it would be published. It warns or fails, and never alters rows."""


@dataclass(frozen=True)
class Unique(TableCondition):
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"unique({', '.join(self.columns)})"


@dataclass(frozen=True)
class Aggregate(TableCondition):
    sql: str
    by: tuple[str, ...]

    def __str__(self) -> str:
        return self.sql + per(self.by)


@dataclass(frozen=True)
class Reconciles(TableCondition):
    measure: str
    other: OtherTable
    other_measure: str
    by: tuple[str, ...]
    within: float

    def __str__(self) -> str:
        margin = f" within {self.within}" if self.within else ""
        return f"{self.measure} = {self.other_measure} of {self.other.asset}{margin}{per(self.by)}"


Predicate = Sql | Function | ValueCondition
Condition = Predicate | References | TableCondition


def is_column(value: object) -> bool:
    """Whether it is a PySpark `Column`. This does not import PySpark, which is slow."""
    module = sys.modules.get("pyspark.sql.column")
    return module is not None and isinstance(value, module.Column)


def can_take(function: Callable[..., object], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


def per(groups: tuple[str, ...]) -> str:
    return f" per {', '.join(groups)}" if groups else ""
