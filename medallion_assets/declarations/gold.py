"""Declares a gold table."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Never

from medallion_assets.declarations.conditions import can_take
from medallion_assets.declarations.names import Names, as_tuple, require_identifier
from medallion_assets.declarations.origin import caller, declaring
from medallion_assets.declarations.rules import RulesLike, flatten, stacked_on
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.errors import DeclarationError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def gold(
    *misplaced: Never,
    inputs: Sequence[Silver | Gold] = (),
    rules: RulesLike = (),
    shown: Names | None = None,
    per_load: bool = False,
    name: str | None = None,
    group: str | None = None,
) -> Callable[[Callable[..., DataFrame]], Gold]:
    """Declares the function's result as a table. Its docstring describes it in Dagster.

    Args:
        inputs: Silver or gold tables, passed to the function whole and in this order.
        rules: Rules besides those stacked on the function.
        shown: Below a sensitive column, the columns that are harmless, though computed.
        per_load: The function treats each load date of its first input on its own, so only
            load dates that changed are computed again.
        name: The table's name, if not the function's.
        group: Its group in Dagster. The tables around it follow, unless they name their own.
    """
    origin = caller()
    if misplaced:
        with declaring("@ma.gold", origin):
            raise DeclarationError("it takes its inputs by name. Write @ma.gold(inputs=[...]).")

    def declare(function: Callable[..., DataFrame]) -> Gold:
        with declaring("@ma.gold", origin):
            table_name = _name_of(function, name)
        with declaring(f"gold/{table_name}", origin):
            require_identifier(table_name, role="table")
            _check_inputs(inputs, function)
            return Gold(
                name=table_name,
                description=inspect.getdoc(function),
                origin=origin,
                group=group,
                function=function,
                inputs=tuple(inputs),
                rules=(*flatten(rules), *stacked_on(function)),
                shown=as_tuple(shown),
                per_load=per_load,
            )

    return declare


def _name_of(function: object, given: str | None) -> str:
    if not callable(function) or isinstance(function, type | Gold):
        raise DeclarationError(
            "it goes once above a function that takes the inputs and returns a DataFrame."
        )
    if name := given or getattr(function, "__name__", None):
        return name
    raise DeclarationError('this function has no name of its own. Add name="...".')


def _check_inputs(inputs: object, function: Callable[..., DataFrame]) -> None:
    listed = inputs if isinstance(inputs, Sequence) else ()
    if not listed or not all(isinstance(table, Silver | Gold) for table in listed):
        raise DeclarationError("inputs= is a list of the values that ma.silver or @ma.gold gave.")
    if not can_take(function, len(listed)):
        raise DeclarationError(
            f"the function must take one DataFrame for each of its {len(listed)} input(s)."
        )
