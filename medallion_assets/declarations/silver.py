"""Declares a silver table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, get_args

from medallion_assets.declarations import names
from medallion_assets.declarations.checks import RESERVED_RULE_NAMES
from medallion_assets.declarations.columns import Column, named_column
from medallion_assets.declarations.conditions import is_column
from medallion_assets.declarations.names import Names, as_tuple
from medallion_assets.declarations.origin import caller, declaring
from medallion_assets.declarations.rules import RulesLike, flatten, stacked_on
from medallion_assets.declarations.tables import Bronze, Mode, Silver
from medallion_assets.errors import DeclarationError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def silver(
    name: str,
    *,
    source: Bronze,
    columns: Mapping[str, str | Column],
    key: Names | None = None,
    rules: RulesLike = (),
    transform: Callable[[DataFrame], DataFrame] | None = None,
    sequence_by: Names | None = None,
    mode: Mode | None = None,
    distinct: bool = False,
    max_rejected: float = 0.5,
    max_loss: float = 0.5,
    shown: Names | None = None,
    null_values: Names | None = None,
    processed_at: str = names.PROCESSED_AT,
    description: str | None = None,
    group: str | None = None,
) -> Silver:
    """Declares a typed, judged and unique table, and the quarantine beside it.

    Args:
        name: The tables become `silver/NAME` and `quarantine/NAME`.
        source: The bronze table that it reads.
        columns: Each column's name, and its type or an `ma.column`.
        key: The columns that identify a row, across all load dates.
        rules: What `ma.expect` and its kin return.
        transform: Runs after typing and before the rules; one row out per row in.
        sequence_by: Of rows that share a key, the last by these columns wins.
        mode: What a delivery is: more rows (`append`, or `accumulate` if even a replaced file
            is), the whole table (`snapshot` with its date's other files, `latest` by itself), or
            its path's new version (`file`).
        distinct: Without a key, supersede exact copies of a row.
        max_rejected: A load of 20 rows or more fails if it rejects over this share.
        max_loss: A load is blocked if it shrinks a table of 20 rows or more by over this share.
        shown: Near a sensitive column, the columns that are harmless, though computed.
        null_values: The texts that mean NULL in every column, besides empty and `\\N`.
        processed_at: The name of the processing-time column.
        description: Shown in Dagster.
        group: Its group in Dagster. The tables around it follow, unless they name their own.
    """
    origin = caller()
    with declaring(f"silver/{name}", origin):
        names.require_identifier(name, role="table")
        if not isinstance(source, Bronze):
            raise DeclarationError("source= is the value that ma.bronze returned.")
        if not isinstance(columns, Mapping) or not columns:
            raise DeclarationError('columns= maps names to types, as in {"id": "bigint"}.')
        if transform is not None and (not callable(transform) or is_column(transform)):
            raise DeclarationError(
                "transform= is a function from a DataFrame to a DataFrame, such as "
                'lambda rows: rows.selectExpr("id", "amount * 2 AS twice").'
            )
        table = Silver(
            name=name,
            description=description,
            origin=origin,
            group=group,
            source=source,
            columns=tuple(named_column(*declared) for declared in columns.items()),
            key=as_tuple(key),
            rules=(*flatten(rules), *stacked_on(transform)),
            transform=transform,
            sequence_by=as_tuple(sequence_by),
            mode=mode,
            distinct=distinct,
            max_rejected=max_rejected,
            max_loss=max_loss,
            shown=as_tuple(shown),
            null_values=None if null_values is None else as_tuple(null_values),
            processed_at=processed_at,
        )
        _check_options(table)
        _check_names(table)
        return table


def _check_options(table: Silver) -> None:
    names.require_choice(table.mode, get_args(Mode), option="mode")
    for option, share in [("max_rejected", table.max_rejected), ("max_loss", table.max_loss)]:
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
            raise DeclarationError(f"{option}= is a share from 0 to 1: write 0.1 for 10%.")
    if table.sequence_by and not table.key:
        raise DeclarationError("sequence_by= orders rows that share a key. Declare key= too.")


def _check_names(table: Silver) -> None:
    declared = [column.name for column in table.columns]
    folded = [name.casefold() for name in (*declared, table.processed_at)]
    if repeated := next((name for name in folded if folded.count(name) > 1), None):
        raise DeclarationError(f'two columns are named "{repeated}", case aside. Rename one.')
    if table.processed_at != names.PROCESSED_AT:
        named_column(table.processed_at, "timestamp")
    for rule in table.rules:
        if rule.name in RESERVED_RULE_NAMES:
            raise DeclarationError(f"{rule.label} is a built-in check. Rename that rule.")
    if marked := next((c for c in table.columns if c.sensitive and table.shows(c.name)), None):
        raise DeclarationError(f'shown= names "{marked.name}", which is sensitive. Remove it.')
    if table.transform is None:  # otherwise only the engine knows the columns
        names.resolve(table.key, declared, role="key=")
        names.resolve(table.sequence_by, declared, role="sequence_by=")
        names.resolve(table.shown, declared, role="shown=")
