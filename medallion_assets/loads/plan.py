"""Which load dates commit together, and which to block when they fail. It reads no table."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

Rows = TypeVar("Rows", covariant=True)
MOST_ROWS = 2_000_000
MOST_DATES = 100  # the engine keeps a file open for each


class Reason(Enum):
    """Why a date is loaded. Of several, the last that is listed here counts."""

    RECHECK = auto()  # a change in a parent turns the verdict of a row
    REPLAY = auto()  # a replay asks for today's rules
    REPAIR = auto()  # a crash left it torn, or the table has another shape now
    RETRY = auto()  # it was blocked or passed over, and has no load of its own to wait for
    ASKED = auto()  # the run names it
    RESTORE = auto()  # the table holds its rows, but no record of what they were made from
    CHANGED = auto()  # its input has changed, if only through another date's


# The others keep what they were made from, whatever has arrived since.
_TAKE_NEW_INPUT = {Reason.RETRY, Reason.ASKED, Reason.RESTORE}
# Without the others, nothing may be published.
_CAN_BE_LEFT_OUT = {Reason.RECHECK, Reason.REPLAY, Reason.RETRY, Reason.ASKED}


@dataclass(frozen=True)
class Request:
    """
    Attributes:
        dates: Those to load, oldest first.
        left_out: Those that this load has blocked already.
        others: Those that have a request of their own in this load.
    """

    dates: Sequence[date]
    left_out: Set[date] = frozenset()
    others: Set[date] = frozenset()

    def in_parts(self, parts: Sequence[Sequence[date]]) -> list["Request"]:
        every = {*self.others}.union(*parts)
        return [Request(part, self.left_out, every.difference(part)) for part in parts]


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
    """Dates that commit together, each with its reason.

    Attributes:
        taking: Those that take new input.
        changed: Those whose input is then not what it was.
    """

    reasons: Mapping[date, Reason]
    taking: Set[date]
    changed: Set[date]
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


@dataclass(frozen=True)
class Sizes:
    """
    Attributes:
        rows: Of each date that has any input.
        apart: Each such date has to be held against the table as the earlier ones leave it.
    """

    rows: Mapping[date, int]
    apart: bool = False


class Input(Protocol[Rows]):
    """What a table is made from: the files of a bronze table, or other tables."""

    def sizes(self) -> Sizes | None:
        """None if the dates have to be judged all at once."""

    def offer(self, taking: Set[date]) -> Offer: ...

    def read(self, unit: Unit) -> Rows: ...


def cut(request: Request, sizes: Sizes | None) -> list[Request]:
    """Parts that are each small enough for one unit, so that memory does not follow their sum."""
    if sizes is None:
        return [request]
    parts: list[list[date]] = [[]]
    rows = 0
    for day in request.dates:
        more = sizes.rows.get(day, 0)
        if len(parts[-1]) >= MOST_DATES or (
            rows and more and (sizes.apart or rows + more > MOST_ROWS)
        ):
            parts, rows = [*parts, []], 0
        parts[-1].append(day)
        rows += more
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
    changed = differing(state.versions, offer.versions)
    affected = {*offer.taking, *changed}
    if any(day in state.versions or day in offer.versions for day in (*reasons, *affected)):
        affected |= offer.linked
    reasons = dict.fromkeys(affected, Reason.CHANGED) | reasons
    return Unit(reasons, offer.taking, changed, request, state)


class Blame(NamedTuple):
    """The dates to block, and what to try next in place of the request that failed."""

    blocked: Set[date]
    again: Sequence[Request] = ()


def blame(unit: Unit, sizes: Sizes | None, faulty: Set[date], *, raised: bool = False) -> Blame:
    """`faulty` dates fail by their own rows.

    With none, an error was `raised` or the table fails as a whole, and any date may be the cause.
    """
    request, state = unit.request, unit.state

    def without(dates: Set[date]) -> Blame:
        rest = [day for day in request.dates if day not in dates]
        again = Request(rest, request.left_out | dates, request.others)
        return Blame(dates, [again] if rest or state.goes_on else [])

    def having(*reasons: Reason) -> set[date]:
        return {day for day, reason in unit.reasons.items() if reason in reasons}

    asked = set(unit.asked or [unit.lead])
    if state.all_or_nothing:
        return Blame(faulty | unit.taking)
    if optional := faulty & having(Reason.RECHECK, Reason.REPLAY, Reason.RETRY):
        return without(optional)
    if faulty:
        return without(faulty) if faulty <= having(Reason.ASKED) else Blame(faulty | asked)
    if tried_alone := having(Reason.RETRY) & request.others:
        return without(tried_alone)  # to try them alone again would never end
    # A rule on the whole table sees the rows of a replayed date, whether or not it is left out.
    suspects = {*unit.asked, *having(Reason.RETRY, *([Reason.REPLAY] if raised else []))}
    if halves := _halves(sorted(suspects), sizes):
        return Blame(set(), request.in_parts(halves))
    if suspects and (raised or suspects & unit.changed):
        return without(suspects)
    return Blame(suspects or asked)


def _halves(dates: list[date], sizes: Sizes | None) -> list[list[date]]:
    """None if trying them apart would tell nothing."""
    filled = [day for day in dates if sizes and day in sizes.rows]
    if not filled or len(dates) == 1:
        return []
    first = [day for day in dates if day < filled[len(filled) // 2]] if filled[1:] else filled
    return [first, [day for day in dates if day not in first]]


def differing(one: Mapping[date, object], other: Mapping[date, object]) -> set[date]:
    return {day for day in one.keys() | other.keys() if one.get(day) != other.get(day)}
