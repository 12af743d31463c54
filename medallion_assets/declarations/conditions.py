"""What a rule can demand. A condition knows nothing of its action."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from medallion_assets.declarations.names import Names, as_tuple
from medallion_assets.declarations.values import require_text
from medallion_assets.errors import DeclarationError

if TYPE_CHECKING:
    from pyspark.sql import Column

    from medallion_assets.declarations.tables import Gold, Silver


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
    parent: Silver | Gold | Literal["self"]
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
    other: Silver | Gold
    other_measure: str
    by: tuple[str, ...]
    within: float

    def __str__(self) -> str:
        margin = f" within {self.within}" if self.within else ""
        return f"{self.measure} = {self.other_measure} of {self.other.asset}{margin}{per(self.by)}"


Predicate = Sql | Function | ValueCondition
Condition = Predicate | References | TableCondition


def is_column(value: object) -> bool:
    """Without importing PySpark, which declarations do not wait for."""
    module = sys.modules.get("pyspark.sql.column")
    return module is not None and isinstance(value, module.Column)


def can_take(function: Callable[..., object], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


def _require_no_column(built_in: str, *given: object) -> None:
    listed = (each if isinstance(each, list | tuple) else [each] for each in given)
    if any(is_column(value) for values in listed for value in values):
        raise DeclarationError(f"ma.{built_in} takes names and SQL as text, not as a Column.")


def per(groups: tuple[str, ...]) -> str:
    return f" per {', '.join(groups)}" if groups else ""


def references(
    columns: Names, parent: Silver | Gold | Literal["self"], *, to: Names | None = None
) -> References:
    """The row's `columns` are found in `parent`. A NULL in any of them passes.

    Args:
        columns: One column, or several for a composite key.
        parent: A silver or gold table, or `"self"` for a hierarchy within one silver table.
        to: The parent's columns. Its key if unset.
    """
    _require_no_column("references", columns, to)
    return References(as_tuple(columns), parent, as_tuple(to))


def unique(columns: Names, *more: str) -> Unique:
    """No two rows agree on all of `columns`. Rows with a NULL among them pass."""
    _require_no_column("unique", columns, more)
    return Unique((*as_tuple(columns), *more))


def aggregate(sql: str, *, by: Names | None = None) -> Aggregate:
    """`sql`, such as `sum(amount) >= 0`, is true of the table, or of each group of `by`."""
    _require_no_column("aggregate", sql, by)
    return Aggregate(sql, as_tuple(by))


def reconciles(
    measure: str,
    other: Silver | Gold,
    other_measure: str | None = None,
    *,
    by: Names | None = None,
    within: float = 0,
) -> Reconciles:
    """An aggregate of this table equals one of `other`.

    Args:
        measure: A numeric aggregate, such as `sum(amount)`. Over no rows it counts as 0.
        other: The silver or gold table to compare with.
        other_measure: The aggregate of `other`, if it is not `measure`.
        by: Columns of both tables; each group is compared on its own.
        within: The largest difference that passes.
    """
    _require_no_column("reconciles", measure, other_measure, by)
    return Reconciles(measure, other, other_measure or measure, as_tuple(by), within)
