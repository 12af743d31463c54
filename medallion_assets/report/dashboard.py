"""A declared dashboard as a page."""

from datetime import datetime
from zoneinfo import ZoneInfo

from medallion_assets.declarations.dashboard import Dashboard
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Bronze
from medallion_assets.errors import DeclarationError
from medallion_assets.lakehouse.snapshot import Snapshot
from medallion_assets.layers.blocks import Blocks
from medallion_assets.layers.run import Run
from medallion_assets.layers.validate import validate
from medallion_assets.report.dashboard_columns import check_columns
from medallion_assets.report.dashboard_data import dashboard_data
from medallion_assets.report.html import render_page


def dashboard_page(dashboard: Dashboard, run: Run) -> str:
    """Shows the rows last published, whatever has failed since."""
    table = dashboard.table
    validate([table], run)
    notices, zone = _notices(dashboard, run), run.project.timezone
    stored = run.lakehouse.open(table.asset)
    if declared := run.schemas[table] or stored.schema:
        check_columns(dashboard, declared, run.hidden[table])
    outdated = stored.exists and not _has_columns(stored, dashboard)
    data = None
    if stored.rows and not outdated:
        with run.lakehouse.explained():
            data = dashboard_data(dashboard, stored.read(), zone)
    return render_page(
        "dashboard",
        run.lakehouse,
        title=dashboard.title,
        data=data,
        dashboard=dashboard,
        figures=data,
        notices=notices,
        outdated=outdated,
        last_load=max(stored.rows, default=None),
        built=f"{datetime.now(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}",
    )


def _notices(dashboard: Dashboard, run: Run) -> list[str]:
    """Why the figures may mislead. No block's cause is among them, since it may quote a row."""
    notices = []
    for table in with_upstream([dashboard.table]):
        if not isinstance(table, Bronze):
            with run.lakehouse.lock(table.asset):  # a load under way has a block too
                days = sorted(Blocks(run.lakehouse, table.asset).read())
            if days:
                more = f" and {len(days) - 1} more" if days[1:] else ""
                notices.append(
                    f"{table.asset} is blocked on {days[0]}{more}. "
                    "`medallion status` gives the cause."
                )
    return notices


def _has_columns(stored: Snapshot, dashboard: Dashboard) -> bool:
    """A table keeps its old columns until its next load."""
    try:
        check_columns(dashboard, stored.schema, hidden=())
    except DeclarationError:
        return False
    return True
