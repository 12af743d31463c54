"""The files that a bronze table has received. It is committed with their rows."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date
from functools import cached_property
from typing import Any, Protocol, Self

from pydantic import BaseModel


class HoldsState(Protocol):
    @property
    def state(self) -> Mapping[str, Any]: ...


class Delivery(BaseModel, frozen=True):
    """One version of one file.

    Attributes:
        id: Rises with each delivery; bronze rows carry it in `_delivery`.
        signature: The file's size and times when it was last seen with this content.
        options: The version of the options that it was read with.
        reading: The first `options` under which these bytes gave these very rows.
        copy_number: How often its path had come with these bytes before. Reading anew is none.
        header: Its position in `Ledger.headers`.
        malformed: How many of its `rows` could not be split into columns.
        empty_list: It is JSON that says that there are no rows, as a header alone does in CSV.
        date_system: For a workbook, the year from which it counts days.
        error: Why it has no rows, if it could not be read.
        discreet_error: The same, with nothing of its content. An earlier release stored none.
        keyed: Its format names each value, so that none can slip into another column.
    """

    id: int
    path: str
    load_date: date
    digest: str
    signature: str
    options: str
    reading: str
    copy_number: int = 0
    header: int
    rows: int = 0
    malformed: int = 0
    empty_list: bool = False
    date_system: int | None = None
    error: str | None = None
    discreet_error: str | None = None
    keyed: bool = False


class Header(BaseModel, frozen=True):
    """A file's column names, and the bronze column that each went to.

    `numeric` lists the positions of the columns that its format stores as numbers, and `mixed`
    those of them that may hold numbers written as text besides.
    """

    headings: tuple[str, ...]
    columns: tuple[str, ...]
    numeric: tuple[int, ...] = ()
    mixed: tuple[int, ...] = ()


class Ledger(BaseModel, frozen=True):
    """`lying` holds, for a load date of a snapshot, the undated files that lay in landing then."""

    deliveries: tuple[Delivery, ...] = ()
    headers: tuple[Header, ...] = ()
    last_id: int = 0
    lying: dict[date, tuple[str, ...]] = {}

    @classmethod
    def of(cls, bronze: HoldsState) -> Self:
        return cls.model_validate(bronze.state)

    @cached_property
    def by_id(self) -> dict[int, Delivery]:
        return {delivery.id: delivery for delivery in self.deliveries}

    @cached_property
    def latest(self) -> dict[str, Delivery]:
        """Each path's latest delivery."""
        return {delivery.path: delivery for delivery in self.deliveries}

    @cached_property
    def by_date(self) -> dict[date, tuple[int, ...]]:
        ids = defaultdict(list)
        for delivery in self.deliveries:
            ids[delivery.load_date].append(delivery.id)
        return {load_date: tuple(each) for load_date, each in ids.items()}

    @cached_property
    def by_digest(self) -> dict[str, list[Delivery]]:
        alike = defaultdict(list)
        for delivery in self.deliveries:
            alike[delivery.digest].append(delivery)
        return dict(alike)

    @property
    def load_dates(self) -> set[date]:
        return self.by_date.keys() | self.lying.keys()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for header in self.headers for name in header.columns))

    def is_read_anew(self, delivery: Delivery) -> bool:
        latest = self.latest[delivery.path]
        return latest.digest == delivery.digest and latest.options != delivery.options

    def without(self, ids: Collection[int]) -> "Ledger":
        return self.changed(deliveries=[each for each in self.deliveries if each.id not in ids])

    def updated(self, changes: Mapping[int, Mapping[str, object]]) -> "Ledger":
        """With some fields of some deliveries changed."""
        return self.changed(
            deliveries=[
                each.model_copy(update=changes[each.id]) if each.id in changes else each
                for each in self.deliveries
            ]
        )

    def changed(self, **fields: Any) -> "Ledger":
        # `model_copy` would keep the cached lookups.
        return Ledger(**{name: getattr(self, name) for name in Ledger.model_fields} | fields)
