"""What every load of one run shares."""

import uuid
from dataclasses import dataclass, field
from functools import cached_property

from pyspark.sql.types import StructType

from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Table
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.settings import Settings
from medallion_assets.storage import Folder, open_folder


@dataclass(frozen=True)
class Run:
    """
    Attributes:
        given_settings: Used in place of the environment's.
        backfill: The run's date was not asked for by name, so only today's takes undated files.
        settled_before: Files changed after this Unix time may still be growing, and are left.
        replay: The silver table whose every load date is to be judged again.
        schemas: The schema that each declaration gives, once it has been validated.
        hidden: Likewise, the columns that may hold a sensitive value.
    """

    project: Project
    given_settings: Settings | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    backfill: bool = False
    settled_before: float = float("inf")
    replay: str | None = None
    full_refresh: bool = False
    schemas: dict[Table, StructType | None] = field(default_factory=dict)
    hidden: dict[Table, frozenset[str]] = field(default_factory=dict)

    @cached_property
    def settings(self) -> Settings:
        return self.given_settings or Settings.from_environment(self.project.storage())

    @cached_property
    def landing(self) -> Folder:
        return open_folder(self.settings.landing, self.settings.credentials)

    @cached_property
    def lakehouse(self) -> Lakehouse:
        return Lakehouse(self.settings)
