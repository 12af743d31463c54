"""When to try an HTTP request again, and how long to wait first: for downloads and alerts alike."""

import time
from calendar import timegm
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
import tenacity

from medallion_assets.sources.downloads.body import PassingError

Request = TypeVar("Request", bound=Callable[..., Any])

FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 60
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


class BusyError(PassingError):
    """The server asks for a `pause` of that many seconds, or 0."""

    def __init__(self, status: int, pause: float) -> None:
        asked = f", and asks for a pause of {pause:,.0f} s" if pause else ""
        super().__init__(f"the server answered {status}{asked}.")
        self.pause = pause


def retrying(
    retries: int, seconds: float, warn: Callable[[str], None]
) -> Callable[[Request], Request]:
    """Decorates a function, plain or async, to be called again after a `PassingError`.

    Pauses double, and are never shorter than the server asks. If one would end more than `seconds`
    after the first call, the error is raised at once.
    """
    doubling = tenacity.wait_exponential(FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)

    def error(state: tenacity.RetryCallState) -> BaseException | None:
        return state.outcome.exception() if state.outcome else None

    decorator: Callable[[Any], Any] = tenacity.retry(
        retry=tenacity.retry_if_exception_type(PassingError),
        wait=lambda state: max(doubling(state), getattr(error(state), "pause", 0)),
        stop=tenacity.stop_after_attempt(retries + 1) | tenacity.stop_before_delay(seconds),
        before_sleep=lambda state: warn(
            f"Attempt {state.attempt_number} of {retries + 1} failed: {error(state)}"
        ),
        reraise=True,
    )
    return decorator


@contextmanager
def passing_errors() -> Iterator[None]:
    """Makes a `PassingError` of the network's errors, whose own text may quote a URL."""
    try:
        yield
    except httpx.TransportError as error:
        silent = isinstance(error, httpx.TimeoutException)
        cause = "server was silent for too long" if silent else "connection failed or broke off"
        raise PassingError(f"the {cause} ({type(error).__name__}).") from None


def require_not_busy(response: httpx.Response) -> None:
    if response.status_code in _PASSING_STATUSES:
        raise BusyError(response.status_code, _pause_asked(response.headers))


def _pause_asked(headers: httpx.Headers) -> float:
    """Seconds, or a date. That counts from the server's own time, since clocks differ."""
    asked = headers.get("Retry-After", "")
    if asked.replace(".", "", 1).isdecimal():
        return float(asked)
    return max(0, _unix_time(asked) - (_unix_time(headers.get("Date", "")) or time.time()))


def _unix_time(http_date: str) -> float:
    try:
        return timegm(parsedate_to_datetime(http_date).utctimetuple())
    except (ValueError, OverflowError):
        return 0
