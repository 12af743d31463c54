"""What an entry of the table is, and how an entry reports a failure."""

from collections.abc import Callable
from dataclasses import dataclass

from medallion_assets.engine.parity import SIGNATURE
from medallion_assets.engine.parity.terms import Cast, Site, Term, Written, call


@dataclass(frozen=True)
class Entry:
    """One thing that Sail computes otherwise than Spark.

    Attributes:
        mend: Gives what to compute instead, or None for a call that Sail gets right.
        concerns: Tells from how a call is written whether `mend` need see it.
        retypes: Sail would give the call another type than `mend` does.
    """

    mend: Callable[[Site], Term]
    calls: tuple[str, ...]
    concerns: Callable[[Written], object]
    needs_types: bool
    retypes: bool


TABLE: list[Entry] = []


def difference(
    calls: str,
    *,
    concerns: Callable[[Written], object] = lambda written: written.parts,
    needs_types: bool = True,
    retypes: bool = False,
) -> Callable[[Callable[[Site], Term]], Callable[[Site], Term]]:
    """Enters a function in the table. Of the entries for a call, the first that mends it counts."""

    def enter(mend: Callable[[Site], Term]) -> Callable[[Site], Term]:
        TABLE.append(Entry(mend, tuple(calls.split()), concerns, needs_types, retypes))
        return mend

    return enter


def operands(*counts: int) -> Callable[[Written], bool]:
    return lambda written: len(written.parts) in counts


class UnobtainableError(Exception):
    """Spark's value cannot be had. The argument says what to write instead."""


def message(site: Site, cause: str) -> str:
    return f"{SIGNATURE}{' '.join(site.written.label.split())[:300]}: {cause}"


def failure(text: str, kind: str) -> Term:
    """Fails the query if a row reaches it."""
    return Cast(call("raise_error", text), kind)
