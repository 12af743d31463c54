"""The errors of engines and stores, in plain words and without secrets."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from deltalake.exceptions import DeltaError
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from medallion_assets.declarations.names import suggestion
from medallion_assets.declarations.origin import place
from medallion_assets.engine.jvm import HADOOP_AWS, HOW_TO_ADD_DELTA
from medallion_assets.engine.parity import SIGNATURE, WIDEN
from medallion_assets.errors import LoadError
from medallion_assets.storage.credentials import redact

ENGINE_ERRORS = (PySparkException, Py4JError)
_UNKNOWN_COLUMN = re.compile(r'Identifier\("([^"]+)"\)\]\) is missing|name `([^`]+)` cannot be')
_SYNTAX_ERROR = re.compile(
    r"found (.+?)(?: at \d+:\d+)? expected|Syntax error at or near ([^\n:.]+)"
)
_OVERFLOW = re.compile(rf"{SIGNATURE}(.*?): (a result overflows (?:\w*int|decimal\(\d+,\d+\)))")
_FRAME = re.compile(r'File "([^"\n]+\.py)", line (\d+), in ')
WITHHELD = (
    "Its message is withheld, as it may quote a sensitive value; to see it, call the function on "
    "the table in a private session."
)
_REMEDIES = {
    "No space left on device": (
        "the disk is full (No space left on device). Make room, and run the load again."
    ),
    "find the data source: delta|DELTA_CONFIGURE_SPARK_SESSION|find catalog plugin class": (
        f"Spark runs without Delta. {HOW_TO_ADD_DELTA}"
    ),
    "Resources exhausted": (
        "a join outgrew the embedded engine's memory. Set SAIL_OPTIMIZER__PREFER_HASH_JOIN=false, "
        "which spills to disk but is slower, or use MEDALLION_ENGINE=spark."
    ),
    "is too large to store in a Decimal|Arithmetic overflow|Can't cast value .* to type Int": (
        f"a result overflows its type. {WIDEN}"
    ),
    "S3AFileSystem not found": f"Spark cannot reach S3. Add {HADOOP_AWS} to its packages or JARs.",
    r"(?s)Python worker.*No module named '(medallion_assets|pyarrow|pandas|numpy|obstore)": (
        "the executors lack our code. Install medallion-assets in the Python that they run, and "
        "name that in PYSPARK_PYTHON."
    ),
}


def explain(error: Exception, columns: Sequence[str] = ()) -> str:
    message = str(error).strip()
    if remedy := _remedy(message):
        return remedy
    if own := re.search(rf"{SIGNATURE}.*", message):
        return own[0]
    if unknown := _UNKNOWN_COLUMN.search(message):
        name = unknown[1] or unknown[2]
        hint = f" {suggestion(name, columns)}" if columns else ""
        return f'there is no column "{name}".{hint}'
    if syntax := _SYNTAX_ERROR.search(message):
        return f"it does not parse at {syntax[1] or syntax[2]}. Write it as Spark SQL."
    if raised_by_us := re.search(r"medallion_assets\.errors\.\w+: (.*)", message):
        return raised_by_us[1]
    if "in awaitResult" in message and (causes := re.findall(r"(?m)^Caused by: (.*)", message)):
        return str(causes[-1][:1000])
    return re.split(r"\n\nJVM stacktrace|\n\tat ", message)[0][:1000]


def explain_discreetly(error: Exception, columns: Collection[str]) -> str:
    """Without the engine's own message, which may quote a value. It may name `columns`."""
    message = str(error)
    if overflow := _OVERFLOW.search(message):
        # It quotes the user's code, whose constants and names may have been fetched from rows.
        words = re.split(r"(\w+\(|[(), ])", re.sub(r"'.*'|\".*\"", "...", overflow[1]))
        known = {*map(str.casefold, columns), *"+-*/(), ", ""}
        code = (w if w.casefold() in known or w.endswith("(") else "..." for w in words)
        return f"{SIGNATURE}{''.join(code)}: {overflow[2]}. {WIDEN}"
    if remedy := _remedy(message):
        return remedy
    frames = [each for each in _FRAME.findall(message) if not re.search("pys(park|ail)", each[0])]
    raised = re.search(r"(?m)^(?:[\w.]+\.)?([A-Z]\w*(?:Error|Exception)): ", message)
    if frames and raised:
        own = [each for each in frames if "/lib/python" not in each[0]]
        file, line = (own or frames)[-1]
        return f"{place(file, int(line))} raised {raised[1]}. {WITHHELD}"
    return f"the engine raised {type(error).__name__}. {WITHHELD}"


def _remedy(message: str) -> str | None:
    return next((way for symptom, way in _REMEDIES.items() if re.search(symptom, message)), None)


@contextmanager
def explained(credentials: Mapping[str, str]) -> Iterator[None]:
    """Turns the errors of engines, stores and disks into a `LoadError`."""
    try:
        yield
    except (*ENGINE_ERRORS, DeltaError, OSError) as error:
        raise LoadError(redact(explain(error), credentials)) from None
