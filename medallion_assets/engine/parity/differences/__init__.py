"""The table of what Sail computes otherwise than Spark. Each entry is a function."""

from medallion_assets.engine.parity.differences import (  # noqa: F401
    aggregates,
    arithmetic,
    choices,
    rounding,
    text,
    times,
)
from medallion_assets.engine.parity.differences.entry import TABLE, Entry
from medallion_assets.engine.parity.terms import Again, Cast, Site, Term, Written

# Sail refuses these for most types of number, so it cannot even plan them as they are written.
_OF_FEW_TYPES = ("try_add", "try_subtract", "try_multiply", "try_divide", "bround")


def entries_for(written: Written) -> list[Entry]:
    if not written.name:
        return []
    return [entry for entry in TABLE if written.name in entry.calls and entry.concerns(written)]


def mended(site: Site) -> tuple[Term, bool]:
    """What to compute, and whether that may have another type than the call had so far."""
    stood_in = site.written.name in _OF_FEW_TYPES
    for entry in entries_for(site.written):
        if (term := entry.mend(site)) is not None:
            return term, entry.retypes or stood_in
    return Again(site.operands), stood_in


def stand_in(site: Site) -> Term:
    """Something that Sail accepts while the operands' types are unknown."""
    if site.written.name in _OF_FEW_TYPES:
        return Cast(None, "double")
    return Again(site.operands)
