"""Checks the columns that a dashboard names, and keeps sensitive values off its page."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql.types import (
    AtomicType,
    DataType,
    DateType,
    NumericType,
    StructType,
    TimestampNTZType,
    TimestampType,
)

from medallion_assets.declarations.dashboard import Dashboard
from medallion_assets.declarations.names import MASK, resolve
from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.grading import Grading
from medallion_assets.loads.sensitive.witnesses import with_shown_text
from medallion_assets.quality.visibility import Grade

_KINDS: dict[str, tuple[str, tuple[type[DataType], ...]]] = {
    "date=": ("a date or a timestamp", (DateType, TimestampType, TimestampNTZType)),
    "sum=": ("a number", (NumericType,)),
}
_ONLY_COUNTED = ("cards=", "per=")


def check_columns(dashboard: Dashboard, schema: StructType) -> None:
    """Each column exists and suits its use."""
    with declaring(dashboard.asset, dashboard.origin):
        for role, given in _uses(dashboard):
            [name] = resolve([given], schema.names, role=role)
            wanted, types = _KINDS.get(role, ("a plain value", (AtomicType,)))
            if not isinstance(found := schema[name].dataType, types):
                raise DeclarationError(
                    f'{role} needs {wanted}, and "{name}" is {found.simpleString()}.'
                )


def check_showable(dashboard: Dashboard, schema: StructType, run: Run) -> None:
    """As `check_columns`, and a column that may hold sensitive values is only counted."""
    table, grading = dashboard.table, Grading.of(run)
    visibility = grading.made(table)
    check_columns(dashboard, StructType([f for f in schema if visibility.may_name(f.name)]))
    for role, name in _uses(dashboard):
        grade = visibility.grade(name)
        unattested = grade == Grade.DOUBTFUL and not grading.witnesses(table, name)
        if role not in _ONLY_COUNTED and (grade == Grade.HIDDEN or unattested):
            way = "It can only be counted, in cards= or per=."
            if not grading.origin(table, name).is_copy:
                way += f" {_vouching(dashboard, name)}"
            elif not grading.spread.is_sensitive(table, name.casefold()):
                way = (
                    "It is computed above, or its rows were padded or made by older logic, which "
                    f"`medallion replay` mends. {_vouching(dashboard, name)}"
                )
            _refuse(dashboard, role, name, way)


def showable(dashboard: Dashboard, rows: DataFrame, run: Run) -> tuple[Dashboard, DataFrame]:
    """What to draw of the published `rows`, where a sensitive value may be in the wrong column.

    A label that may be one is masked. A row whose date or figure may be one is left out.
    """
    table = dashboard.table
    visibility = Grading.of(run).stored(table)
    if not visibility.guarded:
        return dashboard, rows
    for role, name in _uses(dashboard):
        if role not in _ONLY_COUNTED and visibility.grade(name) == Grade.HIDDEN:
            command = f"replay {table.name}" if isinstance(table, Silver) else "run"
            way = f"Older logic made its rows, so run `medallion {command}`."
            _refuse(dashboard, role, name, f"{way} {_vouching(dashboard, name)}")
    labels = {c.by: f"_label_{at}" for at, c in enumerate(dashboard.charts) if c.by}
    for name, label in labels.items():
        rows = with_shown_text(rows, table, name, label, run)
    for name in {dashboard.date, *(chart.sum for chart in dashboard.charts)}:
        if visibility.grade(name) == Grade.DOUBTFUL:
            vetted = with_shown_text(rows, table, name, "_shown", run)
            rows = vetted.where(~col("_shown").eqNullSafe(MASK)).drop("_shown")
    charts = tuple(replace(chart, by=labels.get(chart.by or "")) for chart in dashboard.charts)
    return replace(dashboard, charts=charts), rows


def _vouching(dashboard: Dashboard, name: str) -> str:
    return f'If it is harmless, give {dashboard.table.asset} shown=["{name}"].'


def _refuse(dashboard: Dashboard, role: str, name: str, way_out: str) -> None:
    with declaring(dashboard.asset, dashboard.origin):
        raise DeclarationError(
            f'{role} would show "{name}", which may hold sensitive values. {way_out}'
        )


def _uses(dashboard: Dashboard) -> list[tuple[str, str]]:
    uses: list[tuple[str, str | None]] = [("date=", dashboard.date)]
    uses += [("cards=", column) for _, column in dashboard.cards]
    for chart in dashboard.charts:
        uses += [("sum=", chart.sum), ("by=", chart.by), ("per=", chart.per)]
    return [(role, name) for role, name in uses if name]
