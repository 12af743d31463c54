"""What a kind of table provides to the one path of a load, and what passes between the steps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, TypeVar

from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.lakehouse.publish import Change
from medallion_assets.lakehouse.staging import Staged
from medallion_assets.loads.audit import Audit
from medallion_assets.loads.blocks import Block, Blocks
from medallion_assets.loads.plan import Input, Request, State, Unit
from medallion_assets.loads.run import Run

Rows = TypeVar("Rows")


@dataclass(frozen=True)
class Judged:
    """`rows` carry their verdicts, and take the place of `dates`. `rejected` are for quarantine."""

    dates: Set[date]
    rows: Staged
    rejected: Staged


@dataclass(frozen=True)
class Merged:
    """All that a load would publish, staged.

    Attributes:
        table: The change to the table.
        reserve: That to its reserve, if it has one.
        moves: The rows of any date that lose their key to another row, or win it back.
    """

    judged: Judged
    table: Change
    reserve: Change | None = None
    moves: Staged | None = None


class CompiledTable(ABC, Generic[Rows]):
    """A declaration, joined to what is stored now. It serves one attempt at one unit.

    Attributes:
        blocked: The table's blocks as they were before this attempt.
    """

    table: Silver | Gold
    run: Run
    input: Input[Rows]
    blocks: Blocks
    blocked: Mapping[date, Block]

    @abstractmethod
    def state(self, request: Request) -> State: ...

    @abstractmethod
    def judge(self, rows: Rows) -> Judged: ...

    @abstractmethod
    def merge(self, unit: Unit, judged: Judged) -> Merged: ...

    @abstractmethod
    def audit(self, unit: Unit, merged: Merged) -> Audit: ...

    @abstractmethod
    def commit(self, unit: Unit, merged: Merged) -> None: ...

    @abstractmethod
    def versions(self, day: date, taking: Set[date]) -> dict[str, str]:
        """The `inputs` and `plan` of a block of `day`, which tell when to try it again."""

    @abstractmethod
    def explain(self, unit: Unit, audit: Audit, day: date, block: Block) -> dict[str, Any]:
        """More fields of that block, which lead to the rows at fault."""

    def show_rejected(self, merged: Merged, audit: Audit, dates: Set[date]) -> None:
        """Lets people see the rows that block `dates`, if the table has a place for them."""
