"""Finds the mistakes in declarations before anything is written."""

from collections.abc import Iterable

from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Gold, Silver, Table
from medallion_assets.loads.compile import schema_of
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.grading import require_harmless_shown


def validate(tables: Iterable[Table], run: Run) -> None:
    """Of each table, and of those upstream."""
    for table in with_upstream(tables):
        if isinstance(table, Silver | Gold):
            schema_of(table, run)
            with declaring(table.asset, table.origin):
                require_harmless_shown(table, run)
