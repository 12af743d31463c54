"""The table of what Sail computes otherwise than Spark. Each entry is a function."""

from collections.abc import Sequence

from pyspark.errors import AnalysisException

from medallion_assets.lakehouse.parity.differences import (  # noqa: F401
    aggregates,
    arithmetic,
    choices,
    rounding,
    text,
    times,
)
from medallion_assets.lakehouse.parity.differences.entry import (
    TABLE,
    WAY_OUT,
    Entry,
    UnobtainableError,
    message,
)
from medallion_assets.lakehouse.parity.terms import Again, Cast, Site, Term, Written

_OF_FEW_TYPES = ("try_add", "try_subtract", "try_multiply", "try_divide", "bround")


def entries_for(written: Written) -> list[Entry]:
    if not written.name:
        return []
    return [entry for entry in TABLE if written.name in entry.calls and entry.concerns(written)]


def mended(site: Site, entries: Sequence[Entry], *, is_final: bool = True) -> tuple[Term, bool]:
    """What to compute, and whether that may have another type than the call had so far."""
    for entry in entries:
        try:
            if (term := entry.mend(site)) is not None:
                return term, entry.retypes or site.written.name in _OF_FEW_TYPES
        except UnobtainableError as advice:
            if is_final:
                cause = f"the embedded engine would not give Spark's value. {advice}, {WAY_OUT}"
                raise AnalysisException(message(site, cause)) from None
    return Again(site.operands), site.written.name in _OF_FEW_TYPES


def stand_in(site: Site) -> Term:
    """Something that Sail accepts while the operands' types are unknown."""
    if site.written.name in _OF_FEW_TYPES:
        return Cast(None, "double")
    return Again(site.operands)
