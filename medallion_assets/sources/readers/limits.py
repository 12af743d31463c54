"""Sizes well above real use, past which a file is refused before it can exhaust memory."""

from medallion_assets.errors import UnreadableFileError

MEGABYTE = 1 << 20
ROW_BYTES = 16 * MEGABYTE  # so also of one field
COLUMNS = 2_000
JSON_DEPTH = 100
SHEET_CELLS = 200_000_000  # filled rows times columns
WHOLE_FILE_BYTES = 512 * MEGABYTE  # of a file that cannot be streamed
WORKBOOK_SETTINGS_BYTES = 32 * MEGABYTE  # of an xlsx's styles, or its list of sheets
EXPANSION = 200
EXPANDED_BYTES_ALWAYS_ALLOWED = 256 * MEGABYTE


def require_row_size(size: int) -> None:
    if size > ROW_BYTES:
        raise UnreadableFileError(
            f"a row or field is longer than the limit of {ROW_BYTES // MEGABYTE} MB."
        )


def require_column_count(count: int) -> None:
    if count > COLUMNS:
        raise UnreadableFileError(f"it has more columns than the limit of {COLUMNS:,}.")


def require_expansion(expanded: int, stored: int) -> None:
    if expanded > max(EXPANDED_BYTES_ALWAYS_ALLOWED, EXPANSION * stored):
        raise UnreadableFileError(
            f"it unpacks to more than the limit of {EXPANSION} times its size. "
            "If that is right, deliver it unpacked."
        )


def require_json_depth(depth: int) -> None:
    if depth > JSON_DEPTH:
        raise UnreadableFileError(f"it nests deeper than the limit of {JSON_DEPTH} levels.")


def require_sheet_size(cells: int) -> None:
    if cells > SHEET_CELLS:
        raise UnreadableFileError(
            f"its sheet spans more than the limit of {SHEET_CELLS:,} cells. Deliver it as CSV."
        )


def require_fit_in_memory(size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise UnreadableFileError(
            f"it must be held whole, and is over the limit of {WHOLE_FILE_BYTES // MEGABYTE} MB."
        )


def require_settings_size(size: int) -> None:
    if size > WORKBOOK_SETTINGS_BYTES:
        raise UnreadableFileError(
            f"its styles or names are over the limit of {WORKBOOK_SETTINGS_BYTES // MEGABYTE} MB. "
            "Copy its values to a new workbook."
        )
