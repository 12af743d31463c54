"""What every load of one run shares."""

import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from pyspark.sql.types import StructType

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Silver, Table
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.settings import Settings
from medallion_assets.storage import Folder, open_folder


class Logic(NamedTuple):
    """
    Attributes:
        plan: The version of a silver table's functions.
        reads_origin: Whether its transform reads a row's file or load date. None if it fails.
    """

    plan: str
    reads_origin: bool | None


@dataclass(frozen=True)
class Run:
    """
    Attributes:
        given_settings: Used in place of the environment's.
        backfill: The run's date was not asked for by name, so only today's takes undated files.
        settled_before: Files changed after this Unix time may still be growing, and are left.
        replay: The silver table whose every load date is to be judged again.
        full_refresh: Every table that the run loads is rebuilt from bronze.
        accepted_losses: The tables, by name or asset key, whose loss of rows has been agreed to.
        withdrawing: The run follows a `forget` or a `replay`, which asked for rows to go.
        engine_free: Users' functions are taken to be unchanged, so that no engine need start.
        schemas: What `schema_of` has found. Runs of the same declarations may share it.
        grading: What `Grading.of` has found.
        logic: What `logic_of` has found.
    """

    project: Project
    given_settings: Settings | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    backfill: bool = False
    settled_before: float = float("inf")
    replay: str | None = None
    full_refresh: bool = False
    accepted_losses: frozenset[str] = frozenset()
    withdrawing: bool = False
    engine_free: bool = False
    schemas: dict[Table, StructType | None] = field(default_factory=dict)
    grading: list[Any] = field(default_factory=list)
    logic: dict[Table, Logic] = field(default_factory=dict)

    def accepts_loss(self, asset: str) -> bool:
        return not self.accepted_losses.isdisjoint([asset, asset.partition("/")[2]])

    def after_loss_in(self, table: Table) -> "Run":
        """Consent is for one load."""
        return replace(self, accepted_losses=self.accepted_losses - {table.asset, table.name})

    @cached_property
    def settings(self) -> Settings:
        return self.given_settings or Settings.from_environment(self.project.storage())

    @cached_property
    def landing(self) -> Folder:
        return open_folder(self.settings.landing, self.settings.credentials)

    @cached_property
    def lakehouse(self) -> Lakehouse:
        quiet = any(t.declares_sensitive for t in self.project.tables if isinstance(t, Silver))
        return Lakehouse(self.settings, quiet=quiet)
