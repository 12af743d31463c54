"""`medallion report`."""

from medallion_assets.cli.options import show_error
from medallion_assets.cli.output import say, show_json
from medallion_assets.cli.run import open_launcher
from medallion_assets.cli.workspace import Workspace


def build_reports(workspace: Workspace, *, as_json: bool) -> bool:
    """Whether every report was built. One that fails does not stop the others."""
    paths, errors = open_launcher(workspace).build_reports()
    if as_json:
        show_json({"reports": paths, "errors": errors})
    else:
        for path in paths.values():
            say(path)
        for error in errors:
            show_error(error)
    return not errors
