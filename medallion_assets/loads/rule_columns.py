"""The columns that a declared table's rules read."""

from collections.abc import Iterable
from contextlib import suppress

from pyspark.sql import DataFrame

from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.muting import muted
from medallion_assets.loads.run import Run
from medallion_assets.quality.predicates import columns_read


def rule_columns(
    rules: Iterable[Rule], table: Silver | Gold, columns: Iterable[str], run: Run
) -> set[str] | None:
    """Those of `columns` that the rules' conditions read. None if a function does not tell."""

    def blank() -> DataFrame:
        from medallion_assets.loads.validate import validate  # which asks what may be shown

        validate([table], run)
        schema = run.schemas[table] or run.lakehouse.open(table.asset).schema
        return run.lakehouse.empty(schema)

    listed = list(columns)
    with suppress(Exception), muted():  # the table's next load reports the fault
        return {name for rule in rules for name in columns_read(rule.condition, listed, blank)}
    return None
