"""Whether a response's body is a whole data file of an allowed size."""

import codecs
import gzip
import re
import shutil
import zlib
from pathlib import Path

from medallion_assets.errors import MedallionError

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
    file.replace(packed := file.with_name("packed"))
    _measure_gzip(packed, max_bytes)
    with gzip.open(packed) as source, file.open("wb") as target:
        shutil.copyfileobj(source, target)
    packed.unlink()


def require_data(file: Path, max_bytes: int) -> None:
    with file.open("rb") as plain:
        head = plain.read(_CHUNK)
    if head.startswith(b"\x1f\x8b"):
        _measure_gzip(file, max_bytes)
        with gzip.open(file) as unpacked:
            head = unpacked.read(_CHUNK)
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = head.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if not text.strip():
        raise PassingError("the file is empty.")
    if _HTML.match(text):
        raise RefusedError("the answer is an HTML page. Use the URL of the file itself.")


def _measure_gzip(file: Path, max_bytes: int) -> None:
    try:
        with gzip.open(file) as unpacked:
            while unpacked.read(_CHUNK):
                require_size(unpacked.tell(), max_bytes)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise PassingError("the compressed file is cut short or damaged.") from None
