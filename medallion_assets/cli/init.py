"""`medallion init`."""

import re
import shlex
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from medallion_assets.errors import MedallionError

_STARTER = Path(__file__).with_name("starter")
_TEMPLATE_SUFFIX = ".template"  # keeps packaging tools from acting on the starter's own settings
_TEMPLATE_START = date(2024, 11, 1)


def write_starter(directory: Path, start: date | None = None) -> None:
    """The samples are of `start` and the next day. By default they fill every partition."""
    shift = (start or datetime.now(UTC).date() - timedelta(days=1)) - _TEMPLATE_START

    def dated(text: str) -> str:
        return re.sub(r"\d{4}-\d\d-\d\d", lambda day: str(date.fromisoformat(day[0]) + shift), text)

    files = {
        directory / dated(str(source.relative_to(_STARTER))).removesuffix(_TEMPLATE_SUFFIX): source
        for source in _STARTER.rglob("*")
        if source.is_file()
    }
    if taken := sorted(str(target) for target in files if target.exists()):
        raise MedallionError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(dated(source.read_text(encoding="utf-8")).encode())
    steps = [f"cd {shlex.quote(str(directory))}", "medallion run", "medallion ui"]
    print("Wrote a starter project. Next:\n", *steps, sep="\n  ")
