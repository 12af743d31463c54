"""What silver and gold tables record of how they were made. It is committed with their rows."""

from datetime import date

from pydantic import BaseModel


class Taken(BaseModel, frozen=True):
    """The deliveries of one load date of a silver table.

    Attributes:
        deliveries: All that it has taken.
        lying: The undated files of its snapshot.
        live: Those deliveries that count.
        unusable: Those live ones that supersede nothing, and whose rows are all in quarantine.
        suffixes: What follows the `_row_id` of live ones that share their bytes with others.
    """

    deliveries: tuple[int, ...]
    lying: tuple[str, ...] = ()
    live: tuple[int, ...]
    unusable: tuple[int, ...] = ()
    suffixes: dict[int, str] = {}

    @property
    def files_version(self) -> object:
        return self.deliveries, self.lying, self.live, self.unusable, self.suffixes


class Load(Taken, frozen=True):
    """A published load date.

    Attributes:
        version: Of the options and rules that it was judged by.
        plan: The same for the functions.
        corrections: The same for the corrections.
        headings: The same for the cells that fill each column.
    """

    version: str
    plan: str = ""
    corrections: str = ""
    headings: str = ""


class SilverState(BaseModel, frozen=True):
    """Committed with silver's rows, after the quarantine and the reserve.

    Attributes:
        shape: The fingerprint of the options that no two load dates may differ in.
        source: The Delta identifier of the bronze table, which a rename keeps.
        reads_origin: Whether the transform read a row's file or load date.
        last_fix: The number of the last fix that the corrections held.
        parents: The revision of each table that the rules read.
        epoch: Changes whenever a key may have left the table, so that while it stands children
            need to look at their orphans only.
        parent_epochs: That of each silver table that the rules read.
        quarantine: The revisions that the quarantine had. A load date that has another there was
            cut off between the commits, and is judged again.
        reserve: The same for the reserve.
    """

    shape: str = ""
    source: str = ""
    reads_origin: bool = False
    last_fix: int = 0
    loads: dict[date, Load] = {}
    parents: dict[str, int] = {}
    epoch: str = ""
    parent_epochs: dict[str, str] = {}
    quarantine: dict[date, int] = {}
    reserve: dict[date, int] = {}

    @property
    def live(self) -> set[int]:
        return {each for load in self.loads.values() for each in load.live}

    @property
    def suffixes(self) -> dict[int, str]:
        return {each: end for load in self.loads.values() for each, end in load.suffixes.items()}


class GoldState(BaseModel, frozen=True):
    """
    Attributes:
        version: The declared version.
        logic: The version of what the table's functions asked of the engine.
        first_input: The revision of each load date of the first input.
        read: The fingerprint of all else that the function or the rules read, in their order.
        quarantine: The revisions that the quarantine had, to tell a load cut off between commits.
    """

    version: str = ""
    logic: str = ""
    first_input: dict[date, int] = {}
    read: str = ""
    quarantine: dict[date, int] = {}
