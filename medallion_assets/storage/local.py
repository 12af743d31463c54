"""A folder on a disk."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from medallion_assets.storage.folder import Entry, Folder


class LocalFolder(Folder):
    is_local = True

    def __init__(self, location: str) -> None:
        if location.startswith("file://"):
            location = unquote(location.removeprefix("file://"))
        self._root = Path(location).expanduser().resolve()
        self.options = {}

    def url(self, path: str = "") -> str:
        return str(self._root / path)

    def entries(self, below: str = "") -> Iterator[Entry]:
        return self._walk(below, ancestors=frozenset())

    def _walk(self, below: str, ancestors: frozenset[str]) -> Iterator[Entry]:
        target = os.path.realpath(self._root / below)
        if target in ancestors:  # a link that loops
            return
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(target) as children:
            for child in children:
                path = f"{below}/{child.name}" if below else child.name
                if child.is_dir():
                    yield from self._walk(path, ancestors | {target})
                elif child.is_file():
                    with suppress(FileNotFoundError):
                        yield _entry(path, child.stat())

    def folders(self, below: str) -> list[str]:
        return sorted(path.name for path in (self._root / below).glob("*/") if path.is_dir())

    def entry(self, path: str) -> Entry:
        return _entry(path, (self._root / path).stat())

    def open(self, path: str) -> BinaryIO:
        return (self._root / path).open("rb")

    def write(self, path: str, content: bytes | Path) -> None:
        target = self._with_parent(path)
        partial = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            if isinstance(content, bytes):
                partial.write_bytes(content)
            else:
                shutil.copyfile(content, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def move(self, source: str, target: str) -> None:
        shutil.move(self._root / source, self._with_parent(target))

    def move_tree(self, source: str, target: str) -> None:
        try:
            (self._root / source).rename(self._with_parent(target))
        except OSError:  # there is no source, or the target has files
            super().move_tree(source, target)

    def delete(self, path: str) -> None:
        (self._root / path).unlink(missing_ok=True)

    def delete_tree(self, path: str) -> None:
        shutil.rmtree(self._root / path, ignore_errors=True)

    def _with_parent(self, path: str) -> Path:
        target = self._root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def _entry(path: str, stat: os.stat_result) -> Entry:
    # Copy tools preserve the modification time; nothing can preserve the change time.
    signature = f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
    return Entry(path, stat.st_size, stat.st_ctime, signature)
