"""Load dates that a table could not publish. No gold below it refreshes while one stands.

A block is set before a load starts and lifted when it is published, so a crash leaves one too.
"""

import re
from contextlib import suppress
from datetime import date

from pydantic import BaseModel, ValidationError

from medallion_assets.errors import DamagedTableError
from medallion_assets.lakehouse.lakehouse import Lakehouse, private_folder

UNFINISHED = "the load did not finish"


class Block(BaseModel, frozen=True):
    """
    Attributes:
        inputs: A fingerprint. While it is the same, trying again would fail again.
        for_loss: No row is at fault, but the load would take rows away.
    """

    cause: str
    inputs: str = ""
    for_loss: bool = False


class Blocks:
    def __init__(self, lakehouse: Lakehouse, asset: str, *, rebuilding: bool = False) -> None:
        """A table that is `rebuilding` takes a damaged block for that of an unfinished load."""
        self.lakehouse = lakehouse
        self._asset = asset
        self._rebuilding = rebuilding
        self._root = lakehouse.root
        self._folder = f"{private_folder(asset)}/blocks"

    def read(self) -> dict[date, Block]:
        blocks = {}
        for path in sorted(entry.path for entry in self._root.entries(self._folder)):
            if named := re.search(r"/(\d{4}-\d\d-\d\d)\.json$", path):
                with suppress(FileNotFoundError):  # lifted meanwhile
                    blocks[date.fromisoformat(named[1])] = self._read(path)
        return blocks

    def _read(self, path: str) -> Block:
        try:
            return Block.model_validate_json(self._root.read(path))
        except ValidationError:
            if self._rebuilding:
                self._root.write(path, Block(cause=UNFINISHED).model_dump_json().encode())
                return self._read(path)
            cause = f"The block file {path} of {self._asset} is unreadable"
            raise DamagedTableError(self._asset, cause) from None

    def set(self, load_date: date, cause: str, inputs: str = "", *, for_loss: bool = False) -> None:
        block = Block(cause=cause, inputs=inputs, for_loss=for_loss)
        self._root.write(f"{self._folder}/{load_date}.json", block.model_dump_json().encode())

    def lift(self, load_date: date) -> None:
        self._root.delete(f"{self._folder}/{load_date}.json")
