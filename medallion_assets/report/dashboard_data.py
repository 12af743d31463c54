"""What a dashboard's script is given: aggregates as lists, by position in a list of periods."""

from dataclasses import replace
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import TimestampType

from medallion_assets.declarations.dashboard import Chart, Dashboard
from medallion_assets.engine.expressions import col
from medallion_assets.quality.parsing.zones import within_calendar
from medallion_assets.report import daily_totals
from medallion_assets.report.daily_totals import DAY

MAX_CELLS = 250_000
_LABEL_LENGTH = 200
_LOCAL_DAY = "_local_day"
# Of each counted column, of each chart, and under None the number of rows.
_Aggregates = dict[str | Chart | None, pa.Table]


def dashboard_data(dashboard: Dashboard, rows: DataFrame, zone: str) -> dict[str, Any] | None:
    """None if there is no row. A timestamp belongs to its day in `zone`."""
    if zoned := isinstance(rows.select(col(dashboard.date)).schema[0].dataType, TimestampType):
        local = within_calendar(F.from_utc_timestamp(col(dashboard.date), zone))
        rows = rows.withColumn(_LOCAL_DAY, local.cast("date"))
        dashboard = replace(dashboard, date=_LOCAL_DAY)
    days = daily_totals.rows_by_day(rows, dashboard.date).toArrow()
    if not days.num_rows:
        return None
    every_row, days = pc.sum(days["value"]).as_py(), days.drop_null()
    rows = rows.where(col(dashboard.date).isNotNull())
    counted = [column for _, column in dashboard.cards] + [c.per for c in dashboard.charts if c.per]
    keys = list(dict.fromkeys(counted))
    labels = {chart: daily_totals.leading_labels(rows, chart) for chart in dashboard.charts}

    daily: _Aggregates = {None: days}
    for key in keys:
        daily[key] = daily_totals.recurrences(rows, dashboard.date, key).toArrow()
    for chart, (kept, cut) in labels.items():
        only = kept if cut else None
        daily[chart] = daily_totals.sums(rows, dashboard.date, chart, only).toArrow()
    period, tables = _fit(daily)
    starts = sorted(tables[None][DAY].to_pylist())

    return {
        "period": period,
        "zone": zone if zoned else None,
        "starts": starts,
        "first": pc.min(days[DAY]).as_py(),
        "last": pc.max(days[DAY]).as_py(),
        "undated": every_row - (pc.sum(days["value"]).as_py() or 0),
        "rows": _lists(tables[None], starts),
        "keys": [_lists(tables[key], starts) for key in keys],
        "cards": [keys.index(column) for _, column in dashboard.cards],
        "charts": [
            {
                **_lists(tables[chart], starts, labels[chart][0]),
                "labels": [each[:_LABEL_LENGTH] for each in labels[chart][0]] if chart.by else None,
                "cut": labels[chart][1],
                "per": keys.index(chart.per) if chart.per else None,
            }
            for chart in dashboard.charts
        ],
    }


def _fit(daily: _Aggregates) -> tuple[str, _Aggregates]:
    """The shortest period that keeps the tables within `MAX_CELLS` rows, and the tables by it."""
    period, tables = "day", daily
    for longer in ("week", "month", "year"):
        if sum(table.num_rows for table in tables.values()) <= MAX_CELLS:
            break
        period, tables = longer, {name: _merged(table, longer) for name, table in daily.items()}
    return period, tables


def _merged(table: pa.Table, period: str) -> pa.Table:
    for name in {DAY, "previous"} & set(table.column_names):
        starts = pc.floor_temporal(table[name], unit=period)
        table = table.set_column(table.column_names.index(name), name, starts)
    if "previous" in table.column_names:  # a key that recurs within a period counts once in it
        table = table.filter(
            pc.field("previous").is_null() | (pc.field("previous") < pc.field(DAY))
        )
    keys = [name for name in table.column_names if name != "value"]
    totals = table.group_by(keys).aggregate([("value", "sum")])
    return totals.rename_columns({"value_sum": "value"})


def _lists(table: pa.Table, starts: list[date], labels: list[str] | None = None) -> dict[str, Any]:
    """Dates and labels become positions; -1 stands for no previous date."""
    lists = {"value": list(map(_short, table["value"].to_pylist()))}
    for name in table.drop_columns("value").column_names:
        known = pa.array(labels if name == "label" else starts, table[name].type)
        lists[name] = pc.index_in(table[name], known).fill_null(-1).to_pylist()
    return dict(sorted(lists.items()))


def _short(value: float) -> float:
    """Without the noise that adding doubles leaves in the last digits."""
    rounded = float(f"{value:.13g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
