"""A folder in an object store."""

import io
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from obstore.exceptions import BaseError
from obstore.store import from_url

from medallion_assets.errors import MedallionError
from medallion_assets.storage.credentials import PROVIDERS, options_for, redact
from medallion_assets.storage.folder import Entry, Folder
from medallion_assets.storage.odd_keys import list_keys

_READ_AHEAD = 8 << 20
_ODD_KEY = "Encountered object with invalid path"
_REQUESTS_AT_ONCE = 16
_RETRIES: Any = {"max_retries": 5, "retry_timeout": timedelta(seconds=60)}
# A secret may hold a slash, so a URL parser would take it for a path. Azure has CONTAINER@ACCOUNT.
_CREDENTIALS_IN_URL = re.compile(r"\?|^\w+://[^/]*:.*@|^(?!abfs)\w+://[^/]*@")
_REMEDIES = {
    "NoSuchBucket|ContainerNotFound": "there is no such bucket. Create it, or correct the URL.",
    "SignatureDoesNotMatch|InvalidAccessKeyId|InvalidToken|ExpiredToken|AuthenticationFailed": (
        "the store refused the credentials ({}). Check them, in the environment or in storage=."
    ),
    "AccessDenied|403 Forbidden": (
        "the store denied access ({}). Check the credentials, and what they are allowed to do."
    ),
    f"(?<={_ODD_KEY}: ).*": "an object's name cannot be used. Rename it ({}).",
    "error sending request": "the store does not answer. Check its endpoint, and the network.",
}


class BucketFolder(Folder):
    is_local = False

    def __init__(self, url: str, credentials: Mapping[str, str]) -> None:
        scheme, _, place = url.partition("://")
        if scheme not in PROVIDERS:
            known = ", ".join(f"{each}://" for each in PROVIDERS)
            raise MedallionError(f"{scheme}:// is not a known store. Use one of {known}.")
        if _CREDENTIALS_IN_URL.search(url):
            raise MedallionError(
                f"The {scheme}:// URL holds credentials, which would reach logs and Dagster. "
                "Give them in the store's usual environment variables."
            )
        if not re.match(r"[\w.@-]+(/|$)", place):
            raise MedallionError(
                f"The {scheme}:// URL names no bucket. Write {scheme}://BUCKET/PREFIX, and give an "
                "endpoint in AWS_ENDPOINT_URL."
            )
        self._url = url.rstrip("/").replace("s3a://", "s3://", 1)
        self.options = options_for(scheme, credentials)
        config: Any = {name: value for name, value in self.options.items() if name != "allow_http"}
        client: Any = {"allow_http": self.options.get("allow_http") == "true", "timeout": "10m"}
        literal = quote(self._url, safe=":/@")  # or a "#" would end the prefix
        with self._as_os_errors():
            self._store = from_url(
                literal, config=config, client_options=client, retry_config=_RETRIES
            )

    def url(self, path: str = "") -> str:
        return f"{self._url}/{path}".rstrip("/")

    def entries(self, below: str = "") -> Iterator[Entry]:
        listed: set[str] = set()
        with self._as_os_errors():
            try:
                for page in self._store.list(below or None):
                    listed.update(each["path"] for each in page)
                    yield from filter(self._is_file, map(_entry, page))
            except BaseError as error:
                if _ODD_KEY not in str(error) or not self._url.startswith("s3://"):
                    raise
                keys = list_keys(self._url, below, self.options)
                rest = (each for each in keys if each.path not in listed)
                with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                    yield from filter(None, pool.map(self._with_signature, rest))

    def _with_signature(self, entry: Entry) -> Entry | None:
        """Asks the store about a listed entry. None if it has no such object."""
        try:
            return self.entry(entry.path) if entry.can_open else entry
        except FileNotFoundError:
            return None

    def _is_file(self, entry: Entry) -> bool:
        """Consoles make a folder as an empty object, which is listed without its last slash."""
        if entry.size or not Path(entry.path).suffix:
            return bool(entry.size)
        return self._with_signature(entry) is not None

    def folders(self, below: str) -> list[str]:
        with self._as_os_errors():
            prefixes = self._store.list_with_delimiter(below)["common_prefixes"]
        return sorted(Path(prefix).name for prefix in prefixes)

    def entry(self, path: str) -> Entry:
        with self._as_os_errors():
            return _entry(self._store.head(path))

    def open(self, path: str) -> BinaryIO:
        return io.BufferedReader(_Object(self, path), _READ_AHEAD)

    def read(self, path: str) -> bytes:
        with self._as_os_errors():
            return bytes(self._store.get(path).bytes())

    def read_range(self, path: str, start: int, length: int) -> memoryview:
        with self._as_os_errors():
            return memoryview(self._store.get_range(path, start=start, length=length))

    def write(self, path: str, content: bytes | Path) -> None:
        with self._as_os_errors():
            self._store.put(path, content)

    def move(self, source: str, target: str) -> None:
        with self._as_os_errors():
            self._store.rename(source, target)

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError), self._as_os_errors():
            self._store.delete(path)

    def delete_tree(self, path: str) -> None:
        with suppress(OSError), self._as_os_errors():
            for page in list(self._store.list(path)):
                self._store.delete([each["path"] for each in page])

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, FileNotFoundError, ValueError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> OSError:
        message = str(error).split("\n\nDebug source")[0]
        if isinstance(error, FileNotFoundError) and "NoSuchBucket" not in message:
            return FileNotFoundError(f"{self._url}: there is no such object.")
        for symptom, remedy in _REMEDIES.items():
            if found := re.search(symptom, message):
                return ConnectionError(f"{self._url}: {remedy.format(found[0])}")
        return ConnectionError(f"{self._url}: {redact(message, self.options)}")


class _Object(io.RawIOBase):
    """obstore's own reader is slower, and its errors quote the endpoint and the store's answer."""

    def __init__(self, folder: BucketFolder, path: str) -> None:
        self._folder, self._path = folder, path
        self._size, self._position = folder.entry(path).size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        if length <= 0:
            return 0
        data = self._folder.read_range(self._path, self._position, length)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        return self.read(max(self._size - self._position, 0)) or b""


def _entry(meta: Any) -> Entry:
    version = (meta["e_tag"] or str(meta["last_modified"])).strip('"')
    changed_at = meta["last_modified"].timestamp()
    return Entry(meta["path"], meta["size"], changed_at, f"{meta['size']}-{version}")
