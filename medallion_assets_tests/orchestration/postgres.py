"""A Postgres server of the test's own, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest


@contextmanager
def postgres_url():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    if not (control := shutil.which("pg_ctl") or next(reversed(installed), None)):
        pytest.skip("Postgres is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    password = secrets.token_hex()
    with TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            command = [control, "--silent", "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, timeout=60)

        pg_ctl("init", "-o", "--no-sync -U dagster -A scram-sha-256 --pwfile password -E UTF8")
        pg_ctl("start", "--log", f"{folder}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql+psycopg2://dagster:{password}@127.0.0.1:{port}/postgres"
        finally:
            pg_ctl("stop", "--mode", "immediate")
