"""Puts our steps in the place of PySpark's own methods, for as long as a transform runs.

A subclass would not do, since `lookup.join(rows)` and `spark.sql` give plain frames. Other threads,
and PySpark's calls to itself, go on to the original methods.
"""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from medallion_assets.quality.tracking.carrier import Journey

# Takes the journey, the frame or session, and the method's own arguments.
Step = Callable[..., Any]

_journey: ContextVar[Journey | None] = ContextVar("journey", default=None)
_overriding = threading.RLock()
# These pass a user's call on, as in `rows.na.fill(0)` and `reduce(DataFrame.union, frames)`.
_RELAYS = ("DataFrameNaFunctions.", "dispatch_df_method.")


@contextmanager
def overridden(steps: Mapping[type, Mapping[str, Step]], journey: Journey) -> Iterator[None]:
    with _overriding, ExitStack() as undo:
        if _journey.get() is None:  # or an outer transform has done it
            for owner, named in steps.items():
                for name, step in named.items():
                    if name in vars(owner):
                        undo.callback(setattr, owner, name, vars(owner)[name])
                        setattr(owner, name, _override(vars(owner)[name], step))
        with _on(journey):
            yield


def _override(original: Any, step: Step) -> Any:
    is_property = isinstance(original, property | cached_property)

    def override(self: object, /, *args: Any, **kwargs: Any) -> Any:
        journey = _journey.get()
        if journey is None or _called_by_pyspark():
            bound = original.__get__(self, type(self))
            return bound if is_property else bound(*args, **kwargs)
        with _on(None):  # so that the step's own calls are plain
            return step(journey, self, *args, **kwargs)

    if is_property:
        return property(override)
    vars(override)["__signature__"] = inspect.signature(original)
    return override


def _called_by_pyspark() -> bool:
    caller = sys._getframe(2)
    inside = str(caller.f_globals.get("__name__")).startswith("pyspark.")
    return inside and not caller.f_code.co_qualname.startswith(_RELAYS)


@contextmanager
def _on(journey: Journey | None) -> Iterator[None]:
    token = _journey.set(journey)
    try:
        yield
    finally:
        _journey.reset(token)
