"""Sail, running inside this process and reachable from nowhere else."""

import atexit
import errno
import functools
import gc
import os
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyspark.sql import SparkSession

from medallion_assets.errors import LoadError

_NEVER_IN_SECONDS = 10 * 365 * 24 * 3600
_NEVER_IN_GRPC_MILLISECONDS = 2**31 - 1
_PROBE_SECONDS = 5


def start_embedded() -> SparkSession:
    if not os.path.isdir("/dev/fd"):
        raise LoadError("The embedded engine needs Linux or macOS. On Windows, use WSL.")
    for name, value in _defaults().items():
        os.environ.setdefault(name, value)

    from pysail.spark import SparkConnectServer
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    server = SparkConnectServer("127.0.0.1", 0)
    server.start()
    assert server.listening_address
    host, port = server.listening_address
    channel = DefaultChannelBuilder(
        f"sc://{host}:{port}",
        [
            # The one connection can never be made again, so it must not idle out or go by a proxy.
            ("grpc.client_idle_timeout_ms", _NEVER_IN_GRPC_MILLISECONDS),
            ("grpc.enable_http_proxy", 0),
            # Or Sail gzips every answer, for a client in its own process.
            ("grpc.compression_enabled_algorithms_bitset", 1),
        ],
    )
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    spark = ConnectSession.builder.channelBuilder(channel).create()
    _ = spark.version  # connects
    _admit_nobody_else(port)
    if not _refuses_connections(host, port):
        spark.stop()
        server.stop()
        raise LoadError(
            "The embedded engine was stopped, since its port could not be closed and other "
            "processes on this machine could run code in it. Set MEDALLION_ENGINE=spark."
        )
    atexit.register(gc.freeze)  # or Python's last collection takes a tenth of a small run
    atexit.register(server.stop)
    atexit.register(spark.stop)
    return spark  # type: ignore[return-value]


@functools.cache
def plain_path(folder: str) -> str:
    """Sail cannot open a Delta table whose path holds a space, an accent or most punctuation."""
    if re.fullmatch(r"[\w./-]+", folder, re.ASCII):
        return folder
    private = tempfile.mkdtemp(prefix="medallion-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    os.symlink(folder, f"{private}/lakehouse")
    return f"{private}/lakehouse"


def _defaults() -> dict[str, str]:
    return {
        "RUST_LOG": "off",
        "SAIL_EXECUTION__BATCH_SIZE": "65536",
        "SAIL_PARQUET__SKIP_ARROW_METADATA": "true",
        "SAIL_PARQUET__STATISTICS_ENABLED": "chunk",
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
        "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(_memory() // 2),
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(_NEVER_IN_SECONDS),
    }


def _memory() -> int:
    """The machine's, or less in a container."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # the file is absent, or says "max"
        return min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def _admit_nobody_else(port: int) -> None:
    """Closes the server's listener, and any connection to it that is not this process's.

    The port has no authentication and runs whatever Python it is sent.
    """
    for descriptor, each in _own_sockets():
        if each.getsockname()[1] == port and _peer(each) is None:
            # Sail still owns the descriptor, so it is swapped for a dead one and not closed.
            with socket.socket() as unbound:
                os.dup2(unbound.fileno(), descriptor, inheritable=False)
    clients = {_address(each.getsockname()) for _, each in _own_sockets() if _peer(each)}
    for _, each in _own_sockets():
        if each.getsockname()[1] == port and _peer(each) not in clients:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


def _refuses_connections(host: str, port: int) -> bool:
    """Closing the port rests on how Sail and the system treat descriptors, which may change."""
    with socket.socket() as probe:
        probe.settimeout(_PROBE_SECONDS)
        return probe.connect_ex((host, port)) == errno.ECONNREFUSED


def _own_sockets() -> Iterator[tuple[int, socket.socket]]:
    for descriptor in map(int, os.listdir("/dev/fd")):
        try:
            each = socket.socket(fileno=descriptor)
        except OSError:
            continue
        try:
            if each.family in (socket.AF_INET, socket.AF_INET6):
                yield descriptor, each
        finally:
            each.detach()


def _peer(connection: socket.socket) -> tuple[str, int] | None:
    try:
        return _address(connection.getpeername())
    except OSError:
        return None


def _address(name: tuple[str, int]) -> tuple[str, int]:
    return name[0].removeprefix("::ffff:"), name[1]  # gRPC dials IPv4 from an IPv6 socket
