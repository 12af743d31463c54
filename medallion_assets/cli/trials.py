"""`medallion validate` and `medallion try`, which write nothing."""

from medallion_assets.cli.output import say, show_json, show_table
from medallion_assets.cli.workspace import Workspace
from medallion_assets.declarations.names import REASON, SOURCE_FILE, SOURCE_ROW
from medallion_assets.declarations.results import SAMPLE_SIZE
from medallion_assets.declarations.tables import RuledTable
from medallion_assets.declarations.wording import counted
from medallion_assets.errors import DeclarationError
from medallion_assets.loads.validate import validate
from medallion_assets.operations.trial import try_condition
from medallion_assets.report.dashboard_columns import check_showable

_DATES_SHOWN = 20
_OURS_SHOWN = (REASON, SOURCE_FILE, SOURCE_ROW)


def validate_project(workspace: Workspace, *, as_json: bool) -> bool:
    """Shows the first mistake of each table, where a run stops at the first of all."""
    errors: list[str] = []
    unchecked: list[str] = []
    tables = rules = 0
    try:
        run = workspace.run()
    except DeclarationError as error:
        errors.append(str(error))
    else:
        for table in run.project.tables:
            tables += 1
            rules += len(table.rules) if isinstance(table, RuledTable) else 0
            try:
                validate([table], run)
                for dashboard in run.project.dashboards:
                    if dashboard.table is table and (schema := run.schemas[table]):
                        check_showable(dashboard, schema, run)
            except DeclarationError as error:
                errors += [str(error)] if str(error) not in errors else []
        unchecked = [table.asset for table, schema in run.schemas.items() if schema is None]
    if as_json:
        found = {"tables": tables, "rules": rules, "errors": errors, "unchecked": unchecked}
        show_json({"ok": not errors, **found})
        return not errors
    for asset in unchecked:
        say(f"{asset} was not checked: it cannot be computed without data.", "yellow")
    if errors:
        say("\n".join(errors), "red")
    else:
        say(
            f"No mistake found in {counted(tables, 'table')} and {counted(rules, 'rule')}.", "green"
        )
    return not errors


def show_trial(
    workspace: Workspace, name: str, condition: str, where: str | None, *, as_json: bool
) -> None:
    run = workspace.run()
    table = run.project.table_named(name)
    results = {
        each.load_date: each.results[0] for each in try_condition(table, condition, where, run)
    }
    total, failed = (
        sum(getattr(r, count) for r in results.values()) for count in ("total", "failed")
    )
    examples = [sample for result in results.values() for sample in result.samples][:SAMPLE_SIZE]
    if as_json:
        dates = {str(day): {"total": r.total, "failed": r.failed} for day, r in results.items()}
        show_json({"total": total, "failed": failed, "load_dates": dates, "examples": examples})
        return
    say(f"{failed:,} of {counted(total, 'row')} in {table.asset} would break it.")
    if not failed:
        return
    broken = [
        [day, r.total, r.failed, f"{r.failed / r.total:.1%}"]
        for day, r in results.items()
        if r.failed
    ]
    say()
    show_table(["load date", "rows", "would break", "share"], broken[-_DATES_SHOWN:])
    if earlier := len(broken[:-_DATES_SHOWN]):
        say(f"... and {counted(earlier, 'earlier date')}; --json lists all.")
    columns = [name for name in examples[0] if not name.startswith("_") or name in _OURS_SHOWN]
    say()
    show_table(columns, ([example[name] for name in columns] for example in examples))
