"""The declarations that wrote `project.tar.gz`. Format 1 hashed their text: leave it as it is."""

from pyspark.sql import functions as F

import medallion_assets as ma

customers = ma.silver(
    "customers",
    source=ma.bronze("customers", files="customers/*.csv"),
    columns={"id": "bigint", "name": "string"},
    key="id",
    mode="snapshot",
)


def with_tax(rows):
    return rows.withColumn("tax", (F.col("amount") / 10).cast("decimal(18,2)"))


orders = ma.silver(
    "orders",
    source=ma.bronze("orders", files="orders/**/*.csv", delimiter=";"),
    columns={
        "id": "bigint",
        "customer": "bigint",
        "amount": ma.column("decimal(18,2)", source="Net Value"),
    },
    key="id",
    transform=with_tax,
    rules=[
        ma.expect_or_drop("positive", "amount > 0"),
        ma.expect_or_drop("known_customer", ma.references("customer", customers)),
        ma.expect("modest", ma.in_range("amount", max=1000)),
    ],
)

payments = ma.silver(
    "payments",
    source=ma.bronze("payments", files="payments/*.csv"),
    columns={"id": "bigint", "amount": "bigint"},
    rules=[ma.expect_or_fail("positive", lambda: F.col("amount") > 0)],
)


@ma.gold(inputs=[orders], per_load=True)
def daily_sales(orders):
    return orders.groupBy("load_date").agg(F.sum("amount").alias("amount"))


@ma.gold(inputs=[payments])
def paid(payments):
    return payments.agg(F.sum("amount").alias("amount"))


defs = ma.build_definitions([daily_sales, paid], start="2025-01-01")
