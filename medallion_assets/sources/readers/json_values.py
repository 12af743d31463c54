"""One JSON object as a row of text. Numbers keep their digits."""

import json
from json.encoder import encode_basestring
from typing import Any

from medallion_assets.sources.readers import limits

# What a column holds. A literal is `true`, `false` or a whole number.
TEXT, LITERAL, FRACTION, NESTED = 1, 2, 4, 8


class RowError(ValueError):
    """One row cannot be used. The message is worded to follow "Row 7"."""


class NoObjectError(RowError):
    """The row is an array or a plain value."""


class _Number(str):
    __slots__ = ()


class _Clash(dict[str, Any]):
    """An object that gives `key` two different values."""

    key: str


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                found = _Clash(found)
                found.key = key
                break
    return found


DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=_Number,
    parse_float=_Number,
    parse_constant=_Number,
    strict=False,
)


def cells(value: Any, text: str, kinds: dict[str, int]) -> dict[str, str | None]:
    """The row that `value`, decoded from `text`, stands for. Notes each key's kind in `kinds`."""
    if not isinstance(value, dict):
        _as_json(value, 1)
        raise NoObjectError("is not a JSON object")
    _require_no_clash(value)
    if "\\ud" in text or "\\uD" in text:
        try:
            _as_json(value, 1).encode()
        except UnicodeError:
            raise RowError("holds half of a surrogate pair") from None
    row: dict[str, str | None] = {}
    seen = {}
    for key, each in value.items():
        if type(each) is str:
            row[key], seen[key] = each, TEXT
        elif type(each) is _Number:
            row[key], seen[key] = each, FRACTION if "." in each else LITERAL
        elif each is None:
            row[key], seen[key] = None, 0
        else:
            row[key], seen[key] = _as_json(each, 2), LITERAL if type(each) is bool else NESTED
    for key, kind in seen.items():
        kinds[key] = kinds.get(key, 0) | kind
    return row


def _require_no_clash(value: dict[str, Any]) -> None:
    if isinstance(value, _Clash):
        raise RowError("has two values for one key")  # which may be a sensitive value


def _as_json(value: Any, depth: int) -> str:
    if isinstance(value, str):
        return value if type(value) is _Number else encode_basestring(value)
    if not isinstance(value, list | dict):
        return json.dumps(value)
    limits.require_json_depth(depth)
    if isinstance(value, list):
        return "[" + ",".join([_as_json(each, depth + 1) for each in value]) + "]"
    _require_no_clash(value)
    pairs = [f"{encode_basestring(key)}:{_as_json(each, depth + 1)}" for key, each in value.items()]
    return "{" + ",".join(pairs) + "}"
