"""The rows of silver, its quarantine and gold."""

from collections import Counter, defaultdict
from typing import NamedTuple

from medallion_assets_tests.convergence.model.counting import counting, unusable
from medallion_assets_tests.convergence.model.files import Delivery


class Values(NamedTuple):
    """`origin` is what a transform adds. An `amount` that does not fit its type stays text."""

    id: int | None
    ref: int | None
    seq: int | None
    amount: int | str
    note: int | None
    origin: str | None


class Row(NamedTuple):
    """`amount` is the text that quarantine shows. `fault` keeps the rules from judging it."""

    delivery: Delivery
    number: int
    values: Values
    amount: str
    fault: str | None


class Correction(NamedTuple):
    """`copy` tells copies of a file apart. A discard is "yes" in the cell `_discard`."""

    delivery: Delivery
    copy: tuple
    number: int
    cell: str
    text: str


class Silver(NamedTuple):
    """Rows, each with the rules that it breaks. `passing` includes those that others supersede."""

    kept: dict[Row, set[str]]
    rejected: dict[Row, set[str]]
    passing: list[Row]


def silver(shape, bronze, corrections, parent_keys):
    rows = list(_arrivals(shape, bronze, corrections))

    def judged(keys):
        return {row: _broken(shape, row, keys) for row in rows}

    def good(verdicts):
        return [row for row, broken in verdicts.items() if broken <= {"has_seq"}]

    if shape.parent == "self":
        parent_keys = {row.values.id for row in rows}
        while (left := {row.values.id for row in good(judged(parent_keys))}) != parent_keys:
            parent_keys = left
    verdicts = judged(parent_keys)
    passing = good(verdicts)
    return Silver(
        {row: verdicts[row] for row in _winners(shape, passing)},
        {row: broken for row, broken in verdicts.items() if row not in passing},
        passing,
    )


def _arrivals(shape, bronze, corrections):
    bad = unusable(shape, bronze)
    for delivery in counting(shape, bronze):
        own = [each for each in corrections if each.delivery.file == delivery.file]
        if shape.every_copy_counts:
            own = [each for each in own if each.copy == bronze.copies[delivery.number]]
        for number, cells in enumerate(delivery.file.rows, start=2):
            edits = {each.cell: each.text for each in own if each.number == number}
            cells |= {
                c: text for c, text in edits.items() if c == "_discard" or delivery not in bad
            }
            fault = "types" if delivery in bad else None
            fault = "discarded" if cells.get("_discard") == "yes" else fault
            yield Row(delivery, number, _values(shape, delivery, cells), cells["amount"], fault)


def _values(shape, delivery, cells):
    texts = (cells.get(name, "") for name in Values._fields)
    values = Values(*(int(text) if text.isdigit() else text or None for text in texts))
    origins = {"with_file": delivery.path, "with_date": str(delivery.day)}
    if shape.transform == "doubled" and isinstance(values.amount, int):
        values = values._replace(amount=2 * values.amount)
    return values._replace(note=shape.since and values.note, origin=origins.get(shape.transform))


def _broken(shape, row, parent_keys):
    if row.fault:
        return {row.fault}
    values = row.values
    typed = isinstance(values.amount, int)
    breaks = {
        "types": not typed,
        "key": shape.key and values.id is None,
        "enough": typed and values.amount < shape.least,
        "plausible": typed and values.amount > shape.most,
        "has_seq": values.seq is None,
        "known": shape.parent and values.ref is not None and values.ref not in parent_keys,
    }
    return {name for name, broken in breaks.items() if broken}


def _winners(shape, rows):
    """`rows` are in the order of load date, path, arrival and row."""
    if shape.sequence:
        rows = sorted(rows, key=lambda row: (row.values.seq is not None, row.values.seq))
    if shape.key:
        return {row.values.id: row for row in rows}.values()
    if shape.distinct:
        return {row.values: row for row in reversed(rows)}.values()
    return rows


def files_repeat_each_other(shape, rows):
    by_file = defaultdict(set)
    for row in rows:  # a column that only names the file tells no rows apart
        values = row.values._replace(origin=None) if shape.transform == "with_file" else row.values
        by_file[row.delivery.file].add(values.id if shape.key else values)
    sizes = [len(each) for each in by_file.values()]
    repeats = sum(sizes) - len(set().union(*by_file.values()))
    return repeats * 2 > sum(sizes) - max(sizes, default=0)


def by_ref(kept):
    """The whole gold table, stamped with the newest load date of its input."""
    sums = defaultdict(int)
    for row in kept:
        sums[row.values.ref] += row.values.amount
    return Counter((max(row.delivery.day for row in kept), *each) for each in sums.items())


def by_day(kept):
    """The `per_load` gold table, and its quarantine of odd totals."""
    sums = defaultdict(int)
    for row in kept:
        sums[row.delivery.day] += row.values.amount
    return [Counter(each for each in sums.items() if each[1] % 2 == odd) for odd in (0, 1)]
