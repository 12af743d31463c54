"""The names of our own columns and checks, and how users' names are compared."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from medallion_assets.errors import DeclarationError

LOAD_DATE = "load_date"
ROW_ID = "_row_id"
SOURCE_FILE = "_source_file"
SOURCE_ROW = "_source_row"
LOADED_AT = "_loaded_at"
DELIVERY = "_delivery"
RAW_TEXT = "_raw_text"
FAULT = "_fault"
PROCESSED_AT = "_processed_at"
QUALITY_STATUS = "_quality_status"
WARNINGS = "_warnings"
RULES = "_rules"
REASON = "_reason"
MASK = "***"  # stands for a sensitive value
DISCARDED = "_discarded"
MISTYPED = "_mistyped"
VERSIONS = "_versions"
NOT_CALCULATED = "#NOT_CALCULATED!"  # stands in bronze for a formula that has no result
CALCULATE_IT = "was not calculated. Open the file in a spreadsheet, recalculate it and save it"

FILES_CHECK = "files"
TYPES_CHECK = "types"
KEY_CHECK = "key"
KEY_CONFLICTS_CHECK = "key_conflicts"
ACCOUNTING_CHECK = "row_accounting"
MAX_REJECTED_CHECK = "max_rejected"
SNAPSHOT_CHECK = "whole_snapshot"
MAX_LOSS_CHECK = "max_loss"
HEADINGS_CHECK = "same_headings"
COPIES_CHECK = "skipped_copies"
LATEST_FILE_CHECK = "latest_file"
DISCARDED_RULE = "discarded"

Names = str | Sequence[str]


def as_tuple(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def file_id(digest: str) -> str:
    """The part of a `_row_id` that comes before the hyphen and the row's number."""
    return digest[:16]


def file_of(row_id: str) -> str:
    return row_id.partition("-")[0]


def bronze_row_id(row_id: str) -> str:
    """Without the suffix by which silver tells apart rows of the same bytes."""
    return "-".join(row_id.split("-")[:2])


def snake_case(name: str) -> str:
    """`Unit Price (€)` becomes `unit_price`, `orderID` `order_id` and `Ação` `acao`."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    composed = unicodedata.normalize("NFC", unaccented)
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", composed)
    # Marks are letters in scripts such as Devanagari and Thai, though `\w` leaves them out.
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in spaced.casefold())
    return "_".join("".join(letters).split())


def match_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, accents or punctuation."""
    return snake_case(name).replace("_", "")


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    by_key = {match_key(candidate): candidate for candidate in candidates}
    close = difflib.get_close_matches(match_key(name), by_key, n=1, cutoff=0.6)
    return by_key[close[0]] if close else None


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """The sentence that follows an unknown name."""
    known = [candidate for candidate in candidates if not candidate.startswith("_")]
    guess = nearest(name, known)
    return f'Did you mean "{guess}"?' if guess else f"Choose from: {', '.join(known)}."


def first_few(names: Sequence[str], most: int = 5) -> str:
    """As in "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return ", ".join(names[:most]) + more


def resolve(names: Iterable[str], columns: Sequence[str], *, role: str) -> list[str]:
    """Each name as `columns` spells it."""
    spelling = {column.casefold(): column for column in columns}
    for name in names:
        if name.casefold() not in spelling:
            lack = f'{role} names no column "{name}".'
            raise DeclarationError(f"{lack} {suggestion(name, columns)}", discreet=lack)
    return [spelling[name.casefold()] for name in names]


def quoted(name: str) -> str:
    """The name as an identifier that neither SQL nor `F.col` takes apart."""
    return "`" + name.replace("`", "``") + "`"


def require_identifier(name: object, *, role: str) -> None:
    """Tables and rules become Dagster names and folder names."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise DeclarationError(
            f"{name!r} cannot name a {role}. Start with a letter, and use only letters, digits "
            "and underscores."
        )


def require_choice(value: str | None, choices: Sequence[str], *, option: str) -> None:
    if value is not None and value not in choices:
        raise DeclarationError(f"{option}={value!r} is unknown. {suggestion(str(value), choices)}")
