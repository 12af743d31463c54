"""What all commands share."""

import atexit
import functools
import gc
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ParamSpec

import typer

from medallion_assets.errors import MedallionError

Arguments = ParamSpec("Arguments")

File = Annotated[
    Path | None, typer.Option("--file", "-f", help="The Python file with the definitions.")
]
Module = Annotated[
    str | None,
    typer.Option("--module", "-m", help="Their module. Default: [tool.dagster] in pyproject.toml."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TableName = Annotated[str, typer.Argument(help="Such as orders, or silver/orders.")]


def date_option(help: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


def existing_file(help: str) -> Any:
    return typer.Argument(exists=True, dir_okay=False, resolve_path=True, metavar="FILE", help=help)


def finish(succeeded: bool) -> None:
    raise typer.Exit(0 if succeeded else 1)


def command(
    app: typer.Typer, *, example: str, name: str | None = None
) -> Callable[[Callable[Arguments, None]], object]:
    """Registers a command whose help ends with an example, and whose errors are one message."""

    def register(function: Callable[Arguments, None]) -> object:
        @functools.wraps(function)
        def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            _spare_the_collector()
            try:
                function(*args, **kwargs)
            except (MedallionError, OSError) as error:
                show_error(str(error))
                raise typer.Exit(1) from None

        return app.command(name, epilog=f"\b\nExample:\n  {example}")(guarded)

    return register


@functools.cache
def _spare_the_collector() -> None:
    """Searching Dagster's modules for garbage, as they load and at exit, slows a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def show_error(text: str) -> None:
    typer.secho(f"Error: {printable(text)}", fg="red", err=True)


def printable(text: str) -> str:
    """Text from files must not steer the terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
