"""Takes JSON text apart exactly, one level at a time.

Engines pass JSON numbers through floats, and turn what does not fit into NULL. So the text is first
*tagged*: each string gains a leading apostrophe, and each number becomes a string without one.
"""

from typing import NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations.names import match_key

Path = tuple[str | int, ...]
# Possessive, or Java's matcher overflows its stack on a long string.
_CONTENT = r'[^"\\]*(?:\\.[^"\\]*)*+'
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_STRICT = {"allowSingleQuotes": "false"}
_NO_VALUE = ("", "\\N", "null", "NULL", "Null", "N/A", "n/a", "NA")


def tagged(text: Column) -> Column:
    marked = F.regexp_replace(text, f'"({_CONTENT})"', '"\'$1"')
    quoted = F.regexp_replace(marked, f'"({_CONTENT})"|({_NUMBER})', '"$1$2"')
    return F.btrim(quoted, F.lit(" \t\r\n"))


def untagged(value: Column) -> Column:
    """A string's content, a number's digits, or the JSON text of an array or object."""
    bare = F.regexp_replace(value, f'("\'{_CONTENT}")|"([^"]*)"', "$1$2")
    restored = F.regexp_replace(bare, f'"\'({_CONTENT})"', '"$1"')
    return F.when(value.startswith("'"), F.substr(value, F.lit(2))).otherwise(restored)


def elements(value: Column) -> Column:
    """An array's tagged elements. NULL if `value` is no array."""
    return F.from_json(F.when(value.startswith("["), value), "array<string>", _STRICT)


def members(value: Column) -> Column:
    """An object's entries, each a tagged `key` and `value`. NULL if `value` is no object."""
    as_map = F.from_json(F.when(value.startswith("{"), value), "map<string,string>", _STRICT)
    return F.map_entries(as_map)


def named(entries: Column, name: str) -> Column:
    """The entries spelt `name`, or else those that differ from it in case and punctuation."""
    key = match_key(name) or name
    exact = F.filter(entries, lambda entry: entry["key"] == f"'{name}")
    alike = F.filter(
        entries, lambda entry: F.regexp_replace(F.lower(entry["key"]), r"[^\pL\pM\pN]", "") == key
    )
    return F.when(F.size(exact) > 0, exact).otherwise(alike)


def first_value(entries: Column) -> Column:
    return F.get(F.transform(entries, lambda entry: entry["value"]), 0)


class Picked(NamedTuple):
    """`text` is NULL where the key is absent. `fits` says that all on the way had its shape."""

    text: Column
    fits: Column
    has_key: Column
    is_string: Column


def pick(text: Column, path: Path) -> Picked:
    value = F.when(~F.trim(text).isin(*_NO_VALUE), tagged(text))
    fits = has_key = F.lit(True)
    for step in path:
        if isinstance(step, int):
            found = elements(value)
            fits &= value.isNull() | found.isNotNull()
            value = F.get(found, step)
        else:
            found = named(members(value), step)
            fits &= value.isNull() | (found.isNotNull() & (F.size(found) < 2))
            has_key = F.size(found) > 0
            value = first_value(found)
    return Picked(untagged(value), fits, has_key, value.startswith("'"))
