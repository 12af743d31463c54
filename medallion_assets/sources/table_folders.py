"""Tells the files of Delta, Iceberg and Hudi tables from deliveries.

Such a table keeps files with deleted and outdated rows, and only its log says which ones count.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from medallion_assets.storage import Folder

_LOG_FOLDERS = ("_delta_log", ".hoodie", "metadata")
# Anyone may have a folder named "metadata", so Iceberg's is known by the names of its files.
_LOG_FILE = re.compile(
    r"(?:^|(?<=/))(?:(?P<Delta>_delta_log/)|(?P<Hudi>\.hoodie/)|(?P<Iceberg>metadata/(?:"
    r"(?:v\d+|\d+-[\da-f-]{36})(?:\.gz)?\.metadata\.json|snap-\d+-.+\.avro|[\da-f-]{36}-m\d+\.avro)))"
)
# A table's own files cannot be listed by their endings, since some writers give them none.
_NEVER_OF_A_TABLE = re.compile(r"\.(csv|tsv|txt|jsonl|ndjson|xls[xm]?|zip)(\.\w+)?$", re.IGNORECASE)
_LOG_FILES_TRIED = 20


class TableFolders:
    """The tables that have been seen in the landing folder."""

    def __init__(self, landing: Folder) -> None:
        self._landing = landing
        self._formats: dict[str, str] = {}
        self._searched: set[str] = set()

    def notice(self, path: str) -> None:
        """Takes each path of a listing, which shows the tables in and below the listed folder."""
        if found := _LOG_FILE.search(path):
            self._formats[path[: found.start()]] = str(found.lastgroup)

    def look_above(self, listed: str, matched: Iterable[str]) -> None:
        """Finds a table that the listed folder lies in. It lists only the first files of a log."""
        if not listed or all(map(_NEVER_OF_A_TABLE.search, matched)):
            return
        for folder in set(_folders_above(listed)) - self._searched:
            self._searched.add(folder)
            for log in _LOG_FOLDERS:
                with suppress(OSError):  # the right to list may end at the listed folder
                    for entry in islice(self._landing.entries(folder + log), _LOG_FILES_TRIED):
                        self.notice(entry.path)

    def problem_of(self, path: str) -> str | None:
        if not self._formats or _NEVER_OF_A_TABLE.search(path):
            return None
        folder = next((each for each in _folders_above(path) if each in self._formats), None)
        if folder is None:
            return None
        return (
            f"is part of the {self._formats[folder]} table in {folder or 'the landing folder'}, "
            "whose files also hold deleted and outdated rows. Land an export of the table "
            "instead, and keep the table itself out of files=."
        )


def _folders_above(path: str) -> Iterator[str]:
    """From the landing folder down: "", "a/" and "a/b/" for "a/b/c"."""
    yield ""
    yield from (path[: slash.end()] for slash in re.finditer("/", path))
