"""The process's one session, started when a load first needs it."""

import logging
import os
import threading

from pyspark.sql import SparkSession

from medallion_assets.engine.embedded import plain_path, start_embedded
from medallion_assets.engine.jvm import start_jvm
from medallion_assets.engine.plans.digest import watch_session
from medallion_assets.engine.remote import connect
from medallion_assets.errors import LoadError
from medallion_assets.settings import Settings
from medallion_assets.storage import Folder

EMBEDDED = "embedded"
_EVERY_ENGINE = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
}
# So that Spark writes the Parquet that Delta expects, and reads dates as Sail does.
_APACHE_SPARK = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
}
_S3A = {
    "aws_access_key_id": "fs.s3a.access.key",
    "aws_secret_access_key": "fs.s3a.secret.key",
    "aws_session_token": "fs.s3a.session.token",
    "aws_region": "fs.s3a.endpoint.region",
    "aws_endpoint_url": "fs.s3a.endpoint",
}
_sessions: dict[str, SparkSession] = {}
_starting = threading.Lock()


def session(settings: Settings | None = None) -> SparkSession:
    """The session of the engine that `MEDALLION_ENGINE` names, for notebooks and unit tests."""
    settings = settings or Settings.from_environment()
    with _starting:
        if settings.engine not in _sessions:
            _sessions[settings.engine] = _start(settings)
        return _sessions[settings.engine]


def _start(settings: Settings) -> SparkSession:
    if settings.engine not in (EMBEDDED, "spark") and not settings.engine.startswith("sc://"):
        raise LoadError(
            f'MEDALLION_ENGINE="{settings.engine.split(";")[0]}" is unknown. '
            'Use "embedded", "spark" or a Spark Connect URL, "sc://HOST:PORT".'
        )
    if _sessions:  # PySpark's functions serve one kind of session at a time
        raise LoadError("This process already runs another engine. Start a new process.")
    if settings.engine == EMBEDDED:
        spark = start_embedded()
        # Only here, since Apache Spark's own session needs none of Spark Connect's modules.
        from medallion_assets.engine.parity.session import match_spark

        match_spark(spark)
    else:
        spark = start_jvm(settings) if settings.engine == "spark" else connect(settings.engine)
    # PySpark logs each error as JSON before it raises it, and we report it ourselves.
    for logger in (
        "pyspark.sql.connect.logging",
        "DataFrameQueryContextLogger",
        "SQLQueryContextLogger",
    ):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    configure(spark, settings.engine)
    watch_session(spark)
    return spark


def require_streams(spark: SparkSession) -> None:
    if spark is _sessions.get(EMBEDDED):
        raise LoadError("The embedded engine cannot write a stream. Set MEDALLION_ENGINE=spark.")


def configure(spark: SparkSession, engine: str) -> None:
    for name, value in (_EVERY_ENGINE | ({} if engine == EMBEDDED else _APACHE_SPARK)).items():
        spark.conf.set(name, value)
    if engine == EMBEDDED:  # or PySpark walks the stack for every Column that it builds
        spark.conf.set("spark.python.sql.dataFrameDebugging.enabled", "false")


def engine_root(spark: SparkSession, engine: str, root: Folder) -> str:
    """Gives the engine the folder's credentials, and returns the address that it knows it by."""
    if root.is_local:
        return plain_path(root.url()) if engine == EMBEDDED else f"file:{root.url()}"
    if engine == EMBEDDED:  # Sail takes them from the environment only
        for name, value in root.options.items():
            os.environ["AWS_ALLOW_HTTP" if name == "allow_http" else name.upper()] = value
        if endpoint := root.options.get("aws_endpoint_url"):
            os.environ["AWS_ENDPOINT"] = endpoint
        return root.url()
    for name in _S3A.keys() & root.options.keys():
        spark.conf.set(_S3A[name], root.options[name])
    if "aws_endpoint_url" in root.options:
        by_host = root.options.get("aws_virtual_hosted_style_request", "").lower() == "true"
        spark.conf.set("fs.s3a.path.style.access", str(not by_host).lower())
    return root.url().replace("s3://", "s3a://", 1)
