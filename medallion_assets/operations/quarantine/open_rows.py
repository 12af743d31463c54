"""Counts the open rows of a quarantine, which are those that nobody has discarded."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa
from deltalake import QueryBuilder

from medallion_assets.declarations import names
from medallion_assets.lakehouse.stored_table import StoredTable


@dataclass(frozen=True)
class OpenRows:
    """Each count is made when it is first asked for, in deltalake's SQL, so no engine starts.

    Only the rows of a silver table can be discarded, or mistyped, or have a source file.
    """

    quarantine: StoredTable | None
    of_silver: bool

    @property
    def rows(self) -> int:
        return self.by_date.total()

    @property
    def discarded(self) -> int:
        return self.quarantine.rows.total() - self.rows if self.quarantine else 0

    @cached_property
    def by_date(self) -> Counter[date]:
        if self.quarantine and not self.of_silver:
            return self.quarantine.rows
        return self._count_by(names.LOAD_DATE)

    @cached_property
    def by_rule(self) -> Counter[tuple[str, date]]:
        """By rule and load date. A row counts for each rule that it broke."""
        return self._count_by(f"unnest({names.RULES})", names.LOAD_DATE)

    @cached_property
    def by_file(self) -> Counter[tuple[str, date, str]]:
        """By path, load date and the file's id. For silver."""
        file_id = f"split_part({names.ROW_ID}, '-', 1)"
        return self._count_by(names.SOURCE_FILE, names.LOAD_DATE, file_id)

    @cached_property
    def mistyped(self) -> Counter[str | None]:
        """The rows that broke `types`, by the first column at fault. For silver.

        That is "" for a malformed row, and None for a row that an earlier release stored.
        """
        recorded = self.quarantine and names.MISTYPED in self.quarantine.schema.names
        first = f"CASE WHEN {names.MISTYPED} IS NOT NULL THEN coalesce({names.MISTYPED}[1], '') END"
        return self._count_by(first if recorded else "NULL", rule=names.TYPES_CHECK)

    def where(self, rule: str | None = None) -> str:
        """The SQL condition that a row is open, and that it broke `rule` if one is given."""
        is_open = f"NOT {names.DISCARDED}" if self.of_silver else "true"
        return f"{is_open} AND array_has({names.RULES}, '{rule}')" if rule else is_open

    def _count_by(self, *terms: str, rule: str | None = None) -> Counter[Any]:
        """The keys are the values of a single term, or tuples for several."""
        if not (self.quarantine and self.quarantine.delta and self.quarantine.rows):
            return Counter()
        rows = f"SELECT {', '.join(terms)} FROM quarantine WHERE {self.where(rule)}"
        places = ", ".join(str(place + 1) for place in range(len(terms)))
        query = f"SELECT *, count(*) FROM ({rows}) GROUP BY {places} ORDER BY {places}"
        found = QueryBuilder().register("quarantine", self.quarantine.delta).execute(query)
        *keys, counts = (column.to_pylist() for column in pa.table(found).columns)
        groups = zip(*keys, strict=True) if len(terms) > 1 else keys[0]
        return Counter(dict(zip(groups, counts, strict=True)))
