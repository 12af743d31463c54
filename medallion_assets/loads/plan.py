"""Which load dates commit together, and which to block when they fail. It reads no table."""

from collections.abc import Container, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

Rows = TypeVar("Rows", covariant=True)
MOST_ROWS = 2_000_000
MOST_DATES = 100  # the engine keeps a file open for each


class Reason(Enum):
    """Why a date is loaded. Of several, the last that is listed here counts."""

    RECHECK = auto()  # a parent has changed, or a replay asks for today's rules
    REPAIR = auto()  # a crash left it torn, or the table has another shape now
    RETRY = auto()  # it was blocked or passed over, and has no load of its own to wait for
    ASKED = auto()  # the run names it
    RESTORE = auto()  # the table holds its rows, but no record of what they were made from
    CHANGED = auto()  # its input has changed, if only through another date's


# The others keep what they were made from, whatever has arrived since.
_TAKE_NEW_INPUT = {Reason.RETRY, Reason.ASKED, Reason.RESTORE}
# Without the others, nothing may be published.
_CAN_BE_LEFT_OUT = {Reason.RECHECK, Reason.RETRY, Reason.ASKED}


@dataclass(frozen=True)
class Request:
    """
    Attributes:
        dates: Those to load, oldest first.
        left_out: Those that this load has blocked already.
        later: Those that have a request of their own still to come.
    """

    dates: Sequence[date]
    left_out: Set[date] = frozenset()
    later: Set[date] = frozenset()

    def in_parts(self, parts: Sequence[Sequence[date]]) -> list["Request"]:
        return [
            Request(part, self.left_out, {*self.later}.union(*parts[at + 1 :]))
            for at, part in enumerate(parts)
        ]


@dataclass(frozen=True)
class State:
    """
    Attributes:
        versions: What each published date was made from.
        due: The dates that the table itself wants loaded.
        goes_on: They are loaded even if every date that was asked for is blocked.
        all_or_nothing: No date is published while another fails.
    """

    versions: Mapping[date, object]
    due: Mapping[Reason, Set[date]] = field(default_factory=dict)
    goes_on: bool = False
    all_or_nothing: bool = False


@dataclass(frozen=True)
class Offer:
    """
    Attributes:
        versions: What each date would be made from.
        taking: The dates that take new input: those that were named, and any that they need.
        linked: Dates whose rows depend on one another, and on those of any other.
    """

    versions: Mapping[date, object]
    taking: Set[date] = frozenset()
    linked: Set[date] = frozenset()


@dataclass(frozen=True)
class Unit:
    """Dates that commit together, each with its reason. Those `taking` take new input."""

    reasons: Mapping[date, Reason]
    taking: Set[date]
    request: Request
    state: State

    @property
    def asked(self) -> Sequence[date]:
        return self.request.dates

    @property
    def dates(self) -> Set[date]:
        return self.reasons.keys()

    @property
    def lead(self) -> date:
        """The day as of which the whole table is judged."""
        return max(self.asked or self.dates)


class Input(Protocol[Rows]):
    """What a table is made from: the files of a bronze table, or other tables."""

    def sizes(self) -> Mapping[date, int] | None:
        """The rows of each date. None if they have to be judged all at once."""

    def breaks(self, dates: Sequence[date]) -> Container[date]:
        """Those of `dates` that have to be held against the table as the earlier ones leave it."""

    def offer(self, taking: Set[date]) -> Offer: ...

    def read(self, unit: Unit) -> Rows: ...


def cut(
    request: Request, sizes: Mapping[date, int] | None, breaks: Container[date] = ()
) -> list[Request]:
    """Parts that are each small enough for one unit, so that memory does not follow their sum."""
    if sizes is None or not request.dates:
        return [request]
    parts: list[list[date]] = []
    rows = 0
    for day in request.dates:
        rows += sizes.get(day, 0)
        if not parts or day in breaks or rows > MOST_ROWS or len(parts[-1]) >= MOST_DATES:
            parts.append([])
            rows = sizes.get(day, 0)
        parts[-1].append(day)
    return request.in_parts(parts)


def plan(state: State, source: Input[object], request: Request) -> Unit:
    """The dates that were asked for, and all that have to be loaded with them."""
    due = {**state.due, Reason.ASKED: request.dates}
    reasons = {
        day: reason
        for reason in Reason
        for day in due.get(reason, ())
        if reason not in _CAN_BE_LEFT_OUT or day not in request.left_out
    }
    offer = source.offer({day for day, reason in reasons.items() if reason in _TAKE_NEW_INPUT})
    affected = {*offer.taking, *differing(state.versions, offer.versions)}
    if any(day in state.versions or day in offer.versions for day in (*reasons, *affected)):
        affected |= offer.linked
    return Unit(dict.fromkeys(affected, Reason.CHANGED) | reasons, offer.taking, request, state)


class Blame(NamedTuple):
    """The dates to block, and what to try next in place of the request that failed."""

    blocked: Set[date]
    again: Sequence[Request] = ()


def blame(unit: Unit, sizes: Mapping[date, int] | None, faulty: Set[date]) -> Blame:
    """`faulty` dates fail by their own rows. With none, the table fails as a whole."""
    request, state = unit.request, unit.state

    def without(dates: Set[date]) -> Blame:
        rest = [day for day in request.dates if day not in dates]
        again = Request(rest, request.left_out | dates, request.later)
        return Blame(dates, [again] if rest or state.goes_on else [])

    def having(*reasons: Reason) -> set[date]:
        return {day for day, reason in unit.reasons.items() if reason in reasons}

    asked = set(unit.asked or [unit.lead])
    if state.all_or_nothing:
        return Blame(faulty | unit.taking)
    if optional := faulty & having(Reason.RECHECK, Reason.RETRY):
        return without(optional)
    if faulty:
        return without(faulty) if faulty <= having(Reason.ASKED) else Blame(faulty | asked)
    if retried := having(Reason.RETRY) - asked:
        return Blame(asked | retried) if sizes is None else without(retried)
    return Blame(set(), halves) if (halves := halve(request, sizes)) else Blame(asked)


def halve(request: Request, sizes: Mapping[date, int] | None) -> list[Request]:
    """Two parts to try, when it is not known which date is at fault. None if that tells nothing."""
    filled = [day for day in request.dates if sizes and sizes.get(day)]
    if not filled or len(request.dates) == 1:
        return []
    middle = filled[len(filled) // 2]
    first = [day for day in request.dates if day < middle] if filled[1:] else filled
    return request.in_parts([first, [day for day in request.dates if day not in first]])


def differing(one: Mapping[date, object], other: Mapping[date, object]) -> set[date]:
    return {day for day in one.keys() | other.keys() if one.get(day) != other.get(day)}
