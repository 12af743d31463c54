"""The smallest lesson in the three actions: warn, drop and fail. See docs/tutorial.md."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import medallion_assets as ma

orders = ma.silver(
    "orders",
    source=ma.bronze("orders", files="orders/**/*.csv", description="Orders as they arrived."),
    description="Every order with a valid amount.",
    group="orders",
    columns={
        "order_id": "bigint",
        "customer_id": "string",
        "amount": "decimal(18,2)",
        "order_date": "date",
    },
    rules=[
        ma.expect_or_drop("valid_amount", "amount > 0", reason="Invalid amount"),
        ma.expect("has_customer", "customer_id IS NOT NULL"),
        ma.expect("has_order_id", "order_id IS NOT NULL"),
    ],
)


@ma.gold(inputs=[orders])
@ma.expect_or_fail("has_order_id", "order_id IS NOT NULL")
def verified_orders(orders: DataFrame) -> DataFrame:
    """The orders, published only when every one has an id."""
    return orders.select("order_id", "customer_id", "amount", "order_date")


@ma.gold(inputs=[verified_orders])
def customer_spend(orders: DataFrame) -> DataFrame:
    """What each customer has spent."""
    return orders.groupBy("customer_id").agg(F.sum("amount").alias("total_spend"))
