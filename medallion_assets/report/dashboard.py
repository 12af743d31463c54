"""A declared dashboard as a page."""

from datetime import UTC, date, datetime

from medallion_assets.declarations.dashboard import Dashboard
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Bronze
from medallion_assets.errors import DeclarationError
from medallion_assets.lakehouse.snapshot import Snapshot
from medallion_assets.layers.blocks import Blocks
from medallion_assets.layers.run import Run
from medallion_assets.layers.sensitive import discreetly
from medallion_assets.layers.validate import validate
from medallion_assets.report.dashboard_columns import check_columns, check_showable, showable
from medallion_assets.report.dashboard_data import dashboard_data
from medallion_assets.report.html import render_page


def dashboard_page(dashboard: Dashboard, run: Run) -> str:
    """Shows the rows last published, whatever has failed since."""
    table = dashboard.table
    validate([table], run)
    blocked = _blocked(dashboard, run)
    stored = run.lakehouse.open(table.asset)
    if declared := run.schemas[table] or stored.schema:
        check_showable(dashboard, declared, run)
    outdated = stored.exists and not _has_columns(stored, dashboard)
    data = None
    if stored.rows and not outdated:
        with run.lakehouse.explained(), discreetly(table, run):
            data = dashboard_data(*showable(dashboard, stored.read(), run))
    return render_page(
        "dashboard",
        run.lakehouse,
        title=dashboard.title,
        data=data,
        dashboard=dashboard,
        figures=data,
        blocked=blocked,
        outdated=outdated,
        last_load=max(stored.rows, default=None),
        built=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    )


def _blocked(dashboard: Dashboard, run: Run) -> dict[str, list[date]]:
    """Dates alone: a block's cause may quote a row."""
    blocked = {}
    for table in with_upstream([dashboard.table]):
        if not isinstance(table, Bronze):
            with run.lakehouse.lock(table.asset):  # a load under way has a block too
                if blocks := Blocks(run.lakehouse, table.asset).read():
                    blocked[table.asset] = sorted(blocks)
    return blocked


def _has_columns(stored: Snapshot, dashboard: Dashboard) -> bool:
    """A table keeps its old columns until its next load."""
    try:
        check_columns(dashboard, stored.schema)
    except DeclarationError:
        return False
    return True
