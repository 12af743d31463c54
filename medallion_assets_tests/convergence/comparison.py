"""Holds the stored tables against the model's."""

import hashlib
from collections import Counter

from medallion_assets_tests.convergence.model import tables


def stored(lake, asset, *columns):
    """As a multiset, so that a doubled row shows. With no `columns`, whole rows."""
    rows = lake.table(asset).to_pylist() if lake.has(asset) else []
    return Counter(tuple(_hashable(row.get(name)) for name in columns or row) for row in rows)


def _hashable(value):
    return tuple(sorted(value)) if isinstance(value, list) else value


def row_id_of(delivery, number):
    """Without the suffix that tells copies apart."""
    return f"{hashlib.sha256(delivery.file.content).hexdigest()[:16]}-{number}"


def without_suffix(row_id):
    return "-".join(row_id.split("-")[:2])


def assert_equal_to_model(lake, world):
    """Of a blocked table and those below it, only bronze is known."""
    for name, bronze in world.bronze.items():
        arrived = Counter(
            (each.day, each.path, number)
            for each in bronze.deliveries
            for number, _ in enumerate(each.file.rows, start=2)
        )
        _assert_same(lake, f"bronze/{name}", ("load_date", "_source_file", "_source_row"), arrived)
    for name, shape in world.shapes.items():
        if name == world.blocked():
            return
        kept, rejected, _ = world.silver(name)
        _assert_silver(lake, shape, kept, rejected)
    if "by_ref" in world.golds:
        _assert_same(lake, "gold/by_ref", ("load_date", "ref", "total"), tables.by_ref(kept))
    if "by_day" in world.golds:
        for layer, expected in zip(("gold", "quarantine"), tables.by_day(kept), strict=True):
            _assert_same(lake, f"{layer}/by_day", ("load_date", "total"), expected)


def _assert_silver(lake, shape, kept, rejected):
    silver, quarantine = f"silver/{shape.name}", f"quarantine/{shape.name}"
    values = [shape.amount if name == "amount" else name for name in tables.Values._fields]
    _assert_same(
        lake,
        silver,
        ("load_date", *values, "_warnings"),
        Counter((row.delivery.day, *row.values, tuple(broken)) for row, broken in kept.items()),
    )
    _assert_same(
        lake,
        quarantine,
        ("load_date", "_source_file", "_source_row", shape.amount, "_rules"),
        Counter(
            (*row.delivery[:2], row.number, row.amount, tuple(sorted(broken)))
            for row, broken in rejected.items()
        ),
    )
    ids = stored(lake, silver, "_row_id") + stored(lake, quarantine, "_row_id")
    assert ids.total() == len(ids), f"{shape.name} repeats a _row_id: {ids}"
    found = sorted(without_suffix(each) for (each,) in ids)
    assert found == sorted(row_id_of(row.delivery, row.number) for row in (*kept, *rejected))


def _assert_same(lake, asset, columns, expected):
    found = stored(lake, asset, *columns)
    lacks, also_has = [*(expected - found).elements()], [*(found - expected).elements()]
    assert not lacks + also_has, f"{asset} {columns}\nlacks {lacks}\nalso has {also_has}"
