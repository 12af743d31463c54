"""How a load that cannot be published is recorded and explained."""

import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date

from medallion_assets.declarations.names import REASON, SOURCE_FILE, SOURCE_ROW
from medallion_assets.declarations.results import LoadResult, Sample
from medallion_assets.declarations.tables import Table
from medallion_assets.errors import MedallionError
from medallion_assets.loads.blocks import Block, BlockKind, Blocks
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly, sensitivity_version


def stopped_by(reports: Iterable[LoadResult]) -> str:
    """Names the fail rules that broke, each with an offending row."""
    lines = []
    for report in reports:
        for result in report.failures:
            lines.append(f"{result.summary}, on {report.load_date}.")
            if result.samples:
                lines.append(f"  For example: {_example(result.worded_samples[0])}")
    return "\n".join(lines)


def _example(sample: Sample) -> str:
    if SOURCE_ROW in sample:
        return f"row {sample[SOURCE_ROW]} of {sample.get(SOURCE_FILE)}: {sample.get(REASON)}"
    shown = {name: value for name, value in sample.items() if name != REASON}
    values = (f"{name} = {'NULL' if value is None else value}" for name, value in shown.items())
    return ", ".join(values) or str(sample[REASON])


def failed_checks(table: Table, day: date, failing: Sequence[LoadResult], run: Run) -> Block:
    """The block of `day`, which is itself among the `failing` dates or has to wait for them."""
    own = [report for report in failing if report.load_date == day]
    results = [result for report in own or failing for result in report.failures]
    paths = (sample.get(SOURCE_FILE) for result in results for sample in result.samples)
    return Block(
        cause=stopped_by(own or failing),
        kind=BlockKind.CHECK,
        sensitivity=sensitivity_version(table, run),
        checks=tuple(dict.fromkeys(result.check.name for result in results)),
        files=tuple(dict.fromkeys(filter(None, paths))),
        behind=() if own else tuple(report.load_date for report in failing),
    )


@contextmanager
def blocking_on_error(
    table: Table, blocks: Blocks, day: date, unfinished: Block, run: Run
) -> Iterator[None]:
    """Blocks `day` from now until the caller lifts that, with the cause if there is an error."""
    blocks.set(day, unfinished)
    try:
        with blocks.lakehouse.explained(), discreetly(table, run):
            yield
    except Exception as error:
        cause = str(error) if isinstance(error, MedallionError) else describe_crash(error)
        fields = {"kind": BlockKind.ERROR, "sensitivity": sensitivity_version(table, run)}
        with suppress(OSError):  # the disk may be full
            blocks.set(day, unfinished.model_copy(update={"cause": cause, **fields}))
        raise


def describe_crash(error: BaseException) -> str:
    """An error of the user's own code, with the last frames that lie in no library."""
    trace = traceback.TracebackException.from_exception(error)
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = [f for f in trace.stack if "site-packages" not in f.filename]
    frames = [f for f in frames if not f.filename.startswith((ours, sys.base_prefix))] or frames
    return "".join([*traceback.format_list(frames[-3:]), *trace.format_exception_only()]).strip()
