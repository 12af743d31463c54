"""How one column is read from its trimmed text."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.quality.frames import col, delivered_in
from medallion_assets.quality.parsing import day_counts, numbers, times
from medallion_assets.quality.parsing.habits import Habits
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


def reading(text: Column, column: declared.Column, habits: Habits) -> Reading:
    if column.kind == "string":
        return Reading(
            {"upper": F.upper, "lower": F.lower}[column.case](text) if column.case else text
        )
    if column.kind == "boolean":
        lower = F.lower(text)
        return Reading(F.when(lower.rlike(_TRUE), True).when(lower.rlike(_FALSE), False))
    if column.kind in declared.NUMBERS:
        if habits.surveyed or column.decimal:
            return _written_number(text, column, habits)
        return Reading(numbers.plain_number(text, column))
    if column.kind in declared.TIMES:
        return _time(text, column, habits)
    return Reading(parse_nested(text, column.type))


def _written_number(text: Column, column: declared.Column, habits: Habits) -> Reading:
    mark, quick, bare = (f"_{step}_{column.name}" for step in ("mark", "quick", "bare"))
    value = numbers.written_number(text, col(bare), col(mark), column)
    advice = numbers.number_advice(col(bare), col(mark))
    if mixed := habits.mixed_currencies.get(column.name):
        unlike = delivered_in(mixed) & numbers.currency(text).isNotNull()
        value = F.when(~unlike, value)
        mixture = "is in one of several currencies; declare a string, and split it in transform="
        advice = F.when(unlike, mixture).otherwise(advice)
    return Reading(
        F.coalesce(col(quick), F.when(col(bare).isNotNull(), value)),
        advice,
        steps=[
            {mark: habits.of(column)},
            {quick: numbers.quick_number(text, col(mark), column)},
            {bare: F.when(col(quick).isNull(), numbers.bare_number(text))},
        ],
    )


def _time(text: Column, column: declared.Column, habits: Habits) -> Reading:
    if column.format:
        read = _declared_time(text, column, column.format, habits)
    elif habits.surveyed:
        read = _written_time(text, column, habits)
    else:
        read = Reading(times.plain_time(text, column), day_counts.count_advice(text))
    if column.kind == "date":
        return read
    moment = f"_moment_{column.name}"
    steps = [*read.steps, {moment: read.value}]
    return Reading(times.within_calendar(col(moment)), read.advice, steps)


def _declared_time(text: Column, column: declared.Column, format: str, habits: Habits) -> Reading:
    if format == "excel":
        moment = day_counts.from_serial(text, habits.counts_from_1904)
    elif format in declared.COUNTED_FORMATS:
        moment = day_counts.from_epoch(text, format)
    else:
        moment = times.by_format(text, format)
    step = f"_formatted_{column.name}"
    return Reading(times.declared_time(text, col(step), column), steps=[{step: moment}])


def _written_time(text: Column, column: declared.Column, habits: Habits) -> Reading:
    steps = ("order", "quick", "parts", "day", "clock")
    order, quick, parts, day, clock = (f"_{step}_{column.name}" for step in steps)
    serial = F.lit(None)
    if with_serials := habits.serials.get(column.name):
        counted = F.when(delivered_in(with_serials) & day_counts.is_serial(text), text)
        serial = day_counts.from_serial(counted, habits.counts_from_1904)
    value = times.written_time(col(day), col(clock), serial, column)
    written = col(parts).isNotNull()
    advice = F.when(col(day).isNull(), times.time_advice(col(parts)))
    return Reading(
        F.coalesce(col(quick), F.when(written, value)),
        F.coalesce(advice, day_counts.count_advice(text)),
        steps=[
            {order: habits.of(column), quick: times.plain_time(text, column)},
            {parts: F.when(col(quick).isNull(), times.date_parts(text))},
            {
                day: F.when(written, times.iso_date(col(parts), col(order))),
                clock: F.when(written, times.clock_parts(col(parts))),
            },
        ],
    )
