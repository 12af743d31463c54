"""The folder that tables lie in, its locks, and the engine that reads it."""

import hashlib
import re
import tempfile
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from medallion_assets.engine.errors import explained
from medallion_assets.engine.muting import muted
from medallion_assets.engine.session import engine_root, session
from medallion_assets.errors import MedallionError
from medallion_assets.settings import Settings, user_name
from medallion_assets.storage import open_folder


def private_folder(asset: str) -> str:
    """What belongs to a table's writer, and to none of its readers."""
    return f"_medallion/{asset}"


class Store:
    def __init__(
        self, settings: Settings, spark: SparkSession | None = None, *, quiet: bool = False
    ) -> None:
        """`spark` is a stream's own session; any other load uses the process's.

        A JVM that is started `quiet` never prints: it logs each error, with the value at fault.
        """
        self._quiet = quiet
        self.root = open_folder(settings.lakehouse, settings.credentials)
        self._settings = settings
        self._spark = spark
        # Sail opens plain paths only. On a disk, a link gives it one.
        awkward = r"[][|^\\]|%[0-9A-Fa-f]{2}" if self.root.is_local else r"(?a)[^\w./:@-]"
        if refused := re.search(awkward, self.root.url()):
            raise MedallionError(
                f'Delta cannot open tables under {self.root.url()}, for the "{refused[0]}" in '
                "that path. Set MEDALLION_LAKEHOUSE to another folder."
            )

    @property
    def spark(self) -> SparkSession:
        if self._quiet and not self._spark:
            with muted():
                self._spark = session(self._settings)
        return self._spark or session(self._settings)

    def engine_url(self, path: str) -> str:
        return f"{self._engine_root}/{path}"

    @cached_property
    def _engine_root(self) -> str:
        return engine_root(self.spark, self._settings.engine, self.root)

    def explained(self) -> AbstractContextManager[None]:
        return explained(self._settings.credentials)

    def empty(self, schema: StructType) -> DataFrame:
        nulls = (F.lit(None).cast(field.dataType).alias(field.name) for field in schema)
        return self.spark.range(0).select(*nulls)

    def lock(self, asset: str) -> FileLock:
        """Waits for the table's writer. The system releases the lock if its holder is killed.

        On an object store it holds on this machine only. A writer elsewhere fails at its commit.
        """
        url = self.root.url(f"{private_folder(asset)}/lock")
        if self.root.is_local:
            return FileLock(url)
        name = hashlib.sha256(f"{user_name()} {url}".encode()).hexdigest()[:32]
        return FileLock(Path(tempfile.gettempdir(), f"medallion-{name}.lock"))
