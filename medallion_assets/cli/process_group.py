"""Runs a command so that neither it nor anything that it starts outlives this process."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_SECONDS_TO_END = 10


@contextmanager
def process_group(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(command, start_new_session=True, **options)
    # The keeper's input ends with this process, even if that is killed and can tell nobody.
    keeper = subprocess.Popen(
        [sys.executable, "-I", __file__, str(process.pid)],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        threading.Thread(target=process.wait, daemon=True).start()  # or it stays in its group
        _end(process.pid)
        keeper.kill()
        keeper.communicate()


def _end(group: int) -> None:
    """As Ctrl-C does, which lets a run record that it was stopped. Then by force."""
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of dead processes
        os.killpg(group, signal.SIGINT)
        deadline = time.monotonic() + _SECONDS_TO_END
        while time.monotonic() < deadline:
            time.sleep(0.1)
            os.killpg(group, 0)
        os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.read()
    _end(int(sys.argv[1]))
