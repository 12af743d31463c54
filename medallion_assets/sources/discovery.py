"""Which landed files belong to a bronze table, and to which load date."""

import functools
import posixpath
import re
from dataclasses import dataclass, replace
from datetime import date

from medallion_assets.declarations.tables import Bronze
from medallion_assets.sources.globs import fixed_folder, glob_regex
from medallion_assets.sources.table_folders import TableFolders
from medallion_assets.storage import Entry, Folder

# What editors, browsers, transfer tools, Hadoop and our own loads leave beside real files.
_UNFINISHED_OR_HIDDEN = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|_temporary/|_delta_log/|_medallion/"
    r"|(_SUCCESS|Thumbs\.db|desktop\.ini)$)"
    r"|(~|\.(tmp|temp|part|partial|filepart|crdownload|download|swp|_COPYING_))$",
    re.IGNORECASE,
)
_DATE_PARTS = {"yyyy": r"(?P<year>\d{4})", "MM": r"(?P<month>\d\d)", "dd": r"(?P<day>\d\d)"}


@dataclass(frozen=True)
class LandedFile:
    """It has no `load_date` if it has a `problem`, or if its path holds no date."""

    entry: Entry
    load_date: date | None = None
    problem: str | None = None


def find_files(landing: Folder, table: Bronze) -> list[LandedFile]:
    """Lists the table's files in path order, without opening any."""
    entries: dict[str, Entry] = {}
    tables = TableFolders(landing)
    for glob in table.files:
        matched = {}
        for entry in landing.entries(fixed_folder(glob)):
            tables.notice(entry.path)
            # A key such as `a//b.csv` is matched as `a/b.csv`, so that its problem is shown.
            path = entry.path if entry.can_open else posixpath.normpath(entry.path).lstrip("/")
            if matches(glob, path):
                matched[entry.path] = entry
        tables.look_above(fixed_folder(glob), matched)
        entries |= matched
    return [_landed(entries[path], table.date_pattern, tables) for path in sorted(entries)]


def is_ignored(path: str) -> bool:
    return _UNFINISHED_OR_HIDDEN.search(path) is not None


def matches(glob: str, path: str) -> bool:
    """Case is ignored, since `.CSV` and `.csv` come from the same senders."""
    return bool(re.fullmatch(glob_regex(glob), path)) and not is_ignored(path)


def date_in(path: str, date_pattern: str) -> date | None:
    found = date_regex(date_pattern).search(path)
    try:
        return found and date(int(found["year"]), int(found["month"]), int(found["day"]))
    except ValueError:
        return None


def without_date(path: str, date_pattern: str) -> set[str]:
    """The path with its load date blanked out: once at its first place, and once at all of them."""
    found = date_regex(date_pattern).search(path)
    return {path.replace(found[0], "\0", count) for count in (1, -1)} if found else {path}


@functools.cache
def date_regex(pattern: str) -> re.Pattern[str]:
    parts = (_DATE_PARTS.get(part) or re.escape(part) for part in re.split("(yyyy|MM|dd)", pattern))
    return re.compile(r"(?<!\d)" + "".join(parts), re.ASCII)


def _landed(entry: Entry, date_pattern: str, tables: TableFolders) -> LandedFile:
    shown = entry.path.encode(errors="replace").decode()
    if problem := tables.problem_of(shown):
        return LandedFile(replace(entry, path=shown), problem=problem)
    if shown != entry.path:
        return LandedFile(
            replace(entry, path=shown), problem="has a name that is not UTF-8. Rename it."
        )
    if not entry.can_open:
        problem = 'has "//", "/./" or a control character in its key, so cannot be read. Rename it.'
        return LandedFile(entry, problem=problem)
    load_date = date_in(entry.path, date_pattern)
    if not load_date and (found := date_regex(date_pattern).search(entry.path)):
        return LandedFile(
            entry,
            problem=f"is dated {found[0]}, which is no date. Rename it, or set date_pattern=.",
        )
    return LandedFile(entry, load_date)
