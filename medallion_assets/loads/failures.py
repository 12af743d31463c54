"""Words for a load that cannot be published."""

import os
import sys
import traceback
from collections.abc import Collection, Iterable
from datetime import date

from medallion_assets.declarations import wording
from medallion_assets.declarations.names import REASON, SOURCE_FILE, SOURCE_ROW
from medallion_assets.declarations.results import LoadResult, Sample
from medallion_assets.errors import MedallionError


def stopped_by(failing: Iterable[LoadResult], together: Collection[date] = ()) -> str:
    """Names the fail rules that broke, each with an offending row.

    What broke for a whole table is laid on all the dates that were loaded `together`.
    """
    lines = []
    for load in failing:
        for result in load.failures:
            days = together if together and result.check.of_whole_table else [load.load_date]
            lines.append(f"{result.summary}, on {wording.dates(days)}.")
            if result.samples:
                lines.append(f"  For example: {_example(result.worded_samples[0])}")
    return "\n".join(lines)


def _example(sample: Sample) -> str:
    if SOURCE_ROW in sample:
        return f"row {sample[SOURCE_ROW]} of {sample.get(SOURCE_FILE)}: {sample.get(REASON)}"
    shown = {name: value for name, value in sample.items() if name != REASON}
    values = (f"{name} = {'NULL' if value is None else value}" for name, value in shown.items())
    return ", ".join(values) or str(sample[REASON])


def cause_of(error: BaseException) -> str:
    """Our errors speak for themselves. Any other comes with its last frames in the user's code."""
    if isinstance(error, MedallionError | OSError):
        return str(error)
    trace = traceback.TracebackException.from_exception(error)
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frames = [f for f in trace.stack if "site-packages" not in f.filename]
    frames = [f for f in frames if not f.filename.startswith((ours, sys.base_prefix))] or frames
    return "".join([*traceback.format_list(frames[-3:]), *trace.format_exception_only()]).strip()
