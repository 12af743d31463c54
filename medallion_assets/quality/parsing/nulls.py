"""Trimming, and the texts that mean NULL."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col

_BLANKS = " \t\r\n\xa0\u200b\u202f\u3000\ufeff"
_ALWAYS_NULL = ("", "\\N")
_NULL_UNLESS_TEXT = ("NULL", "null", "Null", "N/A", "n/a", "NA")


def present(column: declared.Column, table: Silver, text: Column | None = None) -> Column:
    """The column's text, or `text`, trimmed; or NULL where it says that there is no value."""
    usual = () if column.kind == "string" else _NULL_UNLESS_TEXT
    spellings = (*_ALWAYS_NULL, *usual, *(table.null_values or ()))
    trimmed = F.btrim(col(column.name) if text is None else text, F.lit(_BLANKS))
    return F.when(~trimmed.isin(*spellings), trimmed)
