"""Which deliveries count for a silver table, and which are superseded whole."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from medallion_assets.declarations.tables import Silver
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.errors import LoadError
from medallion_assets.sources.binding import Binding, bind
from medallion_assets.sources.discovery import date_in, without_date
from medallion_assets.sources.ledger import Delivery, Ledger

_NO_BYTES = hashlib.sha256().hexdigest()
_BLANK = (
    "is empty, or holds no table, so it replaces nothing. Deliver it again; to say that there "
    "are no rows, deliver its header alone, or [] in JSON."
)


@dataclass(frozen=True)
class Selection:
    """
    Attributes:
        live: The deliveries that count, by id.
        copies: Each delivery that is skipped for its bytes, by id, and the one that counts for it.
        suffixes: What follows the `_row_id` of those live deliveries whose rows need telling
            apart from other rows of the same bytes.
    """

    live: dict[int, Delivery]
    copies: dict[int, Delivery]
    suffixes: dict[int, str]


class Feed:
    """A bronze ledger, as one silver table sees it.

    `reads_origin` says that the table's transform reads a row's file or load date. The problems
    of a `discreet` one quote nothing of a file's content.
    """

    def __init__(
        self, table: Silver, ledger: Ledger, *, reads_origin: bool = False, discreet: bool = False
    ) -> None:
        self.discreet = discreet
        self.table = table
        self.ledger = ledger
        self.counts_copies = reads_origin or table.mode == "accumulate"
        self._dated_columns = [column for column in table.columns if column.since]
        self._bindings: dict[object, Binding] = {}

    def binding(self, delivery: Delivery) -> Binding:
        day, columns = delivery.load_date, self.table.columns
        kind = delivery.header, *(column.is_required(day) for column in self._dated_columns)
        if kind not in self._bindings:
            required = [column for column in columns if column.is_required(day)]
            header = self.ledger.headers[delivery.header]
            self._bindings[kind] = bind(header, columns, required, discreet=self.discreet)
        return self._bindings[kind]

    def problem(self, delivery: Delivery) -> str | None:
        """Why the delivery is unusable, as a sentence that starts with its path."""
        if delivery.id in self._harmful_blanks:
            return f"{delivery.path} {_BLANK}"
        return self._own_problem(delivery)

    def is_blank(self, delivery: Delivery) -> bool:
        """It was read, but nothing in it shows that it is this feed's file."""
        options = self.table.source.options
        unheaded = bool(options.header and not options.header_row)
        if delivery.error or delivery.empty_list:
            return False
        return (
            delivery.digest == _NO_BYTES
            or not self.ledger.headers[delivery.header].headings
            or (unheaded and delivery.rows == delivery.malformed)
        )

    def lying(self, day: date) -> tuple[str, ...]:
        return self.ledger.lying.get(day, ()) if self.table.mode == "snapshot" else ()

    def known(self, ids: Iterable[int]) -> list[Delivery]:
        """Without those that have been forgotten."""
        return [self.ledger.by_id[each] for each in ids if each in self.ledger.by_id]

    def unusable(self, ids: Iterable[int]) -> tuple[int, ...]:
        return tuple(each.id for each in self.known(ids) if self.problem(each))

    def select(self, admitted: Collection[int], lying: Mapping[date, Sequence[str]]) -> Selection:
        """What counts among the `admitted` deliveries. `lying` is the admitted part of that."""
        void = {i for ids in self._put_back if all(i in admitted for i in ids) for i in ids[1:]}
        taken = [each for each in self.in_order if each.id in admitted and each.id not in void]
        current = self._newest_versions(taken)
        if self.table.mode == "snapshot":
            current = self._newest_snapshot(current, admitted, lying)
        elif self.table.mode == "accumulate":  # an unusable file gives way to its next version
            last = {(d.path, d.load_date): d.id for d in taken}
            current = [
                d for d in current if last[d.path, d.load_date] == d.id or not self.problem(d)
            ]
        copies = {} if self.counts_copies else self._copies(current)
        live = {d.id: d for d in sorted(current, key=lambda d: d.id) if d.id not in copies}
        return Selection(live, copies, self._suffixes(live.values()))

    def select_all(self) -> Selection:
        """What will count once all that bronze holds is loaded."""
        return self.select(self.ledger.by_id, self.ledger.lying)

    @cached_property
    def versioned(self) -> dict[int, int]:
        """For each delivery, the first of the deliveries that are versions of one another."""
        firsts: dict[object, int] = {}
        found: dict[int, int] = {}
        originals = {ids[-1]: ids[0] for ids in self._put_back}
        put_back: dict[object, int] = {}
        for each in self.in_order:
            keys: list[object] = [(each.path, each.load_date)]
            if self.table.mode == "latest":
                keys = [None]
            elif self.table.mode == "file":
                keys = [*sorted(without_date(each.path, self.table.source.date_pattern))]
            elif self.table.mode == "accumulate":
                keys = [(each.path, each.digest, each.copy_number)]
            found[each.id] = next((firsts[key] for key in keys if key in firsts), each.id)
            # Read anew, a file that was put back is a version of the one that it stands for.
            copy = each.path, each.digest, each.copy_number
            if copy in put_back:
                found[each.id] = put_back[copy]
            elif each.id in originals:
                put_back[copy] = found[originals[each.id]]
            firsts |= dict.fromkeys(keys, found[each.id])
        return found

    @cached_property
    def _put_back(self) -> list[list[int]]:
        """Each run of a usable file, bad versions of it, and the same bytes again.

        All but the first are as if they had never come, so a sender's outage changes nothing.
        """
        runs, since_usable = [], dict[str, list[Delivery]]()
        for each in self.ledger.deliveries:
            earlier = since_usable.get(each.path)
            if self._own_problem(each) or self.is_blank(each):
                since_usable[each.path] = [*earlier, each] if earlier else []
            elif earlier and earlier[1:] and _content(earlier[0]) == _content(each):
                runs.append([delivery.id for delivery in (*earlier, each)])
                since_usable[each.path] = earlier[:1]
            else:
                since_usable[each.path] = [each]
        return runs

    @cached_property
    def in_order(self) -> list[Delivery]:
        return sorted(self.ledger.deliveries, key=lambda d: (d.load_date, d.path, d.id))

    def _own_problem(self, delivery: Delivery) -> str | None:
        if delivery.error:
            return unreadable(delivery, self.discreet)
        lacks_nothing = delivery.empty_list or self.is_blank(delivery)
        lack = None if lacks_nothing else self.binding(delivery).problem
        return lack and f"{delivery.path} {lack}"

    @cached_property
    def _harmful_blanks(self) -> set[int]:
        """Those that would replace rows, or be a part of a snapshot."""
        if not any(map(self.is_blank, self.ledger.deliveries)):
            return set()
        harmful, rows = set(), Counter[int]()
        for each in self.in_order:
            if self.is_blank(each):
                if self.table.mode == "snapshot" or rows[self.versioned[each.id]]:
                    harmful.add(each.id)
            elif not self._own_problem(each):
                rows[self.versioned[each.id]] = each.rows
        return harmful

    def _newest_versions(self, deliveries: list[Delivery]) -> list[Delivery]:
        """An unusable version stands beside the last usable one, not in its place."""
        versions: dict[int, list[Delivery]] = {}
        for each in deliveries:
            first = self.versioned[each.id]
            usable = [old for old in versions.get(first, ()) if not self.problem(old)]
            versions[first] = [*usable, each] if self.problem(each) else [each]
        return [delivery for each in versions.values() for delivery in each]

    def _newest_snapshot(
        self,
        current: list[Delivery],
        admitted: Collection[int],
        lying: Mapping[date, Sequence[str]],
    ) -> list[Delivery]:
        """An unchanged undated file is not delivered again, yet is a part of later snapshots."""
        pattern, ledger = self.table.source.date_pattern, self.ledger
        for day in sorted({*lying, *ledger.by_date}, reverse=True):
            sent = {ledger.by_id[i].path for i in ledger.by_date.get(day, ()) if i in admitted}
            if not sent and day not in lying:
                continue
            last_sent = {d.path: d.load_date for d in current if d.load_date <= day}
            listed = {p for p in lying.get(day, ()) if p in last_sent and not date_in(p, pattern)}
            paths = listed | {path for path in sent if not listed or date_in(path, pattern)}
            newest = (d for d in current if last_sent.get(d.path) == d.load_date)
            if files := [each for each in newest if each.path in paths]:
                return files
        return []

    def _copies(self, current: list[Delivery]) -> dict[int, Delivery]:
        def content(delivery: Delivery) -> object:
            return _content(delivery), self.problem(delivery) is None

        # Under a key the last copy wins anyway, so a file sent again restores its values.
        filled = [each for each in current if each.rows]
        filled.sort(key=lambda d: (d.load_date, d.path, d.id), reverse=not self.table.key)
        counting = {content(each): each for each in filled}
        return {d.id: counting[content(d)] for d in filled if counting[content(d)] is not d}

    def _suffixes(self, live: Iterable[Delivery]) -> dict[int, str]:
        filled = [each for each in live if each.rows]
        sharing = Counter(map(_content, filled))
        suffixes = {}
        for each in filled:
            first = next(old for old in self.ledger.by_digest[each.digest] if old.rows)
            marks: list[object] = [] if each.reading == first.reading else [each.reading]
            if sharing[_content(each)] > 1:
                marks += [each.path, each.load_date, each.copy_number]
            if marks:
                suffixes[each.id] = f"-{fingerprint(*marks)}"
        return suffixes

    def require_clear_mode(self, live: Iterable[Delivery], judged: Iterable[Delivery]) -> None:
        if self.table.key or self.table.mode:
            return
        paths = {delivery.path for delivery in judged}
        first: dict[str, Delivery] = {}
        for delivery in live:
            if delivery.path in paths and delivery.rows and not self.problem(delivery):
                earlier = first.setdefault(delivery.path, delivery)
                if earlier is not delivery:
                    raise LoadError(
                        f"{delivery.path} came on {earlier.load_date}, and with other content on "
                        f"{delivery.load_date}. Without a key its rows could be doubled. Declare "
                        'mode="accumulate" if each version holds more rows (mode="append" if each '
                        'day\'s last does), "file" if it replaces its earlier version, or "latest" '
                        'if it is the whole table ("snapshot" if with other files).'
                    )

    def require_declared_columns(self) -> None:
        """A column that no file has ever had is a mistake in the declaration, not in a file."""
        filled = [delivery for delivery in self.ledger.deliveries if delivery.rows]
        if filled and all(map(self.problem, filled)):
            problem = self.problem(filled[-1])
            raise LoadError(f"{problem} The table is declared at {self.table.origin}.")


def _content(delivery: Delivery) -> tuple[str, str]:
    """Equal for deliveries that have the same rows."""
    return delivery.digest, delivery.reading


def unreadable(delivery: Delivery, discreet: bool) -> str:
    withheld = "the cause may quote a sensitive value. Deliver the file again to have it told."
    cause = (delivery.discreet_error or withheld) if discreet else delivery.error
    return f"{delivery.path} cannot be read: {cause}"
