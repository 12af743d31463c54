"""Declarative data quality for the lakehouse, on Dagster.

Executors import this package too, so Dagster and PySpark are loaded only when a name needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from medallion_assets.declarations.bronze import bronze
from medallion_assets.declarations.columns import column
from medallion_assets.declarations.dashboard import Chart, Dashboard, chart, dashboard
from medallion_assets.declarations.gold import gold
from medallion_assets.declarations.relational_conditions import (
    aggregate,
    reconciles,
    references,
    unique,
)
from medallion_assets.declarations.rules import (
    Rule,
    expect,
    expect_all,
    expect_all_or_drop,
    expect_all_or_fail,
    expect_or_drop,
    expect_or_fail,
)
from medallion_assets.declarations.rules_file import rules_from
from medallion_assets.declarations.series_conditions import fresh, no_gaps, no_outliers, steady
from medallion_assets.declarations.silver import silver
from medallion_assets.declarations.tables import Bronze, Gold, Silver
from medallion_assets.declarations.value_conditions import (
    in_range,
    is_email,
    is_uuid,
    length,
    matches,
    not_in_future,
    not_null,
    one_of,
)
from medallion_assets.errors import DeclarationError, LoadError, MedallionError
from medallion_assets.sources.downloads.declaration import Download, download

if TYPE_CHECKING:
    from medallion_assets.engine.session import session
    from medallion_assets.frames.check import Checked, check
    from medallion_assets.frames.stream import write_stream
    from medallion_assets.orchestration.definitions import build_definitions

__all__ = [
    "Bronze",
    "Chart",
    "Checked",
    "Dashboard",
    "DeclarationError",
    "Download",
    "Gold",
    "LoadError",
    "MedallionError",
    "Rule",
    "Silver",
    "aggregate",
    "bronze",
    "build_definitions",
    "chart",
    "check",
    "column",
    "dashboard",
    "download",
    "expect",
    "expect_all",
    "expect_all_or_drop",
    "expect_all_or_fail",
    "expect_or_drop",
    "expect_or_fail",
    "fresh",
    "gold",
    "in_range",
    "is_email",
    "is_uuid",
    "length",
    "matches",
    "no_gaps",
    "no_outliers",
    "not_in_future",
    "not_null",
    "one_of",
    "reconciles",
    "references",
    "rules_from",
    "session",
    "silver",
    "steady",
    "unique",
    "write_stream",
]
_LOADED_ON_USE = {
    "build_definitions": "orchestration.definitions",
    "Checked": "frames.check",
    "check": "frames.check",
    "session": "engine.session",
    "write_stream": "frames.stream",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LOADED_ON_USE[name]}"), name)
