"""Short hashes that change when a declaration's meaning may have."""

import dataclasses
import functools
import hashlib
import inspect
from collections.abc import Iterator, Mapping, Set
from datetime import date
from decimal import Decimal
from types import CodeType, FunctionType

from medallion_assets.declarations.tables import Table


@functools.cache
def code_version(table: Table) -> str:
    """Covers the table's options, rules and functions, and none of the tables upstream."""
    return fingerprint(_compared_fields(table))


def fingerprint(*values: object) -> str:
    """The same in every process for the same values."""
    return hashlib.sha256(repr(_plain(values, seen=())).encode()).hexdigest()[:12]


def _plain(value: object, seen: tuple[object, ...]) -> object:
    match value:
        case None | str() | bytes() | int() | float() | Decimal() | date():
            return repr(value)
        case Table():
            return value.asset
        case Mapping():
            return [_plain(item, seen) for item in value.items()]
        case Set():
            return sorted(repr(_plain(item, seen)) for item in value)
        case list() | tuple():
            return [_plain(item, seen) for item in value]
        case functools.partial():
            return _plain((value.func, value.args, value.keywords), seen)
        case FunctionType() if value not in seen:
            return _plain(_function_parts(inspect.unwrap(value)), (*seen, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [type(value).__name__, _plain(_compared_fields(value), seen)]
    return type(value).__name__


def _compared_fields(value: object) -> dict[str, object]:
    """Options left at their default are skipped, so that adding one changes no version."""
    fields = dataclasses.fields(value)  # type: ignore[arg-type]
    given = {each.name: (getattr(value, each.name), each) for each in fields if each.compare}
    return {name: item for name, (item, each) in given.items() if item != each.default}


def _function_parts(function: FunctionType) -> list[object]:
    """Its text, with the constants and the helpers that it names, libraries aside."""
    if "site-packages" in function.__code__.co_filename:
        return [function.__module__, function.__qualname__, _text(function)]
    known = function.__globals__
    named = {name: known[name] for name in _names(function.__code__) if name in known}
    enclosed = inspect.getclosurevars(function).nonlocals
    return [_text(function), function.__defaults__, function.__kwdefaults__, enclosed, named]


def _text(function: FunctionType) -> object:
    try:
        lines = inspect.getsource(function).splitlines()
    except OSError:  # typed at a prompt
        return [function.__code__.co_code, function.__code__.co_consts]
    return [line.strip() for line in lines]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def reading_version(options: object) -> str:
    return fingerprint(options)


def declared_version(table: Table) -> str:
    return code_version(table)
