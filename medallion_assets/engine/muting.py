"""Discards what is printed or logged, by Python, by the embedded engine, or by a new process."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout

_lock = threading.Lock()
_undo = ExitStack()
_depth = 0


@contextmanager
def muted() -> Iterator[None]:
    """It holds for the whole process, since the engine runs UDFs on threads of its own."""
    global _depth
    with _lock:
        if not _depth:
            _mute()
        _depth += 1
    try:
        yield
    finally:
        with _lock:
            _depth -= 1
            if not _depth:
                _undo.close()


def _mute() -> None:
    nowhere = _undo.enter_context(open(os.devnull, "w", errors="ignore"))  # noqa: SIM115
    _flush()
    for descriptor in (1, 2):
        saved = os.dup(descriptor)
        _undo.callback(os.close, saved)
        _undo.callback(os.dup2, saved, descriptor)
        os.dup2(nowhere.fileno(), descriptor)
    _undo.callback(_flush)
    _undo.enter_context(redirect_stdout(nowhere))
    _undo.enter_context(redirect_stderr(nowhere))
    _undo.callback(logging.disable, logging.root.manager.disable)
    logging.disable()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()
