"""Short hashes that change when a declaration's meaning may have. None needs an engine.

They are stored, and cover the names of condition classes and of `ReadOptions`. Tests pin them,
since renaming one of those classes would have users' tables rebuilt.
"""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Mapping, Set
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from medallion_assets.declarations.conditions import Condition
from medallion_assets.declarations.names import snake_case
from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.declarations.tables import ReadOptions, Silver, Table


@functools.cache
def declared_version(table: Table) -> str:
    """Covers the table's options and rules, but no function's content and no table's name."""
    return _version(table, lambda other: "table" if isinstance(other, Table) else "function")


@functools.cache
def code_version(table: Table) -> str:
    """For Dagster to show: it also covers the functions' code, and which tables are read."""

    def identify(other: object) -> str:
        if isinstance(other, Table):
            return other.asset
        return python_logic(other, surroundings=False).digest

    return _version(table, identify)


def reading_version(options: ReadOptions) -> str:
    """Bronze stores it with each delivery, and reads the file again if it changes."""
    return fingerprint(options)


@functools.cache
def headings_version(table: Silver) -> str:
    """Changes when a column is filled from other cells."""
    return fingerprint([(column.name, column.headings) for column in table.columns])


def fingerprint(*values: object) -> str:
    """The same in every process for the same values."""
    return hashlib.sha256(repr(_plain(values)).encode()).hexdigest()[:12]


def _version(table: Table, identify: Callable[[object], str]) -> str:
    """`identify` gives what stands for a function or another table."""

    def declared(value: object) -> object:
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, tuple | list):
            return [declared(item) for item in value]
        if dataclasses.is_dataclass(value) and not isinstance(value, Table | type):
            kind = snake_case(type(value).__name__) if isinstance(value, Condition) else ""
            return kind, options(value)
        return identify(value) if isinstance(value, Table) else value

    def options(value: object) -> dict[str, object]:
        return {
            name: identify(item) if name in ("function", "transform") and item else declared(item)
            for name, item in sorted(_given_fields(value).items())
            if (value, name) != (table, "name")
        }

    return fingerprint(table.layer, options(table))


def _plain(value: object) -> object:
    match value:
        case None | str() | bytes() | int() | float() | Decimal() | date():
            return repr(value)
        case Table():
            return value.asset
        case Mapping():
            return [_plain(item) for item in value.items()]
        case Set():
            return sorted(repr(_plain(item)) for item in value)
        case list() | tuple():
            return [_plain(item) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [type(value).__name__, _plain(_given_fields(value))]
    return type(value).__name__


def _given_fields(value: Any) -> dict[str, object]:
    """Options left at their default are skipped, so that adding one changes no version."""

    def default(field: dataclasses.Field[object]) -> object:
        return field.default_factory() if callable(field.default_factory) else field.default

    compared = (field for field in dataclasses.fields(value) if field.compare)
    return {f.name: item for f in compared if (item := getattr(value, f.name)) != default(f)}
