"""The kinds of column that built-in conditions tell apart."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import types as T

from medallion_assets.declarations.names import resolve
from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError

TEXT, NUMBER, WHOLE, TIME, BOOLEAN = (
    "text",
    "a number",
    "a whole number",
    "a date or timestamp",
    "a boolean",
)
FLOATING = (T.FloatType, T.DoubleType)
_TYPES: dict[str, tuple[type[T.DataType], ...]] = {
    TEXT: (T.StringType, T.VarcharType, T.CharType),
    NUMBER: (T.NumericType,),
    WHOLE: (T.IntegralType,),
    TIME: (T.DateType, T.TimestampType, T.TimestampNTZType),
    BOOLEAN: (T.BooleanType,),
}


def is_kind(data_type: T.DataType, kind: str) -> bool:
    return isinstance(data_type, _TYPES[kind])


def typed_column(frame: DataFrame, name: str, *kinds: str) -> tuple[Column, T.DataType]:
    """The column and its type, which must be of one of `kinds` if any is given."""
    [found] = resolve([name], frame.columns, role="it")
    data_type = frame.schema[found].dataType
    if kinds and not any(is_kind(data_type, kind) for kind in kinds):
        raise DeclarationError(
            f'it needs {" or ".join(kinds)}, but "{found}" is {data_type.simpleString()}. '
            "Declare the column with that type, or name another."
        )
    return col(found), data_type
