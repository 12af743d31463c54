"""Why rows lose their identity, each with the way out."""

GROUPING = "it cannot group or aggregate. Move that step to a gold table, or use a window function."
UNKNOWN = (
    "it must return the rows that it was given, and this frame does not come from them by steps "
    "that keep each row. Start from the function's argument, and join other frames to it. "
    "In SQL, name each column with AS, and make views with createOrReplaceTempView."
)


def deduplicating(step: str) -> str:
    return (
        f"{step} merges rows that must each be accounted for. Declare distinct=True or key= on "
        "the table instead."
    )


def combining(step: str) -> str:
    return (
        f"{step} is a set operation, whose rows cannot be traced to those that arrived. Join to "
        "add columns, use ma.expect_or_drop to remove rows, or move that step to a gold table."
    )


def remaking(step: str) -> str:
    return (
        f"{step} makes new rows, which cannot be traced to those that arrived. Compute columns "
        "with select or withColumn, which take a pandas_udf too, or move that step to a gold table."
    )
