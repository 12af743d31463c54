"""Quarantines the rows of a file that add up its other rows.

A label such as "Total", or an empty label, only makes a row a candidate. The sums decide, and a
file with no candidate is never added up.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.sources.readers import total_cells
from medallion_assets.sources.readers.rows import Layout, Rows
from medallion_assets.sources.readers.total_cells import Columns

_REASON = "is a totals row, and would count other rows twice. If it is data, see keep_totals=True"
_NESTED_GROUPS = 100  # how many subtotals back a total is looked for, besides the file's start
_LEAST_TELLING = 10  # a smaller whole number equals a sum by chance too often


@dataclass(frozen=True)
class _Candidate:
    """`own` and `above` are laid out as a row of `Columns.amounts` is."""

    number: int
    cells: list[str]
    has_own_text: bool
    own: np.ndarray
    above: np.ndarray


def without_totals(read: Callable[[], Iterator[Rows]], layout: Layout) -> Iterator[Rows]:
    """Gives what `read` gives, with each totals row as a fault. A candidate costs a second read."""
    columns: Columns | None = None
    totals = None
    for rows in read():
        if rows.values and len(rows.numbers) and totals is None:
            searched = columns.worth_searching(rows) if columns else rows
            columns = columns or Columns.of(rows, layout.header)
            if len(columns.candidates(searched)):
                totals = _Sums(read(), columns).totals()
        if not rows.values or not totals:
            yield rows
            continue
        is_total = pa.array(np.isin(rows.numbers.to_numpy(), totals))
        yield rows.filter(pc.invert(is_total))
        if len((found := rows.filter(is_total)).numbers):
            mark = layout.details.get("delimiter", "\t")
            texts = pc.binary_join_element_wise(*found.values, mark, null_handling="replace")
            faults = pa.array(f"Row {number} {_REASON}" for number in found.numbers.to_pylist())
            yield Rows(found.numbers, [], faults, texts)


class _Sums:
    """A file's candidates, each with the sums of the rows above it."""

    def __init__(self, batches: Iterable[Rows], columns: Columns) -> None:
        self._columns = columns
        self._candidates: list[_Candidate] = []
        self._all = np.zeros(1 + 2 * len(columns.summed))
        self._has_gaps = False  # some amounts cannot be read, so no sum can be exact
        for rows in batches:
            self._has_gaps |= rows.faults is not None
            if not rows.values or not len(rows.numbers):
                continue
            amounts, has_gaps = columns.amounts(rows)
            self._has_gaps |= has_gaps
            running = self._all + np.cumsum(amounts, axis=0)
            self._all = running[-1]
            at = columns.candidates(rows)
            cells, before = _cells(rows, at), _cells(rows, np.maximum(at - 1, 0))
            own_text = map(columns.has_own_text, cells, before)
            numbers, own = rows.numbers.take(at).to_pylist(), amounts[at]
            self._candidates += map(_Candidate, numbers, cells, own_text, own, running[at] - own)

    def totals(self) -> list[int]:
        """Their row numbers. Totals may stand below their rows, or above them."""
        found = self._both_ways(self._candidates)
        # A label that mostly adds up nothing is a name, and its other rows match by chance.
        votes: Counter[str | None] = Counter()
        for each in self._candidates if found else ():
            votes[self._columns.label(each.cells)] += 1 if each.number in found else -1
        if any(vote < 0 for vote in votes.values()):
            likely = (
                each
                for each in self._candidates
                if votes[label := self._columns.label(each.cells)] >= 0
                or self._is_end(each)
                or (label and self._columns.is_sparse(each.cells))
            )
            found = self._both_ways(list(likely))
        return sorted(found)

    def _both_ways(self, candidates: Sequence[_Candidate]) -> set[int]:
        upward = [replace(c, above=self._all - c.above - c.own) for c in reversed(candidates)]
        return self._walk(upward, self._walk(candidates, set(), downward=True), downward=False)

    def _is_end(self, row: _Candidate) -> bool:
        return bool(row.above[0] + row.own[0] == self._all[0])

    def _walk(self, candidates: Sequence[_Candidate], known: set[int], downward: bool) -> set[int]:
        found, in_totals = set(known), np.zeros_like(self._all)
        starts = [in_totals]  # the sums at each place where a group of rows may have begun
        for each in candidates:
            sums = each.above - in_totals
            is_end = self._is_end(each)
            if each.number not in known:
                tried = {0, *range(max(len(starts) - _NESTED_GROUPS, 0), len(starts))}
                groups = ((at, sums - starts[at]) for at in sorted(tried, reverse=True))
                sure = downward and (is_end or len(starts) > 1)
                start = next((at for at, of in groups if self._adds_up(each, of, sure)), -1)
                if start < 0 and downward and is_end and self._closes_file(each, sums):
                    start = 0
                elif start < 0 and downward and self._closes_damaged_group(each):
                    start = len(starts) - 1
                elif start < 0:
                    continue
                del starts[start + 1 :]
            found.add(each.number)
            in_totals = in_totals + each.own
            starts.append(sums)
        return found

    def _adds_up(self, row: _Candidate, sums: np.ndarray, expected: bool) -> bool:
        """`expected` says that the row stands where a total would: last, or after a subtotal."""
        count = sums[0]
        if count < 1 or not np.any(np.abs(row.own - sums)[1:] <= 0.5 + np.abs(row.own[1:]) / 100):
            return False
        equal, unequal = [], 0
        for index, at in enumerate(self._columns.summed):
            pair = slice(1 + 2 * index, 3 + 2 * index)
            readings = zip(row.own[pair], sums[pair], ".,", strict=True)
            same = [v for v, of, mark in readings if _is_rounded(v, of, row.cells[at], mark, count)]
            equal += same[:1]
            unequal += bool(row.own[pair].any() and not same)
        if not equal:
            return False
        telling = any(abs(value) >= _LEAST_TELLING or value % 1 for value in equal)
        label, is_sparse = self._columns.label(row.cells), self._columns.is_sparse(row.cells)
        if not label:
            is_clear = (count > 1 and telling) or (expected and not is_sparse)
            return is_clear and not row.has_own_text and len(equal) >= unequal
        if row.has_own_text and not total_cells.is_only_a_total(label):
            return False
        if is_sparse:
            return True
        if count == 1:  # two rows with one amount are common
            return not unequal and (expected or total_cells.names_a_group(label))
        return len(equal) > unequal or (telling and total_cells.is_only_a_total(label))

    def _closes_damaged_group(self, row: _Candidate) -> bool:
        label = self._has_gaps and self._columns.label(row.cells)
        if not label or not self._columns.is_bare(row.cells):
            return False
        is_sparse = self._columns.is_sparse(row.cells)
        return total_cells.names_a_group(label) or (
            is_sparse and total_cells.is_only_a_total(label)
        )

    def _closes_file(self, row: _Candidate, sums: np.ndarray) -> bool:
        """A last row that no sum proves: it is zero, counts rows, or covers damaged ones."""
        label = self._columns.label(row.cells)
        if not label or not total_cells.is_only_a_total(label) or not sums[0]:
            return False
        is_sparse = self._columns.is_sparse(row.cells)
        is_large = np.any(np.abs(row.own[1:]) * 2 > np.abs(sums[1:]))
        counts_rows = is_sparse and sums[0] in row.own[1:]
        nets_to_zero = sums[0] > 1 and not row.own[1:].any() and np.all(np.abs(sums[1::2]) < 0.005)
        plain = is_sparse or self._has_gaps or label.casefold() != "total"
        return bool(
            counts_rows
            or (self._columns.is_bare(row.cells) and (nets_to_zero or (is_large and plain)))
        )


def _cells(rows: Rows, positions: np.ndarray) -> list[list[str]]:
    texts = (pc.fill_null(each.take(positions), "").to_pylist() for each in rows.values)
    return [[cell.strip() for cell in row] for row in zip(*texts, strict=True)]


def _is_rounded(value: float, total: float, text: str, mark: str, count: float) -> bool:
    """Whether `value` is `total`, but for the rounding of itself and of the `count` rows."""
    decimals = re.search(rf"\{mark}(\d+)", text)
    unit = 10.0 ** -len(decimals[1]) if decimals else 1.0
    drift = min(unit * min(count // 2, math.sqrt(count)), abs(value) / 100)
    return bool(value and abs(value - total) <= max(unit / 2, drift) + abs(value) * 1e-9)
