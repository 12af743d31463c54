"""Gives the rows that an earlier release stored today's shape, without judging them again."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.engine.expressions import col
from medallion_assets.lakehouse.publish import Change, commit
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.silver.arrivals import with_deliveries
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.quality.judge import REJECTED
from medallion_assets.quality.silver_rows import PLACE, status_columns, values_of


def migrate(stored: StoredSilver, stage: Stage) -> None:
    """Silver comes last, so a kill leaves it to be migrated again."""
    if REJECTED in stored.reserve.schema.names:
        rows = stored.reserve.read().withColumns(status_columns()).drop(*PLACE, names.DELIVERY)
        commit(_reshaped(stored.reserve, rows, stored, stage), revises=False)
    commit(
        _reshaped(stored.silver, stored.silver.read(), stored, stage), stored.state, revises=False
    )


def _reshaped(table: StoredTable, rows: DataFrame, stored: StoredSilver, stage: Stage) -> Change:
    values, state = values_of(rows), stored.state
    processed_at = rows.columns[len(values) + 1]  # the declaration may have renamed it since
    placed = with_deliveries(rows, stored.feed.known(state.live), state.suffixes, names.SOURCE_FILE)
    number = F.split_part(col(names.ROW_ID), F.lit("-"), F.lit(2)).cast("bigint")
    ours = (names.ROW_ID, *PLACE, processed_at, names.QUALITY_STATUS, names.WARNINGS)
    shaped = placed.withColumn(names.SOURCE_ROW, number).select(
        *map(col, (*values, *ours, names.LOAD_DATE))
    )
    return Change.replacing(table, stage.write(shaped, on=table.rows), table.rows)
