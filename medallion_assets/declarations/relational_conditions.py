"""Built-in conditions that compare rows with each other, or with those of another table."""

from typing import Literal

from medallion_assets.declarations.conditions import (
    Aggregate,
    Reconciles,
    References,
    Unique,
    is_column,
)
from medallion_assets.declarations.names import Names, as_tuple
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.errors import DeclarationError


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


def _require_no_column(built_in: str, *given: object) -> None:
    listed = (each if isinstance(each, list | tuple) else [each] for each in given)
    if any(is_column(value) for values in listed for value in values):
        raise DeclarationError(f"ma.{built_in} takes names and SQL as text, not as a Column.")
