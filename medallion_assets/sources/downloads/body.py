"""Whether a response's body is a whole data file of an allowed size."""

import gzip
import re
import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from medallion_assets.errors import MedallionError
from medallion_assets.storage.sniffing import decode_unicode, is_gzip

_CHUNK = 1 << 20
_HTML = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!--|(!doctype\s+html|html|head|body|title|meta|script|h1|div)[\s>])",
    re.IGNORECASE,
)


class RefusedError(MedallionError):
    """Another attempt would end the same way. The message holds nothing that a server sent."""


class PassingError(MedallionError):
    """Another attempt may succeed. The message holds nothing that a server sent."""


def require_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise RefusedError(f"the file is larger than {max_bytes:,} bytes. Raise max_bytes=.")


def decode(file: Path, max_bytes: int) -> None:
    """Undoes a gzip content encoding in place. httpx would not bound it, nor notice a cut."""
    packed = file.replace(file.with_name("packed"))
    with file.open("wb") as target:
        target.writelines(_unpacked(packed, max_bytes))
    packed.unlink()


def require_data(file: Path, max_bytes: int) -> None:
    with file.open("rb") as stored:
        chunks = _unpacked(file, max_bytes) if is_gzip(stored) else iter([stored.read(_CHUNK)])
    text = decode_unicode(next(chunks, b""), errors="replace")
    deque(chunks, maxlen=0)  # only its end shows that a gzip file is whole, and small enough
    if not text.strip():
        raise PassingError("the file is empty.")
    if _HTML.match(text):
        raise RefusedError("the answer is an HTML page. Use the URL of the file itself.")


def _unpacked(file: Path, max_bytes: int) -> Iterator[bytes]:
    try:
        with gzip.open(file) as unpacked:
            while chunk := unpacked.read(_CHUNK):
                require_size(unpacked.tell(), max_bytes)
                yield chunk
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise PassingError("the compressed file is cut short or damaged.") from None
