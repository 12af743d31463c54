"""Fetches one URL to a local file, within limits and without showing the URL."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path

import httpx

from medallion_assets.errors import LoadError
from medallion_assets.sources.downloads import body
from medallion_assets.sources.downloads.body import PassingError, RefusedError
from medallion_assets.sources.downloads.declaration import URL_ADVICE, Limits, host_of
from medallion_assets.sources.downloads.retries import passing_errors, require_not_busy, retrying

_REDIRECTS = 10
_LOGGERS = ("httpx", "httpcore.connection", "httpcore.http11", "httpcore.proxy", "httpcore.socks")


def fetch(url: str, file: Path, limits: Limits, warn: Callable[[str], None]) -> None:
    """On return `file` is whole. A `LoadError` names the host and no other part of any URL."""
    host = host_of(url)
    if not host:
        raise LoadError(f"The download's URL is not valid. {URL_ADVICE}")
    try:
        attempts = retrying(limits.retries, limits.timeout, warn)(_attempt)
        with quiet_http_logs():
            # Only a cancellation bounds a server that trickles its headers.
            asyncio.run(asyncio.wait_for(attempts(url, file, limits), limits.timeout))
        return
    except TimeoutError:
        cause = f"it took more than {limits.timeout:g} s. Raise timeout=."
    except PassingError as error:
        cause = f"{error} Run the job again later, or raise retries= or timeout=."
    except RefusedError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.strerror}. Check the temporary folder, TMPDIR."
    except Exception as error:  # its message may quote a URL
        cause = f"the request could not be made ({type(error).__name__}). Check the URL."
    # Raised out here, it has no context for Dagster to store.
    raise LoadError(f"The download from {host} failed, and nothing landed: {cause}")


async def _attempt(url: str, file: Path, limits: Limits) -> None:
    timeout = httpx.Timeout(limits.read_timeout, connect=limits.connect_timeout)
    async with httpx.AsyncClient(timeout=timeout, headers={"Accept-Encoding": "gzip"}) as client:
        with passing_errors():
            async with aclosing(await _open(client, url)) as response:
                await _save(response, file, limits)


async def _open(client: httpx.AsyncClient, url: str) -> httpx.Response:
    """Follows redirects itself, since httpx would read their bodies with no limit."""
    request = client.build_request("GET", url)
    for _ in range(_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        if response.next_request is None:
            return response
        await response.aclose()
        if response.next_request.url.scheme not in ("https", request.url.scheme):
            raise RefusedError("a redirect leads to a less safe protocol. Use the final URL.")
        request = response.next_request
    raise RefusedError(f"there are more than {_REDIRECTS} redirects. Use the final URL.")


async def _save(response: httpx.Response, file: Path, limits: Limits) -> None:
    headers, status = response.headers, response.status_code
    require_not_busy(response)
    if status != 200:
        raise RefusedError(f"the server answered {status}. Check the URL and its credentials.")
    if "html" in headers.get("Content-Type", "").partition(";")[0].lower():
        raise RefusedError("the answer is an HTML page. Use the URL of the file itself.")
    encoding = headers.get("Content-Encoding", "").lower() or "identity"
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise RefusedError("the server uses a content encoding other than gzip.")
    framed = "Content-Length" in headers or "Transfer-Encoding" in headers
    if limits.require_length and not framed and encoding == "identity":
        raise RefusedError(
            "the server gives no length, so a part would look like the whole file. "
            "Set require_length=False to accept that."
        )
    body.require_size(int(headers.get("Content-Length", 0)), limits.max_bytes)
    with file.open("wb") as target:
        async for chunk in response.aiter_raw():
            body.require_size(target.tell() + len(chunk), limits.max_bytes)
            target.write(chunk)
    if encoding != "identity":
        body.decode(file, limits.max_bytes)
    body.require_data(file, limits.max_bytes)


@contextmanager
def quiet_http_logs() -> Iterator[None]:
    """httpx logs each URL, and httpcore each Location header. Other threads keep their logs."""
    thread = threading.get_ident()

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread

    for name in _LOGGERS:
        logging.getLogger(name).addFilter(from_elsewhere)
    try:
        yield
    finally:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(from_elsewhere)
