"""Tells users' expressions from our own, by the module that builds each.

Ours are large, are sent on every load, and give the same values on both engines as they stand.
"""

import sys
from typing import Any

from pyspark.sql.connect import expressions, proto

MARK = "a user's expression"
_ORIGIN = proto.Origin(python_origin=proto.PythonOrigin(fragment=MARK))
_OURS = "medallion_assets."
# These compute with users' values as users do, or pass their calls on.
_AS_USERS = tuple(
    _OURS + name
    for name in ("pipelines", "report", "quality.tracking", "engine.parity.frame_methods")
)
# Other modules' SQL text is what users declared.
_WRITE_SQL = tuple(
    _OURS + name for name in ("quality.parsing", "engine.expressions", "loads.silver")
)
_CALLS = (
    *(expressions.UnresolvedFunction, expressions.CallFunction, expressions.CaseWhen),
    *(expressions.CastExpression, expressions.SQLExpression),
)


def mark_users_expressions() -> None:
    """From now on they carry `MARK` as their origin, which is no part of a plan's fingerprint."""
    expressions.Expression.__init__ = _note_origin  # type: ignore[method-assign]


def is_called_by_user() -> bool:
    """Of the function that asks."""
    frame: Any = sys._getframe(2)
    while (module := frame.f_globals.get("__name__", "")).startswith("pyspark.") and frame.f_back:
        frame = frame.f_back
    return _is_users(module)


def _is_users(module: str) -> bool:
    return not module.startswith(_OURS) or module.startswith(_AS_USERS)


def _note_origin(self: Any) -> None:
    self.origin = None
    if not isinstance(self, _CALLS):
        return
    frame: Any = sys._getframe(1)
    while (module := frame.f_globals.get("__name__", "")).startswith("pyspark.") and frame.f_back:
        if frame.f_code.co_name == "to_plan":  # a CASE becomes a call only when it is sent
            self.origin = getattr(frame.f_locals.get("self"), "origin", None)
            return
        frame = frame.f_back
    is_declared = isinstance(self, expressions.SQLExpression) and not module.startswith(_WRITE_SQL)
    if is_declared or _is_users(module):
        self.origin = _ORIGIN
