"""The commands and their options. Each imports its work only when called, to keep --help quick."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from medallion_assets.cli.options import (
    File,
    Json,
    Module,
    TableName,
    command,
    date_option,
    existing_file,
    finish,
)
from medallion_assets.cli.workspace import Workspace
from medallion_assets.settings import user_name

app = typer.Typer(
    help="Declarative data quality for the lakehouse, on Dagster.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class FailOn(StrEnum):
    ERROR = "error"
    WARN = "warn"


@command(app, example="medallion init my-lakehouse")
def init(directory: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Write a starter project with sample data."""
    from medallion_assets.cli.init import write_starter

    write_starter(directory)


@command(app, example="medallion run --date 2025-01-15 --select '*gold/sales_summary'")
def run(
    file: File = None,
    module: Module = None,
    date: Annotated[
        datetime | None, date_option("Run this load date, whether or not work waits.")
    ] = None,
    select: Annotated[str | None, typer.Option(help="A Dagster asset selection.")] = None,
    fail_on: Annotated[FailOn, typer.Option(help="What makes the exit code 1.")] = FailOn.ERROR,
    accept_loss: Annotated[
        list[str] | None,
        typer.Option(metavar="TABLE", help="Let one load that takes rows from this table through."),
    ] = None,
    full_refresh: Annotated[
        bool, typer.Option("--full-refresh", help="Rebuild the selection from bronze.")
    ] = False,
) -> None:
    """Load every date that has work waiting."""
    from medallion_assets.cli.run import run_loads

    succeeded = run_loads(
        Workspace.find(file, module),
        load_date=date and date.date(),
        selection=select,
        fail_on_warning=fail_on == FailOn.WARN,
        accepted_losses=accept_loss or [],
        full_refresh=full_refresh,
    )
    finish(succeeded)


@command(app, example="medallion ui --port 3001")
def ui(
    file: File = None,
    module: Module = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on localhost; 0 picks a free one.")
    ] = 3000,
) -> None:
    """Open Dagster, with its sensors and schedules, on the history of `medallion run`."""
    from medallion_assets.cli.ui import open_ui

    open_ui(Workspace.find(file, module), port)


@command(app, example="medallion status --json")
def status(file: File = None, module: Module = None, as_json: Json = False) -> None:
    """Show each table's last load, rows, quarantine and failing checks, and what waits."""
    from medallion_assets.cli.status import show_status

    show_status(Workspace.find(file, module), as_json=as_json)


@command(app, example="medallion report --json")
def report(file: File = None, module: Module = None, as_json: Json = False) -> None:
    """Build the quality report and the dashboards as HTML files, and print their paths."""
    from medallion_assets.cli.report import build_reports

    finish(build_reports(Workspace.find(file, module), as_json=as_json))


@command(app, example="medallion quarantine orders --rule valid_amount --export bad.xlsx")
def quarantine(
    table: TableName,
    rule: Annotated[str | None, typer.Option(help="Only rows that broke this rule.")] = None,
    date: Annotated[datetime | None, date_option("Only this load date.")] = None,
    source: Annotated[str | None, typer.Option(help="Only files whose path holds this.")] = None,
    warned: Annotated[bool, typer.Option("--warned", help="Rows kept with a warning.")] = False,
    discarded: Annotated[bool, typer.Option("--discarded", help="Discarded rows.")] = False,
    limit: Annotated[int, typer.Option(min=0, help="How many rows to list.")] = 20,
    export: Annotated[
        Path | None, typer.Option(resolve_path=True, help="Write all rows to a .csv or .xlsx.")
    ] = None,
    file: File = None,
    module: Module = None,
    as_json: Json = False,
) -> None:
    """Count a table's rejected rows by rule, load date and source file, and list them."""
    from medallion_assets.cli.quarantine import show_quarantine
    from medallion_assets.operations.quarantine.rows import Filters

    day = date and date.date()
    filters = Filters(rule=rule, load_date=day, file=source, warned=warned, discarded=discarded)
    workspace = Workspace.find(file, module)
    show_quarantine(workspace, table, filters, limit=limit, export=export, as_json=as_json)


