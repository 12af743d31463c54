"""The model's shapes as real declarations."""

import functools

from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets_tests.examples import items

BOTH_GOLDS = ("by_ref", "by_day")


@functools.cache
def declare(shapes, golds):
    """The last of `shapes` and the gold tables that read it. They bring the others along."""
    silvers = {"self": "self"}
    for shape in shapes:
        last = silvers[shape.name] = silver(shape, silvers.get(shape.parent))
    amount = shapes[-1].amount

    @ma.gold(inputs=[last])
    def by_ref(rows):
        return rows.groupBy("ref").agg(F.sum(amount).alias("total"))

    @ma.gold(inputs=[last], per_load=True, rules=[ma.expect_or_drop("even", "total % 2 = 0")])
    def by_day(rows):
        return rows.groupBy("load_date").agg(F.sum(amount).alias("total"))

    return [last, *(table for table in (by_ref, by_day) if table.name in golds)]


def silver(shape, parent=None):
    columns = dict.fromkeys(["id", "ref", "seq"], "bigint")
    columns[shape.amount] = ma.column("bigint", source="amount")
    if shape.since:
        columns["note"] = ma.column("bigint", since=str(shape.since))
    rules = [
        ma.expect_or_drop("enough", f"{shape.amount} >= {shape.least}"),
        ma.expect_or_fail("plausible", f"{shape.amount} <= {shape.most}"),
        ma.expect("has_seq", "seq IS NOT NULL"),
    ]
    if parent:
        rules.append(ma.expect_or_drop("known", ma.references("ref", parent)))

    def doubled(rows):
        return rows.withColumn(shape.amount, F.col(shape.amount) * 2)

    def with_file(rows):
        return rows.withColumn("origin", F.col("_source_file"))

    def with_date(rows):
        return rows.withColumn("origin", F.col("load_date").cast("string"))

    transforms = {each.__name__: each for each in (doubled, with_file, with_date)}
    return items(
        shape.name,
        columns=columns,
        key=["id"] if shape.key else (),
        sequence_by=["seq"] if shape.sequence else (),
        distinct=shape.distinct,
        mode=shape.mode,
        transform=transforms.get(shape.transform),
        rules=rules,
        max_rejected=1,
    )
