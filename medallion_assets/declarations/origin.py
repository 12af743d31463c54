"""Where in the user's code a table was declared, so that errors can point there."""

import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from medallion_assets.errors import DeclarationError


def caller() -> str:
    """`file:line` of the nearest frame outside this package."""
    frame = _calling_frame()
    if frame is None:
        return "unknown"
    return place(frame.f_code.co_filename, frame.f_lineno)


def place(file: str, line: int) -> str:
    return f"{file.removeprefix(os.getcwd() + os.sep)}:{line}"


def calling_folder() -> Path:
    """At a prompt or in a notebook, the working directory."""
    frame = _calling_frame()
    file = frame.f_globals.get("__file__") if frame else None
    return Path(file).absolute().parent if file else Path.cwd()


def _calling_frame() -> FrameType | None:
    frame = inspect.currentframe()
    while frame and str(frame.f_globals.get("__name__")).startswith(__package__):
        frame = frame.f_back
    return frame


@contextmanager
def declaring(subject: str, origin: str) -> Iterator[None]:
    """Puts the table and its place in front of any declaration error raised inside."""
    try:
        yield
    except DeclarationError as error:
        raise DeclarationError(f"{subject} ({origin}): {error}") from None
