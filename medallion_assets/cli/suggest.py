"""`medallion suggest`: a file's profile, as a module or as JSON."""

import re
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, date, datetime
from pathlib import Path

from medallion_assets.cli.output import show_json
from medallion_assets.declarations.names import snake_case
from medallion_assets.suggest.module_text import module_text
from medallion_assets.suggest.profile import Profile, profile_file
from medallion_assets.suggest.rules import suggested_rules

_DATE = r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}"


def print_suggestion(file: Path, *, name: str | None, encoding: str | None, as_json: bool) -> None:
    profile = profile_file(file, name or _table_name(file), encoding)
    module = module_text(profile, file.name, files=_glob(file), start=_start(file))
    if as_json:
        show_json({"file": file.name, **_findings(profile), "module": module})
    else:
        print(module, end="")


def _table_name(file: Path) -> str:
    stem = snake_case(re.sub(_DATE, "", file.name.partition(".")[0]))
    return re.sub("[^a-z0-9_]", "", stem).lstrip("0123456789_").rstrip("_") or "records"


def _glob(file: Path) -> str:
    """The same name in any folder, and with any date in place of its own."""
    literal = re.sub(r"[*?\[{]", r"[\g<0>]", file.name).replace("\\", "?")
    return "**/" + re.sub(_DATE, "????-??-??", literal)


def _start(file: Path) -> date:
    """A file that is dated before the start would not be loaded."""
    days = [datetime.now(UTC).date()]
    for text in re.findall(_DATE, str(file)):
        with suppress(ValueError):
            days.append(date.fromisoformat(text))
    return min(days)


def _findings(profile: Profile) -> dict[str, object]:
    columns = [
        {
            "name": column.name,
            "type": column.type,
            "source": column.source,
            "values": profile.facts[column.name].values,
            "mistyped": unfit.count if (unfit := profile.mistyped.get(column.name)) else 0,
            "min": profile.facts[column.name].least,
            "max": profile.facts[column.name].greatest,
            "note": profile.notes.get(column.name),
        }
        for column in profile.table.columns
    ]
    return {
        "name": profile.table.name,
        "rows": profile.rows,
        "malformed": profile.malformed,
        "sampled": profile.sampled,
        "pad_short_rows": profile.table.source.options.pad_short_rows,
        "unsplit_by": profile.unsplit_by,
        "columns": columns,
        "key": profile.table.key,
        "null_values": profile.table.null_values or (),
        "rules": [asdict(rule) for rule in suggested_rules(profile)],
    }
