"""Load dates that a table could not publish. No gold below it refreshes while one stands.

A block is set before a load starts and lifted when it is published, so a crash leaves one too.
"""

import re
import socket
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, ValidationError

from medallion_assets.errors import DamagedTableError
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.store import private_folder


class BlockKind(StrEnum):
    UNFINISHED = "unfinished"
    ERROR = "error"
    CHECK = "check"


class Block(BaseModel, frozen=True):
    """
    Attributes:
        cause: For people. It may quote a row, so it is shown only through `under`.
        sensitivity: The version of what was sensitive when `cause` was written.
        inputs: A fingerprint. While it and `plan` are the same, a check would fail again.
        plan: The version of a silver table's functions.
        for_loss: No row is at fault, but the load would take rows away.
        checks: Those that failed.
        files: Those that brought the rows at fault.
        behind: The other load dates on which the checks failed, if they held on this one.
        together: The dates that failed as one, if none is at fault by itself.
        trace: For gold, an input and a condition that the rows behind the fault break.
        writer: The machine of an unfinished load, which `began` then.
    """

    cause: str
    kind: BlockKind = BlockKind.ERROR
    sensitivity: str = ""
    inputs: str = ""
    plan: str = ""
    for_loss: bool = False
    checks: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    behind: tuple[date, ...] = ()
    together: tuple[date, ...] = ()
    trace: tuple[str, str] | None = None
    writer: str = ""
    began: datetime | None = None

    @classmethod
    def unfinished(cls, inputs: str = "", plan: str = "") -> "Block":
        return cls(
            cause="The load did not finish.",
            kind=BlockKind.UNFINISHED,
            inputs=inputs,
            plan=plan,
            writer=socket.gethostname(),
            began=datetime.now(UTC),
        )

    def runs_elsewhere(self, lakehouse: Lakehouse) -> bool:
        """On an object store no lock tells of another machine's load, so it is given an hour."""
        return (
            self.kind == BlockKind.UNFINISHED
            and not lakehouse.root.is_local
            and self.writer != socket.gethostname()
            and datetime.now(UTC) - (self.began or datetime.now(UTC)) < timedelta(hours=1)
        )

    def under(self, sensitivity: str) -> "Block":
        """Without the texts that may quote a value which has become sensitive since."""
        if sensitivity in ("", self.sensitivity) or self.kind == BlockKind.UNFINISHED:
            return self
        broke = f"It broke {', '.join(self.checks)}. " if self.checks else ""
        cause = f"{broke}Its message may quote a sensitive value. Run it again for a new one."
        return self.model_copy(update={"cause": cause, "trace": None})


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
                self._root.write(path, Block.unfinished().model_dump_json().encode())
                return self._read(path)
            cause = f"The block file {path} of {self._asset} is unreadable"
            raise DamagedTableError(self._asset, cause) from None

    def set(self, load_date: date, block: Block) -> None:
        self._root.write(f"{self._folder}/{load_date}.json", block.model_dump_json().encode())

    def lift(self, load_date: date) -> None:
        self._root.delete(f"{self._folder}/{load_date}.json")

    def restore(self, load_date: date, block: Block | None) -> None:
        if block:
            self.set(load_date, block)
        else:
            self.lift(load_date)
