"""Reads the state that format version 1 stored. A table's next commit stores today's format."""

import dataclasses
import functools
import hashlib
import inspect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from datetime import date
from decimal import Decimal
from types import CodeType, FunctionType
from typing import Any

from medallion_assets.declarations.tables import Table


def ledger(state: dict[str, Any]) -> dict[str, Any]:
    """It knew no readings or copies, and listed a snapshot's unchanged files under `beside`."""
    by_id = {each["id"]: dict(each) for each in state.get("deliveries", ())}
    readings: dict[object, str] = {}
    newest: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    latest: dict[str, str] = {}
    times: Counter[tuple[str, str]] = Counter()
    for each in by_id.values():
        alike = each["digest"], each["header"], each["rows"]
        each["reading"] = readings.setdefault(alike, each["options"])
        path, digest = each["path"], each["digest"]
        headings = state["headers"][each["header"]]["headings"]
        is_json = ".json" in path.lower() and digest != hashlib.sha256().hexdigest()
        each["empty_list"] = is_json and not each["error"] and not headings
        each["date_system"] = 1900 if ".xls" in path.lower() else None
        times[path, digest] += latest.get(path) != digest
        each["copy_number"], latest[path] = times[path, digest] - 1, digest
        newest[each["load_date"]][each["path"]] = each
    lying = {}
    for day, files in newest.items():
        beside = {by_id[i]["path"] for each in files.values() for i in each["beside"] if i in by_id}
        if beside:
            lying[day] = sorted(beside | files.keys())
    return state | {"deliveries": list(by_id.values()), "lying": lying}


def table_version(table: Table) -> str:
    """The hash by which it knew a declaration: of its options, and the text of its functions."""
    return hashlib.sha256(repr(_plain((_given_fields(table),), ())).encode()).hexdigest()[:12]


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
        return [type(value).__name__, _plain(_given_fields(value), seen)]
    return type(value).__name__


def _given_fields(value: Any) -> dict[str, object]:
    given = ((each, getattr(value, each.name)) for each in dataclasses.fields(value))
    return {each.name: item for each, item in given if each.compare and item != each.default}


def _function_parts(function: FunctionType) -> list[object]:
    try:
        text: list[object] = [line.strip() for line in inspect.getsource(function).splitlines()]
    except OSError:
        text = [function.__code__.co_code, function.__code__.co_consts]
    if "site-packages" in function.__code__.co_filename:
        return [function.__module__, function.__qualname__, text]
    known = function.__globals__
    named = {name: known[name] for name in _names(function.__code__) if name in known}
    enclosed = inspect.getclosurevars(function).nonlocals
    return [text, function.__defaults__, function.__kwdefaults__, enclosed, named]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
