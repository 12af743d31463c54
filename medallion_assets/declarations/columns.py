"""A silver column: its type, and how to read it from text."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from medallion_assets.declarations.names import (
    LOAD_DATE,
    Names,
    as_tuple,
    require_choice,
    suggestion,
)
from medallion_assets.declarations.nested_types import split_nested
from medallion_assets.declarations.values import require_date
from medallion_assets.errors import DeclarationError

# Narrow integers wrap silently on the embedded engine, so every integer is 64-bit.
_TYPES = {
    **dict.fromkeys(["string", "str", "text", "varchar"], "string"),
    **dict.fromkeys(["bigint", "long", "int", "integer", "smallint", "tinyint"], "bigint"),
    **dict.fromkeys(["double", "float", "real"], "double"),
    **dict.fromkeys(["boolean", "bool"], "boolean"),
    **dict.fromkeys(["timestamp", "datetime"], "timestamp"),
    "date": "date",
}
NUMBERS = ("bigint", "decimal", "double")
TIMES = ("date", "timestamp")
COUNTED_FORMATS = ("excel", "epoch_days", "epoch_seconds", "epoch_millis", "epoch_micros")
NESTED = ("array", "struct", "map")
_KINDS_BY_OPTION = {
    "case": ("string",),
    "format": TIMES,
    "timezone": ("timestamp",),
    "decimal": NUMBERS,
}
_FORMAT_MISTAKES = {
    "Y": "Y is the year of a week. Write yyyy for the year",
    "D.*[ML]|[ML].*D": "D is the day of the year. Write dd for the day of the month",
    r"^[^HhKk]*m[^HhKk]*$|^[^ML]*(?:m\W*[dy]|[dy]\W*m)[^ML]*$": (
        "m is the minute. Write MM for the month"
    ),
    "^[^m]*[HhKk][:.]?M": "M is the month. Write mm for the minute",
    "E": "E is the weekday's name, which cannot be parsed. Without format=, it is passed over",
    "^[^s]*S": "S is a fraction of a second. Write ss for the second",
    "^[^a]*h[^a]*$": "h runs from 1 to 12. Write HH for 0 to 23, or add a for AM and PM",
}


@dataclass(frozen=True, kw_only=True)
class Column:
    type: str
    name: str = ""
    source: Names | None = None
    case: Literal["upper", "lower"] | None = None
    format: str | None = None
    timezone: str | None = None
    decimal: Literal[".", ","] | None = None
    optional: bool = False
    sensitive: bool = False
    since: str | date | None = None

    @property
    def kind(self) -> str:
        """The type without its parameters: `decimal` for `decimal(18,2)`."""
        return re.split(r"[(<]", self.type)[0]

    @property
    def headings(self) -> tuple[str, ...]:
        """What files call this column, the preferred name first."""
        return as_tuple(self.source or self.name)

    def is_required(self, load_date: date) -> bool:
        """Whether a file of that load date is unusable without this column."""
        return not self.optional and not (self.since and load_date.isoformat() < str(self.since))


def column(
    type: str,
    *,
    source: Names | None = None,
    case: Literal["upper", "lower"] | None = None,
    format: str | None = None,
    timezone: str | None = None,
    decimal: Literal[".", ","] | None = None,
    optional: bool = False,
    since: str | date | None = None,
    sensitive: bool = False,
) -> Column:
    """Describes a silver column that needs more than a type.

    Args:
        type: `string`, `bigint`, `decimal(p,s)`, `double`, `boolean`, `date` or `timestamp`;
            for JSON, also `array<...>`, `struct<name:...>` or `map<string,...>` of those.
        source: The column's name in the files, if it differs by more than case or punctuation.
            A path, such as `address.city` or `items[0].sku`, picks from JSON. Of a list of
            names, each row takes the first that has a value.
        case: Turns text to upper or lower case.
        format: A Spark datetime pattern, such as `dd/MM/yyyy`. For numbers: `excel`,
            `epoch_days`, `epoch_seconds`, `epoch_millis` or `epoch_micros`.
        timezone: The zone of timestamps that carry no offset. UTC if unset.
        decimal: The decimal mark.
        optional: A file may lack this column, which is then NULL.
        since: Files of earlier load dates may lack this column, which is then NULL.
        sensitive: Its values appear in no reason, sample, report, log or alert.
    """
    return Column(
        type=type,
        source=source,
        case=case,
        format=format,
        timezone=timezone,
        decimal=decimal,
        optional=optional,
        since=since,
        sensitive=sensitive,
    )


def named_column(name: str, declared: str | Column) -> Column:
    """Checks one entry of `columns=` and gives its type in canonical spelling."""
    given = declared if isinstance(declared, Column) else Column(type=declared)
    try:
        if not re.fullmatch(r"[^\W_]\w*", name) or name.casefold() == LOAD_DATE:
            raise DeclarationError(
                f"a name is made of letters, digits and inner underscores, and {LOAD_DATE} is "
                f'taken. Choose another, with ma.column(..., source="{name}").'
            )
        named = replace(
            given,
            name=name,
            type=_canonical_type(given.type),
            source=_canonical_source(given.source),
            since=None if given.since is None else require_date(given.since, "since"),
        )
        _check_options(named)
    except DeclarationError as error:
        raise DeclarationError(f'column "{name}": {error}') from None
    return named


def require_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        raise DeclarationError(
            f'timezone="{name}" is unknown. Use an IANA name, such as "Europe/Lisbon".'
        ) from None


def _canonical_type(declared: object) -> str:
    if not isinstance(declared, str):
        raise DeclarationError('give the type as text, such as "bigint", or use ma.column(...).')
    spelling = declared.lower().replace(" ", "")
    if spelling in _TYPES:
        return _TYPES[spelling]
    if spelling.startswith(NESTED):
        kind, members = split_nested(declared)
        inner = (f"{name}:" * bool(name) + _canonical_type(type_) for name, type_ in members)
        return f"{kind}<{'string,' * (kind == 'map')}{','.join(inner)}>"
    if spelling.startswith(("decimal", "numeric")):
        digits = re.fullmatch(r"\w{7}\((\d+),(\d+)\)", spelling)
        if digits and 0 < int(digits[1]) <= 38 and int(digits[2]) <= int(digits[1]):
            return f"decimal({int(digits[1])},{int(digits[2])})"
        raise DeclarationError(
            f'"{declared}" needs a precision of 1 to 38 and a scale within it, as in decimal(18,2).'
        )
    known = [*dict.fromkeys(_TYPES.values()), "decimal(18,2)"]
    raise DeclarationError(f'the type "{declared}" is unknown. {suggestion(declared, known)}')


def _canonical_source(source: object) -> Names | None:
    if source is None or isinstance(source, str):
        return source
    listed = tuple(source) if isinstance(source, list | tuple) else ()
    if not listed or not all(isinstance(each, str) and each for each in listed):
        raise DeclarationError('source= is a name, or a list such as ["email", "email_address"].')
    return listed if listed[1:] else listed[0]


def _check_options(declared: Column) -> None:
    for option, kinds in _KINDS_BY_OPTION.items():
        if getattr(declared, option) is not None and declared.kind not in kinds:
            raise DeclarationError(
                f"{option}= applies to {', '.join(kinds)}, not to {declared.type}. Remove it."
            )
    require_choice(declared.case, ["upper", "lower"], option="case")
    if declared.decimal not in (None, ".", ","):
        raise DeclarationError('decimal= is "." or ",".')
    if declared.timezone:
        require_timezone(declared.timezone)
    if declared.format and declared.format not in COUNTED_FORMATS:
        _check_format(declared.format)


def _check_format(pattern: str) -> None:
    """Engines accept a letter in the wrong case: `dd/mm/yyyy` would put every date in January."""
    if "%" in pattern:
        raise DeclarationError('format= takes a Spark pattern, such as "dd/MM/yyyy", not strftime.')
    letters = re.sub("'[^']*'", "'", pattern)
    if re.search("(?i)epoch|excel|unix|serial|milli|micro|second|days", letters):
        raise DeclarationError(
            f'format="{pattern}" is unknown. {suggestion(pattern, COUNTED_FORMATS)}'
        )
    for mistake, advice in _FORMAT_MISTAKES.items():
        if re.search(mistake, letters):
            raise DeclarationError(f'in format="{pattern}", {advice}.')
