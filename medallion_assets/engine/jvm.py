"""Apache Spark with delta-spark, under the user's own master and settings."""

import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pyspark
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from medallion_assets.errors import LoadError
from medallion_assets.settings import Settings

DELTA = "io.delta:delta-spark_4.2_2.13:4.4.1"
HADOOP_AWS = "org.apache.hadoop:hadoop-aws:3.5.0"
_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
_CLASS_PATH = "spark.driver.extraClassPath"
_DEFAULTS = {
    "spark.app.name": "medallion",
    "spark.sql.catalog.spark_catalog": _CATALOG,
    "spark.ui.showConsoleProgress": "false",
    # Delta's default of 50 is sized for logs of millions of files.
    "spark.databricks.delta.snapshotPartitions": "2",
}
# Delta asks for older versions, on which Spark's resolver fails if Maven has cached only the POM.
_SHIPPED_WITH_SPARK = [
    "org.apache.hadoop:hadoop-client-runtime",
    "org.apache.parquet:parquet-hadoop",
    "org.slf4j:slf4j-api",
]
HOW_TO_ADD_DELTA = (
    f"Start it with --packages {DELTA} --conf spark.sql.extensions={_EXTENSION} "
    f"--conf spark.sql.catalog.spark_catalog={_CATALOG}"
)


def start_jvm(settings: Settings) -> SparkSession:
    """Starts a session, unless the process has one already, as on a managed platform."""
    with suppress(PySparkRuntimeError):  # there is none
        return SparkSession.active()
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise LoadError(
            "MEDALLION_ENGINE=spark needs Java 17 or 21. Install it, and put `java` on PATH or set "
            "JAVA_HOME. The embedded engine needs none."
        )
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    own = _users_settings()
    if _is_local(own):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)

    builder = SparkSession.builder
    for name, value in _DEFAULTS.items():
        builder = builder.config(name, own.get(name, value))
    for name, additions in _additions(settings, own).items():
        separator = os.pathsep if name == _CLASS_PATH else ","
        listed = [*filter(None, own.get(name, "").split(separator)), *additions]
        builder = builder.config(name, separator.join(dict.fromkeys(listed)))
    try:
        return builder.getOrCreate()
    except Exception as error:  # Py4J's errors share no base with PySpark's
        raise LoadError(
            f"Spark did not start; its own message is above. If it could not fetch {DELTA}, "
            "download that and its dependencies with Maven, and set MEDALLION_SPARK_JARS to their "
            f"folder. ({str(error).splitlines()[0][:200]})"
        ) from None


def _is_local(own: dict[str, str]) -> bool:
    master = own.get("spark.master", os.environ.get("MASTER", "local"))
    return master.partition("[")[0] == "local"


def _additions(settings: Settings, own: dict[str, str]) -> dict[str, list[str]]:
    """What we add to the settings that are lists."""
    additions = {"spark.sql.extensions": [_EXTENSION]}
    if settings.spark_jars:
        # Spark copies each of `spark.jars` at every start, and the AWS SDK is 700 MB.
        name = _CLASS_PATH if _is_local(own) else "spark.jars"
        return additions | {name: _local_jars(settings.spark_jars)}
    given = own.get("spark.jars.packages", "") + own.get("spark.jars", "")
    needed = {"delta-spark": DELTA}
    if settings.lakehouse.startswith("s3"):
        needed["hadoop-aws"] = HADOOP_AWS
    return additions | {
        "spark.jars.packages": [package for name, package in needed.items() if name not in given],
        "spark.jars.excludes": _SHIPPED_WITH_SPARK,
    }


def _local_jars(listed: str) -> list[str]:
    jars = []
    for path in map(Path, listed.split(",")):
        found = sorted(path.glob("*.jar")) if path.is_dir() else [path]
        if not found or not found[0].is_file():
            raise LoadError(f"MEDALLION_SPARK_JARS names {path}, where there is no JAR.")
        jars += [str(jar.resolve()) for jar in found]
    return jars


def _users_settings() -> dict[str, str]:
    """From spark-defaults.conf and PYSPARK_SUBMIT_ARGS, which a builder's would override."""
    home = os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent
    file = Path(os.environ.get("SPARK_CONF_DIR") or f"{home}/conf", "spark-defaults.conf")
    text = file.read_text() if file.is_file() else ""
    settings = dict(re.findall(r"(?m)^\s*(spark\.[^\s=]+)[ \t=]+(.*\S)", text))
    flags = {
        "--master": "spark.master",
        "--name": "spark.app.name",
        "--packages": "spark.jars.packages",
        "--exclude-packages": "spark.jars.excludes",
        "--jars": "spark.jars",
        "--driver-class-path": _CLASS_PATH,
    }
    for flag, value in pairwise(shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))):
        if flag == "--conf":
            name, _, value = value.partition("=")
            settings[name] = value
        elif flag in flags:
            settings[flags[flag]] = value
    return settings
