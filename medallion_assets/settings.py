"""The environment variables that say where data lives and which engine runs."""

import getpass
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from medallion_assets.storage.credentials import credentials_in


@dataclass(frozen=True, kw_only=True)
class Settings:
    landing: str
    lakehouse: str
    engine: str = field(repr=False)  # a Spark Connect URL may hold a token
    spark_jars: str = ""
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def from_environment(cls, storage: Mapping[str, str] | None = None) -> Self:
        """`storage` holds credentials that override the environment's."""
        return cls(
            landing=os.environ.get("MEDALLION_LANDING") or "data/landing",
            lakehouse=os.environ.get("MEDALLION_LAKEHOUSE") or "data/lakehouse",
            engine=os.environ.get("MEDALLION_ENGINE") or "embedded",
            spark_jars=os.environ.get("MEDALLION_SPARK_JARS", ""),
            credentials=credentials_in(os.environ) | credentials_in(storage or {}),
        )


def user_name() -> str:
    """A container may run as a number that has no name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
