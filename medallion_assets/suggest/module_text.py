"""A profile as Python. Whatever came from the file passes through `_literal` or `_comment`."""

import keyword
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, date, datetime
from pathlib import Path

from medallion_assets.declarations.names import snake_case
from medallion_assets.declarations.wording import counted
from medallion_assets.sources.discovery import is_ignored
from medallion_assets.suggest.profile import Profile
from medallion_assets.suggest.rules import SuggestedRule, suggested_rules

_WIDTH = 100
_INDENT = " " * 4
_DATE = r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}"


def module_text(profile: Profile, file: Path) -> str:
    name = profile.table.name
    variable = f"{name}_table" if keyword.iskeyword(name) or name in ("ma", "defs") else name
    rules = [line for rule in suggested_rules(profile) for line in _rule(rule)]
    options = asdict(profile.table.source.options).items()
    reading = "".join(f", {option}={_literal(value)}" for option, value in options if value)
    arguments = [
        f"{_literal(name)},",
        f"source=ma.bronze({_literal(name)}, files={_literal(_glob(file))}{reading}),",
        "columns={",
        *_indented(list(_columns(profile))),
        "},",
        *_options(profile),
        *(["rules=[", *_indented(rules), "],"] if rules else []),
    ]
    lines = [
        '"""A first draft, from one file. Its rules only warn until you give them more to do."""',
        "",
        "import medallion_assets as ma",
        "",
        *_comment(" ".join(_summary(profile, file.name))),
        f"{variable} = ma.silver(",
        *_indented(arguments),
        ")",
        "",
        f'defs = ma.build_definitions([{variable}], start="{_start(file)}")',
    ]
    return "\n".join(lines) + "\n"


def table_name(file: Path) -> str:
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


def _summary(profile: Profile, file_name: str) -> Iterator[str]:
    yield f"From {counted(profile.rows, 'row')} of {file_name!r}."
    if profile.sampled:
        yield "A sample chose the types to try; they were checked, and all counted, on every row."
    if profile.malformed:
        yield f"Quarantine will also get {counted(profile.malformed, 'malformed row')}."
    if profile.table.source.options.pad_short_rows:
        yield "Some rows leave off their last fields, which pad_short_rows reads as empty."
    if profile.unsplit_by:
        yield (
            f"Only one column was found, though many lines hold {profile.unsplit_by!r}. If there "
            "are more, declare delimiter= or header_row= in ma.bronze."
        )
    if is_ignored(file_name):
        yield "Loads pass over hidden and unfinished files, so rename it, here too."
    if any(column.name.replace("_", "").isdigit() for column in profile.table.columns):
        yield "If the first row is no header, declare header=[...] in ma.bronze."


def _columns(profile: Profile) -> Iterator[str]:
    for column in profile.table.columns:
        facts = profile.facts[column.name]
        if note := profile.notes.get(column.name):
            yield from _comment(note)
        elif not facts.values:
            yield from _comment("Always empty, so its type is unknown.")
        if facts.mistyped:
            rows = counted(facts.mistyped, "row")
            yield from _comment(f"This quarantines {rows}, as for {facts.example!r}.")
        declared = _literal(column.type)
        if column.source:
            declared = f"ma.column({declared}, source={_literal(column.source)})"
        yield f"{_literal(column.name)}: {declared},"


def _options(profile: Profile) -> Iterator[str]:
    if spellings := profile.table.null_values:
        yield f"null_values={_literal(list(spellings))},  # as the file writes a missing value"
    if key := profile.table.key:
        yield f"# Unique in all {profile.rows:,} rows. A later row with the same key supersedes."
        yield f"key={_literal(list(key) if key[1:] else key[0])},"
    else:
        yield "# No key is evident. Declare key= if some columns identify a row."


def _rule(rule: SuggestedRule) -> list[str]:
    options = (f"{name}={_literal(value)}" for name, value in rule.options.items())
    arguments = ", ".join([*map(_literal, [rule.column, *rule.arguments]), *options])
    parts = [_literal(rule.name), f"ma.{rule.condition}({arguments})"]
    call = f"ma.expect({', '.join(parts)}),"
    room = _WIDTH - 2 * len(_INDENT)
    if len(line := f"{call}  # {rule.evidence}") <= room:
        return [line]
    broken = ["ma.expect(", *_indented([f"{part}," for part in parts]), "),"]
    return [*_comment(rule.evidence), *([call] if len(call) <= room else broken)]


def _indented(lines: list[str]) -> list[str]:
    return [_INDENT + line for line in lines]


def _comment(text: str) -> list[str]:
    width = _WIDTH - 2 * len(_INDENT) - len("# ")
    return [f"# {line}" for line in textwrap.wrap(_escaped(text), width, break_on_hyphens=False)]


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        return '"' + _escaped(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    return repr(value)


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
