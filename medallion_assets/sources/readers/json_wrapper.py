"""Tells whether a file of one JSON object is one row, or wraps its rows, or is a table itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from medallion_assets.declarations.names import match_key, suggestion
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.json_document import Cursor

AS_RECORDS = 'Deliver a list of objects, as pandas does with to_json(orient="records")'
_ONE_ROW = 'format="jsonl" if the object is one row'
_ENVELOPE = re.compile(
    "meta(data)?|schema|links|paging|pagination|(per)?page(s|size)?|(total)?count|total(pages)?"
    "|limit|offset|next|previous|hasmore|success|ok|odata.*"
)
# These say little about a server's reply, but a row may have them too.
_REMARK = re.compile("status(code)?|code|message|msg|errors?|(api)?version|requestid|took|timedout")
_HOLDER = re.compile("d|data|results?|response|body|payload|hits|items|records|rows|values?")
_NESTED_KEYS_NOTED = 500  # below each key of the object


@dataclass(frozen=True)
class _List:
    types: frozenset[type]
    length: int


# A value without its content: None stands for a plain one.
_Outline = dict[str, "_Outline"] | _List | None
_Path = tuple[str, ...]


def find_wrapper(cursor: Cursor, declared: str | None) -> _Path:
    """The keys that lead to the rows, if the file is one object such as `{"data": [...]}`."""
    if cursor.peek() != "{":
        return ()
    whole: dict[str, _Outline] = {}
    for key in cursor.members():
        whole[key] = _outline(cursor, _after(key, declared), count())
        if len(whole) > limits.COLUMNS:
            _require_no_table(whole)
            limits.require_column_count(len(whole))
    if cursor.peek():
        return ()
    if declared is not None:
        return _declared_path(whole, declared)
    content = _content(whole)
    if len(content) == 1 and _may_hold_rows(whole[content[0]]) and not _is(_REMARK, content[0]):
        return (content[0],)
    _require_one_row(whole, ())
    return ()


def _outline(cursor: Cursor, wanted: str | None, seen: Iterator[int]) -> _Outline:
    """`wanted` is what is left of the declared path, if that leads through this value."""
    if cursor.peek() == "[":
        types, length = set(), 0
        for value, _ in cursor.spread():
            types.add(dict if isinstance(value, dict) else type(value))
            length += 1
        return _List(frozenset(types), length)
    if cursor.peek() != "{":
        cursor.value()
        return None
    members = {}
    for key in cursor.members():
        rest = _after(key, wanted)
        noted = next(seen) < _NESTED_KEYS_NOTED or rest is not None
        value = _outline(cursor, rest, seen)
        if noted:
            members[key] = value
    return members


def _after(key: str, path: str | None) -> str | None:
    return path[len(key) + 1 :] if path and f"{path}.".startswith(f"{key}.") else None


def _declared_path(whole: dict[str, _Outline], declared: str) -> _Path:
    places: list[tuple[_Path, _Outline]] = [((key,), value) for key, value in whole.items()]
    for path, value in places:  # level by level, so a key that holds a dot comes first
        if ".".join(path) == declared:
            if isinstance(value, dict):
                _require_one_row(value, path, declared=True)
            return path
        if isinstance(value, dict):
            places += [((*path, key), inner) for key, inner in value.items()]
    known = [".".join(path) for path, _ in places[:100]]
    lack = f'it has no key "{declared}".'
    raise UnreadableFileError(f"{lack} {suggestion(declared, known)}", discreet=lack)


def _require_one_row(members: dict[str, _Outline], path: _Path, *, declared: bool = False) -> None:
    content = _content(members)
    has_values = any(members[key] is None and not _is(_REMARK, key) for key in content)
    if declared and has_values:
        return
    lists = [key for key, value in members.items() if _may_hold_rows(value)]
    filled = any(members[key] != _List(frozenset(), 0) for key in lists)
    is_wrapped = path and not has_values and any(_is(_HOLDER, key) for key in lists)
    if not filled and not is_wrapped:
        _require_no_table(members)
    if is_wrapped or (filled and (not path or not has_values or _is(_HOLDER, path[-1]))):
        choices = " or ".join(f'sheet="{".".join((*path, key))}"' for key in lists[:5])
        start = "it is one object with a list of objects inside. Declare"
        end = f"if that list holds the rows, or {_ONE_ROW}."
        raise UnreadableFileError(
            f"{start} {choices} {end}", discreet=f'{start} sheet="ITS_KEY" {end}'
        )
    for key in [] if has_values else content:
        if isinstance(inner := members[key], dict) and (len(content) == 1 or _is(_HOLDER, key)):
            _require_one_row(inner, (*path, key))


def _require_no_table(members: dict[str, _Outline]) -> None:
    if _is_table(members):
        raise UnreadableFileError(
            "it is one object that seems to hold a whole table, by column or by key. "
            f"{AS_RECORDS}, or declare {_ONE_ROW}."
        )


def _is_table(members: dict[str, _Outline]) -> bool:
    parts = {key: v for key, v in members.items() if v is not None or not _is(_ENVELOPE, key)}
    lists = {key: value for key, value in parts.items() if isinstance(value, _List)}
    objects = [set(value) for value in parts.values() if isinstance(value, dict)]
    if not parts:
        return False
    if list(parts) == [str(number) for number in range(len(parts))]:
        return True
    if len(objects) == len(parts):
        shared = len(objects[0].intersection(*objects))
        alike = len(objects) > 1 and shared * 2 > min(map(len, objects))
        return (
            alike
            or not any(objects)
            or _are_labels(set(parts))
            or _are_labels(set().union(*objects))
        )
    if len(lists) == len(parts) and len({each.length for each in lists.values()}) == 1:
        return True
    is_split = "data" in lists and ("columns" in lists or "index" in lists)
    return is_split or any(_is(_HOLDER, key) and list in each.types for key, each in lists.items())


def _are_labels(keys: set[str]) -> bool:
    """Of rows, such as `0`, `A17` or `2024-03-01`, and not names such as `line1`."""
    return bool(keys) and all(re.search(r"^\D{0,2}\d|\d{3}|[-_]\d", key) for key in keys)


def _content(members: dict[str, _Outline]) -> list[str]:
    return [key for key in members if not _is(_ENVELOPE, key)]


def _may_hold_rows(value: _Outline) -> bool:
    return isinstance(value, _List) and (dict in value.types or not value.length)


def _is(words: re.Pattern[str], key: str) -> bool:
    return words.fullmatch(match_key(key)) is not None
