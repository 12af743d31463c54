"""`medallion ui`."""

import os
import sys

from medallion_assets.cli.workspace import Workspace, dagster_home


def open_ui(workspace: Workspace, port: int) -> None:
    workspace.definitions()  # a mistake in them is plainer here than in the browser
    dagster_home()
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    arguments = ["dev", "--host", "127.0.0.1", "--port", str(port), *workspace.arguments]
    print(f"Dagster is starting at http://127.0.0.1:{port}", flush=True)
    os.execv(sys.executable, [sys.executable, "-W", "ignore", "-m", "dagster", *arguments])