@command(app, example="medallion fix orders bad.xlsx --by ana")
def fix(
    table: TableName,
    edited: Annotated[Path, existing_file("An export of `medallion quarantine`, edited.")],
    by: Annotated[str | None, typer.Option(help="Who made the edits. Default: you.")] = None,
    file: File = None,
    module: Module = None,
    as_json: Json = False,
) -> None:
    """Record the corrections in an edited export, judge their rows again, and refresh gold."""
    from medallion_assets.cli.actions import fix_rows

    author = by or user_name()
    finish(fix_rows(Workspace.find(file, module), table, edited, author, as_json=as_json))


@command(app, example="medallion replay orders")
def replay(
    table: TableName, file: File = None, module: Module = None, as_json: Json = False
) -> None:
    """Judge past loads again under today's rules, and refresh what is below."""
    from medallion_assets.cli.actions import replay_table

    finish(replay_table(Workspace.find(file, module), table, as_json=as_json))


@command(app, example="medallion forget orders/2024-11-03/wrong.csv")
def forget(
    path: Annotated[str, typer.Argument(metavar="FILE", help="Its path in the landing folder.")],
    date: Annotated[datetime | None, date_option("Only its versions of this load date.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    file: File = None,
    module: Module = None,
) -> None:
    """Withdraw a wrong delivery from every layer, after showing what will go."""
    from medallion_assets.cli.actions import forget_file

    finish(forget_file(Workspace.find(file, module), path, date and date.date(), confirmed=yes))


@command(app, example="medallion rename bronze/orders bronze/raw_orders")
def rename(
    old: TableName,
    new: Annotated[str, typer.Argument(help="Its new name.")],
    file: File = None,
    module: Module = None,
) -> None:
    """Move a stored table to a new name, with its quarantine, corrections and results."""
    from medallion_assets.cli.renaming import rename_stored

    rename_stored(Workspace.find(file, module), old, new)


@command(app, example="medallion drop gold/old_summary")
def drop(
    table: TableName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    file: File = None,
    module: Module = None,
) -> None:
    """Delete a stored table that is no longer declared, after showing what will go."""
    from medallion_assets.cli.renaming import drop_stored

    drop_stored(Workspace.find(file, module), table, confirmed=yes)


@command(app, example="medallion validate -f pipeline.py")
def validate(file: File = None, module: Module = None, as_json: Json = False) -> None:
    """Check every declaration and condition, with no data."""
    from medallion_assets.cli.trials import validate_project

    finish(validate_project(Workspace.find(file, module), as_json=as_json))


@command(app, name="try", example='medallion try orders "amount < 10000"')
def try_(
    table: TableName,
    condition: Annotated[str, typer.Argument(help="Spark SQL that a good row makes true.")],
    where: Annotated[str | None, typer.Option(help="Only rows for which this is true.")] = None,
    file: File = None,
    module: Module = None,
    as_json: Json = False,
) -> None:
    """Count the stored rows that would break a condition. Writes nothing."""
    from medallion_assets.cli.trials import show_trial

    show_trial(Workspace.find(file, module), table, condition, where, as_json=as_json)


@command(app, example="medallion suggest data/landing/orders/2024-11-01/orders.csv > pipeline.py")
def suggest(
    sample: Annotated[Path, existing_file("A file as it is delivered.")],
    name: Annotated[str | None, typer.Option(help="The tables' name.")] = None,
    encoding: Annotated[str | None, typer.Option(help="As encoding= in ma.bronze.")] = None,
    as_json: Json = False,
) -> None:
    """Profile a file, and print a declaration for it: types, a likely key, and rules."""
    from medallion_assets.cli.suggest import print_suggestion

    print_suggestion(sample, name=name, encoding=encoding, as_json=as_json)


@command(app, example="medallion maintain --keep-days 30")
def maintain(
    keep_days: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="How far back time travel reaches. Tables remember a number above 7. "
            "Default: that number, or 7.",
        ),
    ] = None,
    file: File = None,
    module: Module = None,
    as_json: Json = False,
) -> None:
    """Compact, checkpoint and vacuum every table. No row changes."""
    from medallion_assets.cli.maintain import maintain_tables

    maintain_tables(Workspace.find(file, module), keep_days, as_json=as_json)
