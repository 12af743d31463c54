import errno
import subprocess
import sys
from dataclasses import replace

import pytest

import medallion_assets as ma
from medallion_assets.engine.session import session

KNOCK = "import socket, sys; print(socket.socket().connect_ex(('127.0.0.1', int(sys.argv[1]))))"
START_WITH_OPEN_PORT = """
from medallion_assets.engine import embedded
embedded._admit_nobody_else = lambda port: None
embedded.start_embedded()
"""


@pytest.mark.embedded_only
def test_no_other_process_can_connect_while_the_session_works(lake):
    spark = session(lake.settings)
    port = spark.client._builder.endpoint.rsplit(":", 1)[1]
    answer = subprocess.check_output([sys.executable, "-c", KNOCK, port], timeout=20)
    assert int(answer) == errno.ECONNREFUSED
    assert spark.range(3).count() == 3


@pytest.mark.embedded_only
def test_the_engine_does_not_start_if_its_port_stays_open():
    command = [sys.executable, "-c", START_WITH_OPEN_PORT]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "its port could not be closed" in ended.stderr


def test_an_unknown_engine_is_named(lake):
    with pytest.raises(ma.MedallionError, match='MEDALLION_ENGINE="duckdb"'):
        session(replace(lake.settings, engine="duckdb"))
