"""How one column is read from its trimmed text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.engine.expressions import col, delivered_in
from medallion_assets.quality.parsing import day_counts, numbers, times, zones
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.nested import parse_nested

_TRUE = r"^(?:true|t|yes|y|on|1|1[.]0|sim|si|sí|ja|oui|wahr|vrai|vero|verdadei?ro)\z"
_FALSE = r"^(?:false|f|no|n|off|0|0[.]0|não|nao|nein|non|falsch|faux|falso)\z"


@dataclass(frozen=True)
class Reading:
    """`value` is NULL for text that does not fit, and `advice` may then say what would settle it.

    Both may name the columns of `steps`, which are added in turn so that each is computed once.
    """

    value: Column
    advice: Column | None = None
    steps: Sequence[dict[str, Column]] = ()


def reading(text: Column, column: declared.Column, formats: InferredFormats) -> Reading:
    if column.kind == "string":
        return Reading(
            {"upper": F.upper, "lower": F.lower}[column.case](text) if column.case else text
        )
    if column.kind == "boolean":
        return Reading(boolean(text))
    if column.kind in declared.NUMBERS:
        if formats.inferred or column.decimal:
            return _written_number(text, column, formats)
        return Reading(numbers.plain_number(text, column))
    if column.kind in declared.TIMES:
        return _time(text, column, formats)
    return Reading(parse_nested(text, column.type))


def boolean(text: Column) -> Column:
    lower = F.lower(text)
    return F.when(lower.rlike(_TRUE), True).when(lower.rlike(_FALSE), False)


def _written_number(text: Column, column: declared.Column, formats: InferredFormats) -> Reading:
    mark, quick, bare = _steps(column, "mark", "quick", "bare")
    value = numbers.written_number(text, col(bare), col(mark), column)
    advice = numbers.number_advice(col(bare), col(mark), column.decimal)
    if mixed := formats.mixed_currencies.get(column.name):
        unlike = delivered_in(mixed) & numbers.currency(text).isNotNull()
        value = F.when(~unlike, value)
        mixture = "is in one of several currencies; declare a string, and split it in transform="
        advice = F.when(unlike, mixture).otherwise(advice)
    return Reading(
        F.coalesce(col(quick), F.when(col(bare).isNotNull(), value)),
        advice,
        steps=[
            {mark: formats.of(column)},
            {quick: numbers.quick_number(text, col(mark), column)},
            {bare: F.when(col(quick).isNull(), numbers.bare_number(text))},
        ],
    )


def _time(text: Column, column: declared.Column, formats: InferredFormats) -> Reading:
    iso, formatted, moment, zoned = _steps(column, "iso", "formatted", "moment", "zoned")
    if column.format:
        spelt = _iso_beside_format(text, column.format)
    elif formats.inferred:
        spelt = _written_time(text, column, formats)
    else:
        spelt = Reading(F.when(times.is_plain_time(text), text), day_counts.count_advice(text))
    steps = [*spelt.steps, {iso: spelt.value}]
    value, is_local = times.from_iso(col(iso), column.kind), ~times.has_offset(col(iso))

    if column.format:
        steps[-1][formatted] = _by_format(text, column.format, formats)
        read = col(formatted)
        if column.format not in declared.COUNTED_FORMATS:
            read = times.with_likely_year(read, column.format)
        value = F.coalesce(read.cast(column.type), value)
        is_local = F.when(read.isNull(), is_local).otherwise(not times.names_zone(column.format))

    if column.kind == "date":
        return Reading(value, spelt.advice, steps)
    steps.append({moment: value})
    if column.timezone:
        instant = F.when(is_local, zones.in_zone(col(moment), column.timezone))
        steps.append({zoned: instant.otherwise(col(moment))})
    last = zoned if column.timezone else moment
    return Reading(zones.within_calendar(col(last)), spelt.advice, steps)


def _by_format(text: Column, format: str, formats: InferredFormats) -> Column:
    if format == "excel":
        return day_counts.from_serial(text, formats.counts_from_1904)
    if format in declared.COUNTED_FORMATS:
        return day_counts.from_epoch(text, format)
    return times.by_format(text, format)


def _iso_beside_format(text: Column, format: str) -> Reading:
    """Typed formats reach bronze as ISO 8601, which `yyyy-dd-MM` only looks like."""
    if re.match(r"y+\W*d", format):
        return Reading(F.lit(None).cast("string"))
    iso = times.with_seconds(text)
    return Reading(F.when(text.rlike("^[0-9]{4}-"), F.when(times.is_plain_time(iso), iso)))


def _written_time(text: Column, column: declared.Column, formats: InferredFormats) -> Reading:
    """Gives the value as ISO 8601 text."""
    order, parts, day, clock = _steps(column, "order", "parts", "day", "clock")
    written = col(parts).isNotNull()
    iso = F.when(written, times.iso_moment(col(day), col(clock), column.kind)).otherwise(text)
    if with_serials := formats.serials.get(column.name):
        serial = day_counts.from_serial(text, formats.counts_from_1904).cast("string")
        iso = F.when(delivered_in(with_serials) & day_counts.is_serial(text), serial).otherwise(iso)
    advice = F.when(col(day).isNull(), times.time_advice(col(parts)))
    return Reading(
        iso,
        F.coalesce(advice, day_counts.count_advice(text)),
        steps=[
            {
                order: formats.of(column),
                parts: F.when(~times.is_plain_time(text), times.date_parts(text)),
            },
            {
                day: F.when(written, times.iso_date(col(parts), col(order))),
                clock: F.when(written, times.clock_parts(col(parts))),
            },
        ],
    )


def _steps(column: declared.Column, *names: str) -> list[str]:
    return [f"_{name}_{column.name}" for name in names]
