"""The columns that a declared table's rules read."""

from collections.abc import Iterable
from contextlib import suppress

from pyspark.sql import DataFrame

from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.muting import muted
from medallion_assets.loads.compile import schema_of
from medallion_assets.loads.run import Run
from medallion_assets.quality.predicates import columns_read


def rule_columns(
    rules: Iterable[Rule], table: Silver | Gold, columns: Iterable[str], run: Run
) -> set[str] | None:
    """Those of `columns` that the rules' conditions read. None if a function does not tell."""

    def blank() -> DataFrame:
        return run.lakehouse.empty(schema_of(table, run) or run.lakehouse.open(table.asset).schema)

    listed = list(columns)
    with suppress(Exception), muted():  # the table's next load reports the fault
        return {name for rule in rules for name in columns_read(rule.condition, listed, blank)}
    return None
