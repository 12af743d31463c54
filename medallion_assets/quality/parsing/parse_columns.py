"""Text to declared types. A value that does not fit is noted, and never passes for NULL."""

from itertools import zip_longest

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import any_of, col
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.nulls import present
from medallion_assets.quality.parsing.readings import Reading, reading
from medallion_assets.quality.visibility import EVERYTHING, Visibility

ARRIVED = "_arrived"
MISTYPED = names.MISTYPED
_PLACE = (
    names.ROW_ID,
    names.SOURCE_FILE,
    names.SOURCE_ROW,
    names.DELIVERY,
    names.LOAD_DATE,
    names.DISCARDED,
)
# What travels with a row from bronze to its verdict.
TRACKING = (*_PLACE, names.FAULT, ARRIVED, MISTYPED)
_LONGEST_QUOTE = 80


def parse_columns(
    arrivals: DataFrame,
    table: Silver,
    formats: InferredFormats,
    visibility: Visibility = EVERYTHING,
) -> DataFrame:
    """Types each declared column of `arrivals`, which holds it as text under the same name.

    `_mistyped` lists the columns whose value does not fit; for a malformed row, `_fault` and all of
    them. `_fault` says why, and `_arrived` holds the untouched text.
    """
    arrived = F.struct(*(col(column.name) for column in table.columns), names.RAW_TEXT)
    rows = arrivals.select(
        *(present(column, table).alias(_text(column)) for column in table.columns),
        arrived.alias(ARRIVED),
        names.FAULT,
        *_PLACE,
    )
    readings = {column: reading(col(_text(column)), column, formats) for column in table.columns}
    for steps in zip_longest(*(each.steps for each in readings.values()), fillvalue={}):
        rows = rows.select("*", *(value.alias(n) for step in steps for n, value in step.items()))
    rows = rows.select("*", *(each.value.alias(column.name) for column, each in readings.items()))

    fails = {
        column: col(_text(column)).eqNullSafe(names.NOT_CALCULATED)
        if column.kind == "string"
        else col(_text(column)).isNotNull() & col(column.name).isNull()
        for column in table.columns
    }
    malformed = F.col(names.FAULT).isNotNull()
    every_column = [names.FAULT, *(column.name for column in table.columns)]
    mistyped = F.when(malformed, F.array(*map(F.lit, every_column)))
    fault = F.when(malformed, F.col(names.FAULT))
    if fails:
        listed = (F.when(test, F.lit(column.name)) for column, test in fails.items())
        explained = (
            F.when(test, _why(column, readings[column], visibility))
            for column, test in fails.items()
        )
        mistyped = mistyped.when(any_of(fails.values()), F.array_compact(F.array(*listed)))
        fault = fault.when(any_of(fails.values()), F.concat_ws("; ", *explained))
    return rows.select(
        *(col(column.name) for column in table.columns),
        *_PLACE,
        fault.alias(names.FAULT),
        ARRIVED,
        mistyped.alias(MISTYPED),
    )


def _text(column: declared.Column) -> str:
    return f"_text_{column.name}"


def _why(column: declared.Column, read: Reading, visibility: Visibility) -> Column:
    verdict = f"is not a {column.type}"
    if column.format:
        verdict += f' with format="{column.format}"'
    elif column.decimal:
        verdict += f' with decimal="{column.decimal}"'
    elif column.kind in declared.TIMES:
        verdict += "; if it is one, declare its format="
    advice = F.lit(verdict) if read.advice is None else F.coalesce(read.advice, F.lit(verdict))
    text = visibility.quote(column.name, col(_text(column)), slipped=True)
    value = F.substring(text, 1, _LONGEST_QUOTE)
    formula = f"{column.name}: its formula {names.CALCULATE_IT}"
    return F.when(col(_text(column)) == names.NOT_CALCULATED, formula).otherwise(
        F.concat(F.lit(f'{column.name}: "'), value, F.lit('" '), advice)
    )
