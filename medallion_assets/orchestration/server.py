"""The process behind `medallion ui`: Dagster's web server and daemon, and the reports.

`dagster dev` can add no route. The parts that it is made of are not public, and only this file
uses them.
"""

import asyncio
import pickle
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg
import uvicorn
from dagster._cli.workspace.cli_target import workspace_opts_to_load_target
from dagster._core.errors import DagsterUserCodeUnreachableError
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._daemon import controller
from dagster._utils.log import configure_loggers
from dagster_shared.cli import WorkspaceOpts

from medallion_assets.orchestration.report_pages import ReportPages
from medallion_assets.settings import Settings

HEARTBEAT_SECONDS = controller.DEFAULT_HEARTBEAT_INTERVAL_SECONDS + 10  # it beats between tasks
_OUR_DAEMON = "medallion/ui_daemon"


def last_foreign_heartbeat() -> float:
    """The Unix time of the last sign of a daemon that `medallion ui` did not start, or 0."""
    with dg.DagsterInstance.get() as instance:
        ours = instance.daemon_cursor_storage.get_cursor_values({_OUR_DAEMON}).values()
        beats = instance.get_daemon_heartbeats().values()
    return max((beat.timestamp for beat in beats if beat.daemon_id not in ours), default=0)


def serve(listener: int, file: Path | None, module: str | None, settings: Settings) -> None:
    """Until it is interrupted, or a part of the daemon dies."""
    configure_loggers()
    code = (
        WorkspaceOpts(python_file=[str(file)]) if file else WorkspaceOpts(module_name=[str(module)])
    )
    with (
        dg.DagsterInstance.get() as instance,
        WorkspaceProcessContext(
            instance, workspace_opts_to_load_target(code), dg.__version__
        ) as context,
        controller.DagsterDaemonController(
            context, controller.create_daemons_from_instance(instance)
        ) as daemon,
    ):
        instance.daemon_cursor_storage.set_cursor_values({_OUR_DAEMON: daemon._daemon_uuid})

        async def watch() -> None:
            daemon.check_daemon_threads()
            await asyncio.to_thread(_revive_code_server, context)

        config = uvicorn.Config(
            _web_app(context, ReportPages(settings)),
            log_level="warning",
            callback_notify=watch,
            timeout_notify=5,
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([socket.socket(fileno=listener)])


def _web_app(context: WorkspaceProcessContext, pages: ReportPages) -> Any:
    from dagster_webserver.webserver import DagsterWebserver

    web: Any = DagsterWebserver(context)
    # Swapped as it is shown, so the stored link holds no port and is true under any other server.
    url = web._graphene_schema.graphql_schema.type_map["UrlMetadataEntry"].fields["url"]
    url.resolve = lambda entry, _: pages.link(entry.url)
    app = web.create_asgi_app()
    app.routes.insert(0, pages.route)
    return app


def _revive_code_server(context: Any) -> None:
    try:
        for location in context.create_request_context().code_locations:
            location.client.ping("")
    except DagsterUserCodeUnreachableError:
        context.reload_workspace()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(*pickle.load(sys.stdin.buffer))
