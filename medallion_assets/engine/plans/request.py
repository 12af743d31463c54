"""The fingerprint of a plan, for JVM and Spark Connect sessions alike."""

import hashlib
import pickle
import re
from collections import defaultdict
from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.exact_json import exact_json
from medallion_assets.declarations.python_logic import python_logic

_INPUT = "_medallion_input_"
_CLOCK = re.compile(
    r"\b(current_(date|time|timestamp)|localtimestamp)\b|\b(now|curdate|unix_timestamp)\s*\(\s*\)"
    r"|\b(date|timestamp)\s*'(now|today|yesterday|tomorrow)'",
    re.IGNORECASE,
)
# The views behind `spark.sql("... {rows}", rows=rows)` have random names.
GENERATED_VIEW = re.compile(r"_pyspark_(?:connect_temp_view_)?[0-9a-f]{32}")


def as_input(frame: DataFrame, position: int | str) -> DataFrame:
    """Marks where the user's logic begins: what lies beneath is no part of its request."""
    return frame.alias(f"{_INPUT}{position}")


def is_input(alias: str | None, position: int | str = "") -> bool:
    pattern = f"{_INPUT}{position}" if position != "" else rf"{_INPUT}\w+"
    return bool(re.fullmatch(pattern, alias or ""))


def sql_reads_clock(sql: str) -> bool:
    return bool(_CLOCK.search(sql))


def is_drawn_seed(seed: object) -> bool:
    """PySpark draws a 64-bit seed where none is given, and people choose small ones."""
    return isinstance(seed, int) and abs(seed) > 2**32


@dataclass
class Request:
    """What a plan asks of the engine, in terms that are the same in every process.

    Attributes:
        complete: False if it reads something that the digest leaves out.
        names_views: It names a temporary view, which Spark Connect looks up only when it runs.
    """

    digest: str = ""
    complete: bool = True
    reads_clock: bool = False
    names_views: bool = False
    _numbers: defaultdict[str, dict[object, int]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, part: object) -> None:
        self.digest = hashlib.sha256(repr((self.digest, part)).encode()).hexdigest()

    def number(self, kind: str, name: object) -> int:
        """Generated names and ids are numbered in the order in which they are met."""
        numbers = self._numbers[kind]
        return numbers.setdefault(name, len(numbers))

    def with_views_numbered(self, text: str) -> str:
        return GENERATED_VIEW.sub(lambda found: f"view{self.number('view', found[0])}", text)

    def udf(self, pickled: bytes) -> str:
        """A pickle holds file paths and line numbers, and of imported code only the name."""
        logic = python_logic(pickle.loads(pickled))
        self.complete &= logic.complete
        self.reads_clock |= logic.reads_clock
        return logic.digest


def content(frame: DataFrame) -> str:
    """A hash of the rows of a file or table that the user's function reads by itself."""
    values = F.xxhash64(exact_json(F.struct("*"), frame.schema)).cast("decimal(28,0)")
    return repr((frame.dtypes, *frame.select(F.sum(values), F.count(F.lit(1))).collect()[0]))
