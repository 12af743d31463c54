"""Keeps each alert in the lakehouse until the webhook has taken it."""

import json
import time
import uuid
from collections.abc import Mapping

from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.sources.downloads.body import PassingError, RefusedError

_NAME = "outbox"
_FOLDER = private_folder(_NAME) + "/alerts"
SILENT_SECONDS = 5.0
REST_SECONDS = 120.0
_LONGEST_REST_SECONDS = 3600
_RETRIES = 3
_SECONDS_FOR_RETRIES = 90
_FAULTS_OF_THE_MESSAGE = {400, 413, 422}


class _UnfitError(RefusedError):
    """The webhook may take other messages than this one."""


def keep(message: Mapping[str, object], lakehouse: Lakehouse) -> None:
    lakehouse.root.write(_last_place(), json.dumps(message).encode())


class Sender:
    """Once its webhook has failed, a call makes one attempt, or none while the webhook rests."""

    def __init__(self, webhook: str) -> None:
        self._webhook = webhook
        self._failure: str | None = None
        self._rests_until = 0.0

    def send_kept(self, lakehouse: Lakehouse) -> str | None:
        """Oldest first. Returns why some are still kept, if any are."""
        root = lakehouse.root
        if not kept(lakehouse):
            return None
        if time.monotonic() < self._rests_until:
            return self._failure
        with lakehouse.lock(_NAME):
            for path in kept(lakehouse):
                try:
                    self._post(root.read(path))
                except (PassingError, RefusedError) as error:
                    self._failure = str(error)
                    if isinstance(error, _UnfitError):  # or it would hold up the others for good
                        root.move(path, _last_place())
                    return self._failure
                self._failure = None
                root.delete(path)
        return None

    def _post(self, message: bytes) -> None:
        # httpx is slow to import, and most loads send nothing.
        import httpx

        from medallion_assets.sources.downloads.fetch import quiet_http_logs
        from medallion_assets.sources.downloads.retries import (
            passing_errors,
            require_not_busy,
            retrying,
        )

        headers = {"Content-Type": "application/json"}
        began = 0.0

        @retrying(0 if self._failure else _RETRIES, _SECONDS_FOR_RETRIES, lambda _: None)
        def attempt() -> int:
            nonlocal began
            began = time.monotonic()
            request = httpx.stream(
                "POST", self._webhook, content=message, headers=headers, timeout=SILENT_SECONDS
            )
            # The reply's body is never read, so one that trickles holds nothing up.
            with quiet_http_logs(), passing_errors(), request as reply:
                require_not_busy(reply)
                return reply.status_code

        try:
            status = attempt()
        except PassingError as error:
            # A quick failure costs the next load nothing, so that load may try again.
            slow = time.monotonic() - began > SILENT_SECONDS / 5
            rest = getattr(error, "pause", 0) or REST_SECONDS * slow
            self._rests_until = time.monotonic() + min(rest, _LONGEST_REST_SECONDS)
            raise
        if not httpx.codes.is_success(status):
            kind = _UnfitError if status in _FAULTS_OF_THE_MESSAGE else RefusedError
            raise kind(f"the server answered {status}.")


def kept(lakehouse: Lakehouse) -> list[str]:
    """A file that is still being written ends otherwise."""
    return sorted(e.path for e in lakehouse.root.entries(_FOLDER) if e.path.endswith(".json"))


def _last_place() -> str:
    return f"{_FOLDER}/{time.time_ns()}-{uuid.uuid4().hex}.json"
