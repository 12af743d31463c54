"""How each file writes its numbers and dates, from that file's own evidence."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import columns as declared
from medallion_assets.declarations.names import DELIVERY
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import delivered_in
from medallion_assets.quality.parsing.evidence import Evidence, gather
from medallion_assets.quality.parsing.numbers import Mark
from medallion_assets.quality.parsing.times import Order

_MANY_VALUES = 10  # among so many, a single one may be a typing mistake


@dataclass(frozen=True)
class InferredFormats:
    """Unless `inferred`, only plain values are read. Mappings are by column name.

    Attributes:
        stored_as_numbers: The deliveries whose format stores the column as numbers.
        stored_with_text: Those of them in which it may hold numbers written as text besides.
        date_systems: For each delivery that is a workbook, the year from which it counts days.
        found: For each `Mark` or `Order`, the deliveries that are read by it.
        serials: The deliveries in which the column's numbers are Excel's count of days.
        mixed_currencies: The deliveries that hold more than one currency in the column.
    """

    stored_as_numbers: Mapping[str, Collection[int]] = field(default_factory=dict)
    stored_with_text: Mapping[str, Collection[int]] = field(default_factory=dict)
    date_systems: Mapping[int, int] = field(default_factory=dict)
    inferred: bool = False
    found: Mapping[str, Mapping[str, Collection[int]]] = field(default_factory=dict)
    serials: Mapping[str, Collection[int]] = field(default_factory=dict)
    mixed_currencies: Mapping[str, Collection[int]] = field(default_factory=dict)

    def of(self, column: declared.Column) -> Column:
        """The `Mark` or `Order` of each row's file."""
        choices = dict(self.found.get(column.name, {}))
        if column.decimal == ",":
            choices[Mark.BOTH.value] = self.stored_with_text.get(column.name, ())
            choices[Mark.STORED_AS_NUMBER.value] = self.stored_as_numbers.get(column.name, ())
        cases = (F.when(delivered_in(ids), name) for name, ids in choices.items() if ids)
        return F.coalesce(*cases, F.lit(column.decimal or ""))

    @property
    def counts_from_1904(self) -> Column:
        return delivered_in([each for each, year in self.date_systems.items() if year == 1904])


def has_unusual_values(arrivals: DataFrame, table: Silver) -> bool:
    """Whether any value is not plain, yet looks like a number or a date."""
    as_one_file = arrivals.withColumn(DELIVERY, F.lit(0))
    return any(each.unusual for each in gather(as_one_file, table, declared_too=False))


def infer_formats(arrivals: DataFrame, table: Silver, known: InferredFormats) -> InferredFormats:
    """A file's number columns settle its decimal mark, and its date columns the order of dates."""
    files = defaultdict(list)
    for each in gather(arrivals, table, declared_too=True):
        files[each.delivery, each.column.kind in declared.NUMBERS].append(each)

    def is_stored(each: Evidence) -> bool:
        return each.delivery in known.stored_as_numbers.get(each.column.name, ())

    found: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    serials, mixed = defaultdict(list), defaultdict(list)
    for (delivery, are_numbers), columns in files.items():
        in_file = _shown_in_file(each for each in columns if not (are_numbers and is_stored(each)))
        for own in (each for each in columns if not each.column.decimal and not each.column.format):
            name, stored = own.column.name, is_stored(own)
            convention = _mark(own, in_file) if are_numbers else _order(own, in_file)
            if are_numbers and stored:
                # Bronze does not say which cells were text, and a point may group their digits.
                with_text = delivery in known.stored_with_text.get(name, ())
                shows_comma = Mark.COMMA in {*own.shown, *in_file}
                convention = Mark.BOTH if with_text and shows_comma else Mark.STORED_AS_NUMBER
            found[name][convention.value].append(delivery)
            if _holds_serials(own, stored=stored, in_workbook=delivery in known.date_systems):
                serials[name].append(delivery)
            if own.mixes_currencies:
                mixed[name].append(delivery)
    return replace(known, inferred=True, found=found, serials=serials, mixed_currencies=mixed)


def _shown_in_file(columns: Iterable[Evidence]) -> Counter[str]:
    """The file's evidence. Each column adds only the convention that most of its values show."""
    shown: Counter[str] = Counter()
    for each in columns:
        if not each.mixes_currencies:  # those values are rejected
            most = max(each.shown.values(), default=0)
            shown.update({name: count for name, count in each.shown.items() if count == most})
    return shown


def _clearly_shown(own: Evidence, in_file: Counter[str], usual: str) -> str | None:
    """A convention, if at least as many values prove it as would be read differently under it.

    Where the file's columns disagree, a column has only its own values to go by.
    """
    if len(own.shown) > 1:
        return None
    if len({*in_file, *own.shown}) > 1:
        return next((name for name, n in own.shown.items() if n >= max(own.two_way, 2)), None)
    for name, count in in_file.items():
        changed = own.two_way - own.leaning * (name == usual)
        if not changed or count >= max(changed, 2 if own.values >= _MANY_VALUES else 1):
            return name
    return None


def _mark(own: Evidence, in_file: Counter[str]) -> Mark:
    if mark := _clearly_shown(own, in_file, usual=Mark.POINT):
        return Mark(mark)
    # Beside several such as `1,250`, nothing says which of the two marks is the decimal one.
    doubts_plain = Mark.COMMA in own.shown or Mark.COMMA in in_file or own.comma_two_way > 1
    return Mark.BOTH if doubts_plain else Mark.UNKNOWN


def _order(own: Evidence, in_file: Counter[str]) -> Order:
    order = Order(_clearly_shown(own, in_file, usual=Order.DAY_FIRST) or "")
    # Another column's `03/25/2024` does not turn dates with dots around.
    is_unlikely = order == Order.MONTH_FIRST and own.leaning and not own.shown
    return Order.UNKNOWN if is_unlikely else order


def _holds_serials(own: Evidence, *, stored: bool, in_workbook: bool) -> bool:
    if not in_workbook:
        return not stored and 0 < own.recent_serials == own.values
    # Among written dates, 12345 is more likely a mistake than a day in 1933.
    return 0 < own.numbers == (own.recent_serials if own.dates else own.serials)
