"""A declared dashboard as a page."""

from collections.abc import Iterator

from medallion_assets.declarations.dashboard import Dashboard
from medallion_assets.declarations.names import first_few
from medallion_assets.declarations.wording import counted, dates
from medallion_assets.errors import DeclarationError
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.validate import validate
from medallion_assets.operations.health.problems import ProblemKind
from medallion_assets.operations.health.tables import State, find_health
from medallion_assets.report.dashboard_columns import check_columns, check_showable, showable
from medallion_assets.report.dashboard_data import dashboard_data
from medallion_assets.report.html import render_page


def dashboard_page(dashboard: Dashboard, run: Run) -> str:
    """Shows the rows last published, whatever has failed since."""
    table = dashboard.table
    validate([table], run)
    notices, zone = list(_notices(dashboard, run)), run.project.timezone
    stored = run.lakehouse.open(table.asset)
    if declared := run.schemas[table] or stored.schema:
        check_showable(dashboard, declared, run)
    outdated = stored.exists and not _has_columns(stored, dashboard)
    data = None
    if stored.rows and not outdated:
        with run.lakehouse.explained(), discreetly(table, run):
            data = dashboard_data(*showable(dashboard, stored.read(), run), zone)
        drawn = sum(data["rows"]["value"]) + data["undated"] if data else 0
        if left_out := stored.rows.total() - drawn:
            notices.append(
                f"{counted(left_out, 'warned row')} left out: a sensitive value may have slipped "
                "into a date or a figure. Mend them, or name those columns in `shown=`."
            )
    return render_page(
        "dashboard",
        run.lakehouse,
        title=dashboard.title,
        data=data,
        dashboard=dashboard,
        notices=notices,
        outdated=outdated,
        last_load=max(stored.rows, default=None),
        zone=zone,
    )


def _notices(dashboard: Dashboard, run: Run) -> Iterator[str]:
    """Why the figures may mislead. No problem's cause is among them, since it may quote a row."""
    health = find_health(run, [dashboard.table])
    for table, own in health.tables.items():
        stops = [each for each in own.problems if each.kind != ProblemKind.BAD_FILE]
        if stops:
            days = [each.load_date for each in stops if each.load_date]
            how = f"is blocked on {dates(days)}" if days else "cannot load"
            yield f"{table.asset} {how}. `medallion status` gives the cause."
    bad = (files for found in health.waiting.bad_files.values() for files in found.values())
    if refused := sorted(set().union(*bad, *health.waiting.refused.values())):
        yield f"The rows of {first_few(refused)} are missing, as that could not be used."
    shown = health.tables[dashboard.table]
    if days := [day for day in shown.dates_in(State.WAITING) if day <= run.project.today()]:
        yield f"Rows of {dates(days)} wait to be loaded."


def _has_columns(stored: StoredTable, dashboard: Dashboard) -> bool:
    """A table keeps its old columns until its next load."""
    try:
        check_columns(dashboard, stored.schema)
    except DeclarationError:
        return False
    return True
