"""The corrections that stand for one silver table, and the rows that they belong to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.columns import Column
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.engine.expressions import any_of, col
from medallion_assets.lakehouse.corrections_log import Correction
from medallion_assets.sources.binding import bind
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Delivery

Cells = dict[str, str]


@dataclass(frozen=True)
class Lapsed:
    """Corrections of one file that no longer apply to any row."""

    file: str
    cause: str
    corrections: int


class Corrections:
    """Discarding a row sets its `_discarded` cell to the reason that quarantine then gives."""

    def __init__(self, feed: Feed, history: Sequence[Correction]) -> None:
        self._feed = feed
        self.history = history
        self._by_file = defaultdict(list)
        for correction in history:
            self._by_file[names.file_of(correction.row_id)].append(correction)

    @property
    def last_fix(self) -> int:
        return self.history[-1].fix if self.history else 0

    def rows_of(
        self, deliveries: Iterable[Delivery], suffixes: Mapping[int, str]
    ) -> dict[str, Cells]:
        """By `_row_id`, the new text of each corrected column."""
        rows: defaultdict[str, Cells] = defaultdict(dict)
        for delivery in deliveries:
            for correction, columns in self._placed(delivery):
                row_id = names.bronze_row_id(correction.row_id) + suffixes.get(delivery.id, "")
                for name in columns:
                    rows[row_id][name] = correction.new_value
        return dict(rows)

    def version(self, deliveries: Iterable[Delivery], suffixes: Mapping[int, str]) -> str:
        rows = self.rows_of(deliveries, suffixes) if self.history else None
        return fingerprint(rows) if rows else ""

    def apply(
        self, arrivals: DataFrame, deliveries: Iterable[Delivery], suffixes: Mapping[int, str]
    ) -> DataFrame:
        """A malformed row counts as mended for as long as it has been given a value."""
        rows: dict[str, Cells] = {}
        for delivery in deliveries:
            own = self.rows_of([delivery], suffixes).items()
            rows |= {row: self._effective(cells, delivery) for row, cells in own}
        if not rows:
            return arrivals
        edited = {name for cells in rows.values() for name in cells}
        values = [column.name for column in self._feed.table.columns if column.name in edited]
        new = {name: f"_new_{name}" for name in (*values, names.DISCARDED)}
        schema = pa.schema(dict.fromkeys([names.ROW_ID, *new.values()], pa.string()))
        columns = [list(rows), *([cells.get(name) for cells in rows.values()] for name in new)]
        changes = arrivals.sparkSession.createDataFrame(pa.table(columns, schema=schema))

        discard = F.nullif(col(new[names.DISCARDED]), F.lit(""))
        mended = any_of(F.coalesce(col(new[name]), F.lit("")) != "" for name in values)
        applies = mended | col(names.FAULT).isNull()
        corrected = {
            **{name: F.coalesce(F.when(applies, col(new[name])), col(name)) for name in values},
            names.DISCARDED: discard.isNotNull(),
            names.FAULT: F.coalesce(discard, F.when(~mended, col(names.FAULT))),
        }
        joined = arrivals.join(changes, names.ROW_ID, "left")
        return joined.withColumns(corrected).select(*map(col, arrivals.columns))

    def lapsed(self, live: Iterable[Delivery]) -> list[Lapsed]:
        """A correction that was undone has not lapsed."""
        live = list(live)
        placed = {id(each): columns for d in live for each, columns in self._placed(d)}
        files = {(names.file_id(d.digest), d.path) for d in live}
        by_cell = defaultdict(list)
        for each in self.history:
            row = names.bronze_row_id(each.row_id), each.source_file, each.copy, each.reading
            by_cell[row, each.cell or each.column].append(each)
        found: Counter[tuple[str, str]] = Counter()
        for first, *later in by_cell.values():
            last = later[-1] if later else first
            if placed.get(id(last)) or last.new_value == (first.old_value or ""):
                continue
            if id(last) in placed:
                cause = f'no declared column reads what was "{last.column}"'
            elif (names.file_of(last.row_id), last.source_file) in files:
                cause = "the file is now read with other options"
            else:
                cause = "that version of the file no longer counts"
            found[last.source_file or "a forgotten file", cause] += 1
        return [Lapsed(*why, count) for why, count in sorted(found.items())]

    def _effective(self, cells: Cells, delivery: Delivery) -> Cells:
        """A row of a file that lacks columns is mended only once each of them has a value."""
        binding = self._feed.binding(delivery)
        required = (c.name for c in self._feed.table.columns if c.is_required(delivery.load_date))
        if all(name in binding.sources or cells.get(name) for name in required):
            return cells
        return {name: text for name, text in cells.items() if name == names.DISCARDED}

    def _placed(self, delivery: Delivery) -> list[tuple[Correction, list[str]]]:
        """The corrections of a delivery's rows, each with the columns that now read its cell."""
        if not (corrections := self._by_file.get(names.file_id(delivery.digest))):
            return []
        feed, ledger = self._feed, self._feed.ledger
        alike = ledger.by_digest[delivery.digest]
        readings = {each.options for each in alike if each.reading == delivery.reading}
        readers = defaultdict(list, {names.DISCARDED: [names.DISCARDED]})
        for column in feed.table.columns:
            for cell in feed.binding(delivery).cell_names(column):
                readers[cell].append(column.name)
        copy = delivery.path, delivery.copy_number
        return [
            (each, readers[each.cell or ""])
            for each in corrections
            if each.reading in readings
            and (not feed.counts_copies or (each.source_file, each.copy) == copy)
        ]


def placed_on(correction: Correction, delivery: Delivery, feed: Feed) -> Correction:
    """With the bronze cell that its column is read from in `delivery`."""
    cell = correction.column
    if cell != names.DISCARDED:
        column = next((each for each in feed.table.columns if each.name == cell), None)
        binding = feed.binding(delivery)
        if column is None:  # a correction of format 1, whose column has been renamed since
            column = Column(type="string", name=cell)
            binding = bind(feed.ledger.headers[delivery.header], [column], [])
        cell = binding.cell_names(column)[0]
    return replace(
        correction,
        source_file=delivery.path,
        copy=delivery.copy_number,
        reading=delivery.options,
        cell=cell,
    )


def with_cell(correction: Correction, published: Iterable[int], feed: Feed) -> Correction:
    """Format 1 knew only a correction's row and column. It belongs where the table shows it."""
    file_id, shown = names.file_of(correction.row_id), set(published)
    sent = [d for d in feed.ledger.deliveries if d.rows and names.file_id(d.digest) == file_id]
    delivery = next((each for each in sent if each.id in shown), sent[0] if sent else None)
    return placed_on(correction, delivery, feed) if delivery else correction
