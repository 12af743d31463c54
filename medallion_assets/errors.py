"""Errors whose message names the place, the cause and the way out."""

from datetime import date


class MedallionError(Exception):
    """Something a user can mend. The message is complete without a traceback.

    A message that quotes a file's content, or names that rows gave, comes with a `discreet` one,
    which takes its place near a sensitive column.
    """

    def __init__(self, message: str, *, discreet: str | None = None) -> None:
        super().__init__(message)
        self.discreet = discreet or message


class DeclarationError(MedallionError):
    """A table, column or rule is declared wrongly."""


class LoadError(MedallionError):
    """A load cannot go on. What was published before is untouched.

    `command` is the likeliest of the ways out that the message names.
    """

    def __init__(
        self, message: str, *, discreet: str | None = None, command: str | None = None
    ) -> None:
        super().__init__(message, discreet=discreet)
        self.command = command


class UnreadableFileError(MedallionError):
    """A landed file cannot be turned into rows. The message omits the file's name."""


class DamagedTableError(LoadError):
    """A table's rows, and the record of how they were made, no longer belong together."""

    def __init__(self, table: str, cause: str) -> None:
        command = f"medallion run --full-refresh --select '{table}*'"
        message = f"{cause}, so its rows cannot be trusted. Rebuild it with `{command}`."
        super().__init__(message, command=command)


class ConflictError(LoadError):
    """A writer on another machine is at work, or was first. The load may succeed in a moment."""


class HeldBackError(LoadError):
    """A gold table is not refreshed while the `table` above it is blocked."""

    def __init__(self, table: str, day: date, cause: str) -> None:
        self.table = table
        super().__init__(
            f"{table} is blocked on {day}. Mend that load and run it again. It stopped on: {cause}"
        )
