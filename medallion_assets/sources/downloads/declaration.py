"""Declares a download. It lives beside discovery, whose patterns its files have to match."""

import inspect
import re
from dataclasses import dataclass, field
from datetime import date
from urllib.parse import urlsplit

from medallion_assets.declarations.names import require_identifier
from medallion_assets.declarations.origin import declaring, place
from medallion_assets.declarations.tables import Bronze
from medallion_assets.errors import DeclarationError
from medallion_assets.sources.discovery import date_regex, matches

URL_ADVICE = "Write http:// or https:// and a host, and percent-encode any password."


@dataclass(frozen=True, kw_only=True)
class Limits:
    connect_timeout: float
    read_timeout: float
    timeout: float
    retries: int
    max_bytes: int
    require_length: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Download:
    name: str
    table: Bronze
    origin: str
    url: str | None = field(repr=False)
    url_env: str | None
    into: str
    suffix: str
    schedule: str | None
    limits: Limits

    @property
    def job_name(self) -> str:
        return f"download_{self.name}"

    def path(self, load_date: date, stamp: int) -> str:
        """`stamp` keeps a download from overwriting one that bronze has yet to read."""
        year, month, day = load_date.isoformat().split("-")
        folder = (
            self.table.date_pattern.replace("yyyy", year).replace("MM", month).replace("dd", day)
        )
        return f"{self.into}/{folder}/{self.name}.download-{stamp:016}{self.suffix}"

    def stamp_of(self, path: str) -> int | None:
        """None for a path that this download did not write."""
        before = re.escape(f"{self.into}/") + date_regex(self.table.date_pattern).pattern
        name = re.escape(f"/{self.name}.download-") + r"(?P<stamp>\d{16})" + re.escape(self.suffix)
        found = re.fullmatch(before + name, path)
        return int(found["stamp"]) if found else None


def download(
    table: Bronze,
    *,
    url: str | None = None,
    url_env: str | None = None,
    into: str | None = None,
    name: str | None = None,
    suffix: str = ".csv",
    schedule: str | None = None,
    connect_timeout: float = 10,
    read_timeout: float = 60,
    timeout: float = 900,
    retries: int = 3,
    max_bytes: int = 1 << 30,
    require_length: bool = True,
) -> Download:
    """Declares a job that downloads one file into the landing folder and loads it.

    Args:
        table: The bronze table that reads the file.
        url: Where the file is, unless run config or `url_env` says otherwise.
        url_env: An environment variable that holds the URL, for a URL with a secret.
        into: The folder below the landing folder; the table's name by default.
        name: The job becomes `download_NAME`; the table's name by default.
        suffix: How the landed file's name ends.
        schedule: The cron line of a schedule, which starts switched off.
        connect_timeout: Seconds to wait for a connection.
        read_timeout: Seconds to wait for the next bytes.
        timeout: Seconds for all attempts together, and for the pauses that the server asks for.
        retries: Further attempts after a failure that may pass.
        max_bytes: The largest file, before and after decompression.
        require_length: Refuse a response whose end cannot be told from a broken connection.
    """
    if not isinstance(table, Bronze):
        raise DeclarationError("ma.download takes what ma.bronze returns.")
    caller = inspect.stack(context=0)[1]
    declared = Download(
        name=table.name if name is None else name,
        table=table,
        origin=place(caller.filename, caller.lineno),
        url=url,
        url_env=url_env,
        into=table.name if into is None else into.rstrip("/"),
        suffix=suffix,
        schedule=schedule,
        limits=Limits(
            connect_timeout=connect_timeout,
            read_timeout=read_timeout,
            timeout=timeout,
            retries=retries,
            max_bytes=max_bytes,
            require_length=require_length,
        ),
    )
    with declaring(declared.job_name, declared.origin):
        require_identifier(declared.name, role="download")
        _check_path(declared)
        if url is not None and not host_of(url):
            raise DeclarationError(f"url= is not a URL. {URL_ADVICE}")
        if url_env is not None and not url_env.isidentifier():
            raise DeclarationError('url_env= is the name of a variable, such as "FEED_URL".')
        if min(connect_timeout, read_timeout, timeout, max_bytes) <= 0 or retries < 0:
            raise DeclarationError("time-outs and max_bytes= are above 0; retries= is 0 or more.")
    return declared


def host_of(url: str) -> str | None:
    """The one part of a URL that is shown, since any other may be secret. None if it is invalid."""
    try:
        parts = urlsplit(url)
        return parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        return None


def _check_path(declared: Download) -> None:
    table = declared.table
    if re.search(r"^$|^/|^\w+:|\\|//|(^|/)\.\.?(/|$)", declared.into):
        raise DeclarationError('into= is a folder below the landing folder, such as "orders".')
    if not re.fullmatch(r"(\.\w+)+", declared.suffix):
        raise DeclarationError('suffix= is the end of a file name, such as ".csv".')
    if date_regex(table.date_pattern).search(declared.into):
        raise DeclarationError("into= holds a date, which would be every file's load date.")
    # Two dates that differ in every part, so that a pattern tied to one year or month is refused.
    for path in (declared.path(date(2025, 1, 13), 0), declared.path(date(3140, 12, 24), 1)):
        if not any(matches(glob, path) for glob in table.files):
            raise DeclarationError(
                f"{table.asset} would not read {path}. Change into= or suffix=, or add "
                f'"{declared.into}/**/*{declared.suffix}" to its files=.'
            )
