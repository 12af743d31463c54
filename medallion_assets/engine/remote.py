"""A session on a Spark Connect server."""

import os

from pyspark.sql import SparkSession

from medallion_assets.errors import LoadError

_PATIENCE_SECONDS = 10


def connect(url: str) -> SparkSession:
    import grpc
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    try:
        channel = DefaultChannelBuilder(url)
    except ValueError:  # its message would quote the token
        raise LoadError("MEDALLION_ENGINE is not of the form sc://HOST:PORT/;NAME=VALUE.") from None
    # PySpark itself would retry for ten minutes.
    with channel.toChannel() as probe:
        try:
            grpc.channel_ready_future(probe).result(timeout=_PATIENCE_SECONDS)
        except grpc.FutureTimeoutError:
            raise LoadError(
                f"No Spark Connect server answers at {channel.endpoint}. Start one, as with "
                "sbin/start-connect-server.sh, or change MEDALLION_ENGINE."
            ) from None
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    return ConnectSession.builder.channelBuilder(channel).create()  # type: ignore[return-value]
