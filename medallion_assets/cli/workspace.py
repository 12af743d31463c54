"""Finds the user's project folder and definitions, as Dagster's own commands do."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import tomllib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Self

from medallion_assets.errors import DeclarationError, MedallionError

if TYPE_CHECKING:
    import dagster as dg

    from medallion_assets.loads.run import Run

_DAGSTER_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2  # each run has an engine that uses every core
"""


@dataclass(frozen=True)
class Workspace:
    """Has a `file` or a `module`."""

    file: Path | None
    module: str | None
    called_from: Path

    @classmethod
    def find(cls, file: Path | None, module: str | None) -> Self:
        """Without `file` or `module`, moves to the folder whose pyproject.toml names the module."""
        from dotenv import load_dotenv

        if file and module:
            raise MedallionError("Give -f or -m, not both.")
        if file and not file.is_file():
            raise MedallionError(f"There is no file {file}.")
        called_from = Path.cwd()
        if not file and not module:
            root, module = _configured_module()
            os.chdir(root)
        load_dotenv(".env")
        return cls(file and file.resolve(), module, called_from)

    def definitions(self) -> dg.Definitions:
        with self._explaining():
            members = vars(self.imported())

        import dagster as dg

        from medallion_assets.orchestration.runtime import RESOURCE

        for value in (members.get("defs"), *reversed(members.values())):
            lazy = type(value).__name__ == "LazyDefinitions"
            with self._explaining():
                found = value() if lazy and callable(value) else value
            if isinstance(found, dg.Definitions) and RESOURCE in (found.resources or {}):
                return found
        raise MedallionError(
            f"{self.file or self.module} has no definitions. "
            'Add: defs = ma.build_definitions([...], start="YYYY-MM-DD")'
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except MedallionError:
            raise
        except Exception as error:
            name = self.file.name if self.file else self.module
            raise DeclarationError(f"{name} cannot be imported:\n{_users_part(error)}") from None

    def run(self) -> Run:
        """For commands that launch nothing, and so need no Dagster history."""
        from medallion_assets.loads.run import Run
        from medallion_assets.orchestration.runtime import RESOURCE

        return Run((self.definitions().resources or {})[RESOURCE].project)

    def imported(self) -> ModuleType:
        sys.path[:0] = [os.getcwd(), *([str(self.file.parent)] if self.file else [])]
        if self.file:
            spec = importlib.util.spec_from_file_location(self.file.stem, self.file)
            if spec is None or spec.loader is None:
                raise MedallionError(f"{self.file} is not a Python file.")
            module = importlib.util.module_from_spec(spec)
            sys.modules.setdefault(spec.name, module)
            spec.loader.exec_module(module)
            return module
        try:
            return importlib.import_module(str(self.module))
        except ModuleNotFoundError as error:
            if not f"{self.module}.".startswith(f"{error.name}."):
                raise
            raise MedallionError(f'There is no module "{self.module}" here.') from None


def _users_part(error: Exception) -> str:
    """The traceback, without the frames that lead into the user's module."""
    trace = traceback.TracebackException.from_exception(error)
    ours = (__file__, importlib.__file__)
    frames = [f for f in trace.stack if f.filename not in ours and "<frozen" not in f.filename]
    said = list(trace.format_exception_only())
    if frames and _is_pysparks(frames[-1]) and _wants_a_session(error, frames[-1]):
        from medallion_assets.declarations.rules import COLUMN_FORMS

        frames = [frame for frame in frames if not _is_pysparks(frame)]
        said = [
            f"A Column cannot be built at import, before the engine starts. {COLUMN_FORMS} "
            "Build any other Column or Window inside the function that uses it."
        ]
    return "".join([*traceback.format_list(frames), *said]).rstrip()


def _is_pysparks(frame: traceback.FrameSummary) -> bool:
    return f"{os.sep}pyspark{os.sep}" in frame.filename


def _wants_a_session(error: Exception, raised_at: traceback.FrameSummary) -> bool:
    """Most of PySpark's functions say so with a bare assertion."""
    asserted = isinstance(error, AssertionError) and "_active_spark_context" in str(raised_at.line)
    return asserted or "SESSION_OR_CONTEXT_NOT_EXISTS" in str(error)


def dagster_home() -> Path:
    """`DAGSTER_HOME`, or else `.dagster` in the project, with telemetry off."""
    if not os.environ.get("DAGSTER_HOME"):
        os.environ["DAGSTER_HOME"] = str(Path(".dagster").resolve())
    home = Path(os.environ["DAGSTER_HOME"]).expanduser()
    home.mkdir(parents=True, exist_ok=True)
    if not (home / "dagster.yaml").exists():
        (home / "dagster.yaml").write_text(_DAGSTER_SETTINGS)
    return home


def _configured_module() -> tuple[Path, str]:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (settings := folder / "pyproject.toml").is_file():
            try:
                tools = tomllib.loads(settings.read_text(encoding="utf-8-sig")).get("tool", {})
            except tomllib.TOMLDecodeError as error:
                raise MedallionError(f"{settings}: {error}") from None
            if module := tools.get("dagster", {}).get("module_name"):
                return folder, module
    raise MedallionError(
        "No definitions found. Give -f FILE or -m MODULE, set module_name under [tool.dagster] "
        "in pyproject.toml, or start a project with `medallion init DIR`."
    )
