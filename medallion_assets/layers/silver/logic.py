"""What only the engine can tell of a silver table's functions."""

from typing import NamedTuple

from medallion_assets.declarations.tables import Silver
from medallion_assets.layers.run import Run


class Logic(NamedTuple):
    """`plan` is their version. `reads_origin`: the transform reads a row's file or load date."""

    plan: str
    reads_origin: bool


def logic_of(table: Silver, run: Run) -> Logic:
    return Logic("", False)
