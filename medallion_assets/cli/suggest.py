"""`medallion suggest`: a file's profile, as a module or as JSON."""

from dataclasses import asdict
from pathlib import Path

from medallion_assets.cli.output import show_json
from medallion_assets.suggest.module_text import module_text, table_name
from medallion_assets.suggest.profile import Profile, profile_file
from medallion_assets.suggest.rules import suggested_rules


def print_suggestion(file: Path, *, name: str | None, encoding: str | None, as_json: bool) -> None:
    profile = profile_file(file, name or table_name(file), encoding)
    module = module_text(profile, file)
    if as_json:
        show_json({"file": file.name, **_findings(profile), "module": module})
    else:
        print(module, end="")


def _findings(profile: Profile) -> dict[str, object]:
    columns = [
        {
            "name": column.name,
            "type": column.type,
            "source": column.source,
            "values": profile.facts[column.name].values,
            "mistyped": profile.facts[column.name].mistyped,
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
