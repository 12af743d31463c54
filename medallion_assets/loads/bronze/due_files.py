"""Which landed files bronze has yet to read."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from medallion_assets.declarations.tables import Bronze
from medallion_assets.declarations.versions import fingerprint, reading_version
from medallion_assets.loads.run import Run
from medallion_assets.sources.discovery import LandedFile, date_in, find_files
from medallion_assets.sources.ledger import Ledger
from medallion_assets.storage import Entry, Folder

_BYTES_HASHED_AT_MOST = 512 << 20


@dataclass(frozen=True)
class UnreadFile:
    """It needs no reading after all if its content still has the `known_digest`."""

    table: Bronze
    entry: Entry
    load_date: date | None
    known_digest: str | None = None


def landed_files(table: Bronze, ledger: Ledger, run: Run) -> list[LandedFile]:
    """A file dated before `start` belongs to no load, unless it had one before `start` moved."""
    start = run.project.start
    too_early = f"is dated before start={start}. Move start= back, or rename the file."

    def checked(file: LandedFile) -> LandedFile:
        last = ledger.latest.get(file.entry.path)
        if (
            file.load_date
            and file.load_date < start
            and not (last and last.load_date == file.load_date)
        ):
            return replace(file, load_date=None, problem=too_early)
        return file

    return list(map(checked, find_files(run.landing, table)))


def misdated(table: Bronze, ledger: Ledger) -> dict[int, date]:
    """The deliveries whose path gives another load date, now that `date_pattern=` has changed."""
    dates = ((each, date_in(each.path, table.date_pattern)) for each in ledger.deliveries)
    return {d.id: day for d, day in dates if day and day != d.load_date}


def unread_files(
    table: Bronze, landed: Iterable[LandedFile], ledger: Ledger, run: Run
) -> list[UnreadFile]:
    """Files that are new, may have changed, or were read under other options. Opens none.

    An undated file that is only to be read anew keeps the load date that it had. One that the last
    snapshot lacked is unread too, whatever its bytes.
    """
    options = reading_version(table.options)
    members = _last_undated_files(table, ledger) if _feeds_snapshot(table, run) else None
    unread = []
    for file in landed:
        if file.problem or file.entry.changed_at > run.settled_before:
            continue
        last = ledger.latest.get(file.entry.path)
        if members is not None and not file.load_date and file.entry.path not in members:
            unread.append(UnreadFile(table, file.entry, None))
        elif last is None or last.signature != file.entry.signature:
            known = last.digest if last and last.options == options and not last.error else None
            unread.append(UnreadFile(table, file.entry, file.load_date, known))
        elif last.options != options:
            unread.append(UnreadFile(table, file.entry, file.load_date or last.load_date))
    return unread


def has_changed(file: UnreadFile, landing: Folder) -> bool:
    """Opens a file that may only have been touched."""
    return file.known_digest is None or landing.digest(file.entry.path) != file.known_digest


def with_lying_files(
    table: Bronze,
    ledger: Ledger,
    before: Ledger,
    landed: Iterable[LandedFile],
    load_date: date,
    run: Run,
) -> Ledger:
    """Notes the undated files of a snapshot, when one of them is new, has changed or is back.

    Their leaving alone makes no snapshot, since people clear the landing folder after a load.
    """
    if not _feeds_snapshot(table, run) and load_date not in ledger.lying:
        return ledger
    paths = (file.entry.path for file in landed if not file.load_date and not file.problem)
    lying = tuple(path for path in paths if path in ledger.latest)
    members = _last_undated_files(table, before)
    if all(p in members and before.latest[p].digest == ledger.latest[p].digest for p in lying):
        return ledger
    return ledger.changed(lying=ledger.lying | {load_date: lying})


def _feeds_snapshot(table: Bronze, run: Run) -> bool:
    return any(reader.mode == "snapshot" for reader in run.project.readers_of(table))


def _last_undated_files(table: Bronze, ledger: Ledger) -> set[str]:
    for day in sorted(ledger.load_dates, reverse=True):
        sent = [ledger.by_id[each].path for each in ledger.by_date.get(day, ())]
        for paths in (ledger.lying.get(day, ()), sent):
            known = (path for path in paths if path in ledger.latest)
            if undated := {path for path in known if not date_in(path, table.date_pattern)}:
                return undated
    return set()


def takes_undated_files(load_date: date, ledger: Ledger, run: Run) -> bool:
    if load_date == run.project.today():
        return True
    return not run.backfill and load_date >= max(ledger.load_dates, default=load_date)


class TouchedFiles:
    """Tells a file that was only touched or copied again from one that changed, hashing it once.

    Pass one look's `unchanged` to the next as `known`.
    """

    def __init__(self, landing: Folder, known: Iterable[str]) -> None:
        self._landing = landing
        self._known = set(known)
        self._budget = _BYTES_HASHED_AT_MOST
        self.unchanged: set[str] = set()

    def is_unchanged(self, file: UnreadFile) -> bool:
        """Past the budget a file counts as changed, and its run finds out."""
        version = fingerprint(file.entry.path, file.entry.signature, file.known_digest)
        if version in self._known:
            self.unchanged.add(version)
        elif file.known_digest and file.entry.size <= self._budget:
            self._budget -= file.entry.size
            with suppress(OSError):
                if self._landing.digest(file.entry.path) == file.known_digest:
                    self.unchanged.add(version)
        return version in self.unchanged
