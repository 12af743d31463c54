"""When `medallion ui` refuses to start, and what it leaves behind."""

import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import dagster as dg
import pytest
from dagster._daemon.types import DaemonHeartbeat
from filelock import FileLock

from medallion_assets.cli import ui
from medallion_assets.orchestration import server

HOLDS_A_GROUP = """
from medallion_assets.cli.process_group import process_group

with process_group(["sh", "-c", "sh -c 'echo started; exec sleep 60'; :"]) as process:
    print("started\\n", end="", flush=True)
    process.wait()
"""


def refusal(port):
    command = [Path(sys.executable).with_name("medallion"), "ui", "--port", str(port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def test_a_busy_port_and_a_second_ui_are_refused(lake, starter):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        said = refusal(busy.getsockname()[1])
    assert "already in use. Choose another with --port" in said
    with FileLock(lake.root / "dagster/ui.lock"):
        assert "Another `medallion ui` runs" in refusal(0)


def test_only_a_daemon_that_still_beats_is_in_the_way(lake):
    def beat(daemon, ago=0):
        instance.add_daemon_heartbeat(DaemonHeartbeat(time.time() - ago, "SENSOR", daemon))

    with dg.DagsterInstance.get() as instance:
        instance.daemon_cursor_storage.set_cursor_values({server._OUR_DAEMON: "ours"})
        beat("ours")
        assert server.last_foreign_heartbeat() == 0
        beat("ended", ago=server.HEARTBEAT_SECONDS - 1)
        assert not ui._daemon_beats()
        beat("running")
        threading.Timer(0.9, beat, ["running"]).start()
        assert ui._daemon_beats()


@pytest.mark.skipif(not shutil.which("ps"), reason="there is no ps")
def test_the_daemon_of_dagster_dev_is_seen_at_once(lake):
    with dg.DagsterInstance.get() as instance:
        its_arguments = [
            "dagster._daemon",
            "run",
            "--instance-ref",
            dg.serialize_value(instance.get_ref()),
        ]
    with subprocess.Popen(["sh", "-c", "read line", *its_arguments], stdin=subprocess.PIPE):
        assert ui._dagster_dev_runs(lake.root / "dagster")
        assert not ui._dagster_dev_runs(lake.root / "dag")
    assert not ui._dagster_dev_runs(lake.root / "dagster")


def test_nothing_outlives_a_killed_process():
    with subprocess.Popen([sys.executable, "-c", HOLDS_A_GROUP], stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == holder.stdout.readline() == b"started\n"
        holder.kill()
        holder.communicate(timeout=20)  # the output ends with the last process that has it
