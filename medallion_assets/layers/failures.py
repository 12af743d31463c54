"""How a load that cannot be published is recorded and explained."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date

from medallion_assets.declarations.names import (
    ACCOUNTING_CHECK,
    KEY_CONFLICTS_CHECK,
    MAX_REJECTED_CHECK,
    REASON,
    SOURCE_FILE,
    SOURCE_ROW,
)
from medallion_assets.declarations.results import CheckResult, LoadReport, Sample
from medallion_assets.declarations.rules import Action
from medallion_assets.declarations.tables import Table
from medallion_assets.errors import MedallionError
from medallion_assets.layers.blocks import UNFINISHED, Blocks
from medallion_assets.layers.run import Run
from medallion_assets.layers.sensitive import discreetly


def stopped_by(reports: Iterable[LoadReport]) -> str:
    """Names the fail rules that broke, each with an offending row and the way to the rest."""
    lines = []
    for report in reports:
        for result in report.failures:
            lines.append(f"{result.summary}, on {report.load_date}.")
            if result.samples:
                lines.append(f"  For example: {_example(result.samples[0])}")
            if command := listing_command(report, result):
                lines.append(f"  List the rows: {command}")
    return "\n".join(lines)


def listing_command(report: LoadReport, result: CheckResult) -> str | None:
    """The command that lists the rows behind a silver table's result, if they are stored."""
    layer, _, name = report.asset.partition("/")
    check = result.check
    unstored = check.name in (KEY_CONFLICTS_CHECK, ACCOUNTING_CHECK)
    by_row = result.samples and SOURCE_ROW in result.samples[0] and not unstored
    if layer != "silver" or not by_row:
        return None
    rule = "" if check.name == MAX_REJECTED_CHECK else f" --rule {check.name}"
    warned = " --warned" if check.action == Action.WARN else ""
    return f"medallion quarantine {name}{warned}{rule} --date {report.load_date}"


def _example(sample: Sample) -> str:
    if SOURCE_ROW in sample:
        return f"row {sample[SOURCE_ROW]} of {sample.get(SOURCE_FILE)}: {sample.get(REASON)}"
    shown = {name: value for name, value in sample.items() if name != REASON}
    values = (f"{name}={'NULL' if value is None else value}" for name, value in shown.items())
    return ", ".join(values) or str(sample[REASON])


@contextmanager
def blocking_on_error(
    table: Table, run: Run, blocks: Blocks, day: date, inputs: str = ""
) -> Iterator[None]:
    """Blocks `day` from now until the caller lifts that, with the cause if there is an error."""
    blocks.set(day, UNFINISHED, inputs)
    try:
        with blocks.lakehouse.explained(), discreetly(table, run):
            yield
    except MedallionError as error:
        with suppress(OSError):  # the disk may be full
            blocks.set(day, str(error), inputs)
        raise
