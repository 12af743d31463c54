"""JSON text to arrays, structs and maps. An inner value that does not fit never passes for NULL."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations.columns import NESTED
from medallion_assets.declarations.nested_types import split_nested
from medallion_assets.engine.expressions import any_of
from medallion_assets.quality.parsing.json_text import (
    elements,
    first_value,
    members,
    named,
    tagged,
    untagged,
)
from medallion_assets.quality.parsing.numbers import finite, in_full
from medallion_assets.quality.parsing.times import ISO_DATE
from medallion_assets.quality.parsing.zones import within_calendar

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
# Engines' casts accept more than this, and differ. The group is what gets cast.
_SPELLINGS = {
    "bigint": r"(-?[0-9]+)(?:\.0+)?",
    "decimal": f"({_NUMBER})",
    "double": f"({_NUMBER})",
    "boolean": "(true|false)",
    "date": rf"({ISO_DATE})(?:[T ]00:00:00(?:\.0+)?(?:Z|[-+][0-9:]+)?)?",
    "timestamp": rf"({ISO_DATE}(?:[T ][0-9]{{2}}:[0-9]{{2}}:[0-9.]+(?:Z|[-+][0-9:]+)?)?)",
}


def parse_nested(text: Column, ddl_type: str) -> Column:
    """NULL for the whole value when anything inside it does not fit.

    A struct leaves out keys that it does not declare, and has NULL for those that are absent.
    """
    return _typed(tagged(text), ddl_type)


def _typed(value: Column, ddl_type: str) -> Column:
    if not ddl_type.startswith(NESTED):
        return _scalar(value, ddl_type)
    kind, inner = split_nested(ddl_type)
    if kind == "struct":
        return _struct(members(value), inner)
    if kind == "array":
        return _each(elements(value), inner[0][1])
    entries = members(value)
    keys = F.transform(entries, lambda entry: F.substr(entry["key"], F.lit(2)))
    values = _each(F.transform(entries, lambda entry: entry["value"]), inner[0][1])
    distinct = F.size(F.array_distinct(keys)) == F.size(keys)
    return F.when(values.isNotNull() & distinct, F.map_from_arrays(keys, values))


def _each(values: Column, ddl_type: str) -> Column:
    mistyped = F.exists(values, lambda each: each.isNotNull() & _typed(each, ddl_type).isNull())
    return F.when(~mistyped, F.transform(values, lambda each: _typed(each, ddl_type)))


def _struct(entries: Column, fields: list[tuple[str, str]]) -> Column:
    typed, mistyped, present = [], [], [F.size(entries) == 0]
    for name, ddl_type in fields:
        found = named(entries, name)
        value = first_value(found)
        field = _typed(value, ddl_type)
        typed.append(field.alias(name))
        mistyped.append((F.size(found) > 1) | (value.isNotNull() & field.isNull()))
        present.append(F.size(found) > 0)
    # An object with none of the declared keys is something else, not a struct of NULLs.
    return F.when(entries.isNotNull() & any_of(present) & ~any_of(mistyped), F.struct(*typed))


def _scalar(value: Column, ddl_type: str) -> Column:
    if ddl_type == "string":
        return untagged(value)
    spelling = rf"^'?{_SPELLINGS[ddl_type.partition('(')[0]]}\z"
    text = F.nullif(F.regexp_extract(value, spelling, 1), F.lit(""))
    if ddl_type.startswith("decimal"):
        # The lambda names the text, whose long expression would be repeated at each use.
        text = F.get(F.transform(F.array(text), _without_exponent), 0)
    if bounded := {"timestamp": within_calendar, "double": finite}.get(ddl_type):
        return F.get(F.transform(F.array(text.try_cast(ddl_type)), bounded), 0)
    return text.try_cast(ddl_type)


def _without_exponent(number: Column) -> Column:
    return F.when(number.rlike("[eE]"), in_full(number)).otherwise(number)
