"""The sales tables: every order line once, and a summary by order date and item."""

from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import medallion_assets as ma

MONEY = "decimal(18,4)"
EXTENSIONS = "{csv,tsv,txt,gz,json,jsonl,parquet,xlsx,xls}"


class SalesPipeline(NamedTuple):
    raw: ma.Bronze
    lines: ma.Silver
    summary: ma.Gold


def sales_pipeline(name: str = "sales") -> SalesPipeline:
    """The tables of one feed, whose files land under `name/`."""
    raw = ma.bronze(
        name, files=f"{name}/**/*.{EXTENSIONS}", description="Order lines as they arrived."
    )

    lines = ma.silver(
        name,
        source=raw,
        description="One row for each order line, with its subtotal.",
        columns={
            "SalesOrderNumber": "string",
            "SalesOrderLineNumber": "bigint",
            "OrderDate": "date",
            "CustomerName": "string",
            "EmailAddress": "string",
            "Item": "string",
            "Quantity": "bigint",
            "UnitPrice": MONEY,
            "TaxAmount": MONEY,
        },
        key=["SalesOrderNumber", "SalesOrderLineNumber"],
        transform=enrich,
        rules=[
            ma.expect_or_drop("has_order_date", "OrderDate IS NOT NULL", reason="No order date"),
            ma.expect_or_drop("positive_line", "SalesOrderLineNumber > 0"),
            ma.expect_or_drop("positive_quantity", "Quantity > 0"),
            ma.expect_or_drop("price_not_negative", "UnitPrice >= 0"),
            ma.expect_or_drop("tax_within_subtotal", "TaxAmount <= Subtotal"),
            ma.expect("has_email", "EmailAddress IS NOT NULL", reason="No email"),
            ma.expect(
                "email_has_at",
                "contains(EmailAddress, '@')",
                where="EmailAddress IS NOT NULL",
                reason="The email has no @",
            ),
        ],
    )

    @ma.gold(inputs=[lines], per_load=True, name=f"{name}_summary", group=name)
    @ma.expect_or_fail("has_date", "OrderDate IS NOT NULL")
    @ma.expect_or_fail("has_item", "Item IS NOT NULL")
    @ma.expect_or_fail("matches_silver", ma.reconciles("sum(Sales)", lines, "sum(Subtotal)"))
    def summary(lines: DataFrame) -> DataFrame:
        """Sales, units, tax and lines of each load, by order date and item."""
        return lines.groupBy("load_date", "OrderDate", "Item").agg(
            F.sum("Subtotal").alias("Sales"),
            F.sum("Quantity").alias("Units"),
            F.sum("TaxAmount").alias("Tax"),
            F.count("*").alias("Lines"),
        )

    return SalesPipeline(raw, lines, summary)


def enrich(lines: DataFrame) -> DataFrame:
    first_name = F.substring_index("CustomerName", " ", 1)
    rest_of_name = F.ltrim(F.substr("CustomerName", F.length(first_name) + 1))
    # A product too large for its type becomes NULL, which `tax_within_subtotal` rejects.
    subtotal = (F.col("Quantity").try_cast("decimal(18,0)") * F.col("UnitPrice")).try_cast(MONEY)
    return lines.select(
        "SalesOrderNumber",
        "SalesOrderLineNumber",
        "OrderDate",
        F.year("OrderDate").cast("bigint").alias("Year"),
        F.month("OrderDate").cast("bigint").alias("Month"),
        first_name.alias("FirstName"),
        F.nullif(rest_of_name, F.lit("")).alias("LastName"),
        "EmailAddress",
        "Item",
        "Quantity",
        "UnitPrice",
        "TaxAmount",
        subtotal.alias("Subtotal"),
    )
