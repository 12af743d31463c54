"""Calls a gold function, and makes its result fit to store."""

import re
from collections.abc import Sequence
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, DateType, MapType, StructType, TimestampNTZType

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Gold
from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.silver_rows import PLACE

_OUR_COLUMNS = (names.LOAD_DATE, names.ROW_ID, *PLACE, names.QUALITY_STATUS, names.WARNINGS)
_NAME_THEM = "It may be a sensitive value: give a pivot the list of its values."


def compute(table: Gold, inputs: Sequence[DataFrame]) -> DataFrame:
    """Only the first input keeps `load_date` and our own columns, so that joins do not collide."""
    others = (
        frame.drop(*_OUR_COLUMNS, getattr(each, "processed_at", names.PROCESSED_AT))
        for each, frame in zip(table.inputs[1:], inputs[1:], strict=True)
    )
    result = table.function(inputs[0], *others)
    if not isinstance(result, DataFrame):
        raise DeclarationError("it must return a DataFrame. Is a `return` missing?")
    return result


def has_load_date(result: DataFrame) -> bool:
    return names.LOAD_DATE in map(str.casefold, result.columns)


def stamped(result: DataFrame, load_date: date) -> DataFrame:
    """With `load_date` as its last column, and set wherever the function left it out."""
    require_storable(result)
    own = [field for field in result.schema if field.name.casefold() == names.LOAD_DATE]
    if own and not isinstance(own[0].dataType, DateType):
        raise DeclarationError(
            f"{names.LOAD_DATE} must stay a date. Give that column another name."
        )
    values = (
        col(field.name).cast("timestamp").alias(field.name)
        if isinstance(field.dataType, TimestampNTZType)
        else col(field.name)
        for field in result.schema
        if field not in own
    )
    stamp = F.coalesce(*(col(field.name) for field in own), F.lit(load_date))
    return result.select(*values, stamp.alias(names.LOAD_DATE))


def require_storable(frame: DataFrame) -> None:
    """Refuses what not every Delta reader can open."""
    _require_fields(frame.schema, "")


def _require_fields(struct: StructType, parent: str) -> None:
    folded = [name.casefold() for name in struct.names]
    for field in struct:
        name = parent + field.name
        if not parent and re.search(r"[ ,;{}()\n\t=]", name):
            raise DeclarationError(
                f'Delta cannot store a column named "{name}". Name it with .alias("...").',
                discreet=f"Delta cannot store the name of a column. {_NAME_THEM}",
            )
        if folded.count(field.name.casefold()) > 1:
            raise DeclarationError(
                f'two columns are named "{name}". Drop or rename one.',
                discreet=f"two columns have one name. {_NAME_THEM}",
            )
        _require_type(field.dataType, name)


def _require_type(type_: DataType, name: str) -> None:
    if isinstance(type_, StructType):
        _require_fields(type_, f"{name}.")
    elif isinstance(type_, ArrayType):
        _require_type(type_.elementType, name)
    elif isinstance(type_, MapType):
        _require_type(type_.keyType, name)
        _require_type(type_.valueType, name)
    elif type_.simpleString().startswith(("void", "interval")):
        raise DeclarationError(
            f'Delta cannot store "{name}" as {type_.simpleString()}. '
            "Give it a type with .cast(...).",
            discreet="Delta cannot store the type of a column. Give it one with .cast(...).",
        )
