"""What every kind of folder can do."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class Entry:
    """A file, by its path below the folder. `signature` changes whenever its content may have."""

    path: str
    size: int
    changed_at: float
    signature: str
    can_open: bool = True  # not if its key has `//` or a control character


class Folder(ABC):
    """A tree of files, addressed by relative paths with forward slashes.

    It fails with `OSError` only, and can be sent to executors.
    """

    is_local: bool
    options: Mapping[str, str]  # as deltalake takes them

    @abstractmethod
    def url(self, path: str = "") -> str: ...

    @abstractmethod
    def entries(self, below: str = "") -> Iterator[Entry]:
        """Every file under `below`, at any depth; none if it does not exist."""

    @abstractmethod
    def folders(self, below: str) -> list[str]:
        """The names of the folders right under `below`."""

    @abstractmethod
    def entry(self, path: str) -> Entry: ...

    @abstractmethod
    def open(self, path: str) -> BinaryIO: ...

    @abstractmethod
    def write(self, path: str, content: bytes | Path) -> None:
        """Readers see the old content or the new, never a part."""

    @abstractmethod
    def move(self, source: str, target: str) -> None: ...

    @abstractmethod
    def delete(self, path: str) -> None:
        """Does nothing if there is no such file."""

    @abstractmethod
    def delete_tree(self, path: str) -> None: ...

    def move_tree(self, source: str, target: str) -> None:
        """After a kill, calling it again moves the rest."""
        for entry in list(self.entries(source)):
            self.move(entry.path, target + entry.path.removeprefix(source))
        self.delete_tree(source)

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def digest(self, path: str) -> str:
        with self.open(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload, no-any-return]
