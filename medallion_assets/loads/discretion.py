"""Keeps sensitive values out of errors, and out of what is printed or logged."""

import sys
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType

from deltalake.exceptions import DeltaError

from medallion_assets.declarations.origin import place
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.tables import Silver, Table
from medallion_assets.engine.errors import (
    ENGINE_ERRORS,
    WITHHELD,
    explain,
    explain_discreetly,
)
from medallion_assets.engine.muting import muted
from medallion_assets.errors import LoadError, MedallionError
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive_cells import touches_sensitive
from medallion_assets.storage.credentials import redact

_MACHINERY = {
    *("medallion_assets", "pyspark", "py4j", "grpc", "pyarrow", "pandas", "numpy", "deltalake"),
    *("obstore", "filelock", "pydantic", *sys.stdlib_module_names),
}


def quietly(table: Table, run: Run) -> AbstractContextManager[None]:
    """Discards all output, if the table's functions or the engine could print a sensitive value."""
    return muted() if touches_sensitive(table, run) else nullcontext()


@contextmanager
def discreetly(table: Table, run: Run, kind: type[MedallionError] = LoadError) -> Iterator[None]:
    """The same, and any error leaves as one of ours, or of `kind`, that quotes no value."""
    if not touches_sensitive(table, run):
        yield
        return
    silvers = (each for each in with_upstream([table]) if isinstance(each, Silver))
    columns = [column.name for each in silvers for column in each.columns]
    with muted(), withholding(kind, columns, run.settings.credentials):
        yield


@contextmanager
def withholding(
    kind: type[MedallionError], columns: Collection[str], credentials: Mapping[str, str]
) -> Iterator[None]:
    """`columns` are the names that an engine's error may keep."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = list(traceback.walk_tb(error.__traceback__))
        users = [(frame, line) for frame, line in frames if _is_users(frame)]
        own = [each for each in users if "site-packages" not in each[0].f_code.co_filename]
        frame, line = (own or users or frames)[-1]
        where = place(frame.f_code.co_filename, line)
        if isinstance(error, MedallionError) and not _is_users(frames[-1][0]):
            safe, error.args = error, (error.discreet,)
        elif isinstance(error, (*ENGINE_ERRORS, DeltaError)):
            cause = explain_discreetly(error, columns)
            safe = kind(f"{where}: {cause}" if users and where not in cause else cause)
        elif isinstance(error, OSError) and not users:
            safe = kind(redact(explain(error), credentials))
        else:
            safe = kind(f"{where} raised {type(error).__name__}. {WITHHELD}")
        try:
            raise safe from None
        finally:
            safe.__context__ = None  # which Dagster would store, suppressed or not


def _is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in _MACHINERY
