"""`medallion ui`."""

import os
import pickle
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from medallion_assets.cli.process_group import process_group
from medallion_assets.cli.workspace import Workspace, dagster_home
from medallion_assets.declarations.groups import asset_groups
from medallion_assets.declarations.project import Project
from medallion_assets.errors import MedallionError

_HOST = "127.0.0.1"
_SERVER = "medallion_assets.orchestration.server"


def open_ui(workspace: Workspace, port: int) -> None:
    home = dagster_home()
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell's `&` would have the first ignored
        signal.signal(stop, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), FileLock(home / "ui.lock", timeout=0):
            _serve(workspace, port, home)
    except Timeout:
        raise MedallionError(
            f"Another `medallion ui` runs on {home}, and two would launch every load twice. "
            "Use that one, or stop it first."
        ) from None


def _serve(workspace: Workspace, port: int, home: Path) -> None:
    os.environ |= {"DAGSTER_DISABLE_TELEMETRY": "1", "DAGSTER_IS_DEV_CLI": "1"}
    log = home / "ui.log"
    with _listen(port) as listener:
        run = workspace.run()  # a mistake in the definitions is plainer here than in the browser
        if _dagster_dev_runs(home) or _daemon_beats():
            raise MedallionError(
                f"A Dagster daemon runs on {home}, and two would launch every load twice. "
                "Stop its `dagster dev`, `dg dev` or `dagster-daemon` first."
            )
        port = listener.getsockname()[1]
        arguments = (listener.fileno(), workspace.file, workspace.module, run.settings)
        print(f"Dagster is starting. Its log is {log}", flush=True)
        with (
            log.open("wb") as output,
            process_group(
                [sys.executable, "-P", "-W", "ignore", "-m", _SERVER],
                stdin=subprocess.PIPE,  # others can read a command line, and these hold credentials
                stdout=output,
                stderr=output,
                pass_fds=[listener.fileno()],
            ) as server,
        ):
            assert server.stdin
            listener.close()
            with suppress(ConnectionError), closing(HTTPConnection(_HOST, port)) as connection:
                with server.stdin:
                    pickle.dump(arguments, server.stdin)
                connection.request("GET", "/server_info")
                connection.getresponse()  # waits for the server, and fails if that ends
                print(_guide(f"http://{_HOST}:{port}", run.project), flush=True)
            server.wait()
    raise MedallionError(f"Dagster has stopped unasked. See {log}, and start it again.")


def _guide(address: str, project: Project) -> str:
    lineage = f"{address}/asset-groups"
    groups = sorted(set(asset_groups(project).values()))
    pipeline = next((table.group for table in project.tables if table.group), None)
    # Dagster closes every group, unless there is only one. Open, several pipelines fit no screen.
    opened = "" if pipeline else "?expanded=" + ",".join(f"global@global:{g}" for g in groups)
    steps = {"See the tables": lineage + opened}
    if pipeline and groups[1:]:
        steps["Open a pipeline"] = f"{lineage}~group:" + quote(f'"{pipeline}"', safe="")
    steps |= {
        "Load what waits": "Jobs > load_waiting > Launchpad > Launch Run, as `medallion run` does",
        "Check a table": "Catalog > the table > Checks",
        "Quality report": f"{address}/report/quality.html",
    }
    lines = (f"  {step:17}{where}" for step, where in steps.items())
    return "\n".join(["Dagster is ready. Ctrl-C stops it.\n", *lines])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        raise MedallionError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0).lower()}. "
            "Choose another with --port, or let --port 0 find a free one."
        ) from None


def _dagster_dev_runs(home: Path) -> bool:
    """Its daemon's command line holds the settings, and so the folder."""
    with suppress(OSError):  # a container may have no ps
        listed = subprocess.run(["ps", "-Awwo", "args"], capture_output=True).stdout
        return bool(
            re.search(rf"dagster\._daemon run .* {re.escape(str(home))}[/\\]", os.fsdecode(listed))
        )
    return False


def _daemon_beats() -> bool:
    """Only a further heartbeat tells a daemon that runs from one that has just ended."""
    from medallion_assets.orchestration.server import HEARTBEAT_SECONDS, last_foreign_heartbeat

    last = last_foreign_heartbeat()
    deadline = min(last, time.time()) + HEARTBEAT_SECONDS
    if (left := deadline - time.time()) > 0:
        print(f"Another daemon was just here. Waiting {left:.0f} s to see if it ended.", flush=True)
    while time.time() < deadline:
        time.sleep(1)
        if last_foreign_heartbeat() != last:
            return True
    return False
