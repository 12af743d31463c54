"""The few file operations that loads need, on disk or in a bucket."""

from collections.abc import Mapping

from medallion_assets.errors import LoadError
from medallion_assets.storage.folder import Entry, Folder
from medallion_assets.storage.local import LocalFolder

__all__ = ["Entry", "Folder", "open_folder", "require_shared"]


def open_folder(location: str, credentials: Mapping[str, str]) -> Folder:
    """`location` is a path or a URL; `credentials` are named as the usual variables are."""
    if "://" not in location or location.startswith("file://"):
        return LocalFolder(location)
    from medallion_assets.storage.bucket import BucketFolder

    return BucketFolder(location, credentials)


def require_shared(folder: Folder, path: str) -> None:
    """Called on an executor: fails unless it sees the file `path`, which the driver wrote."""
    try:
        folder.entry(path)
    except FileNotFoundError:
        raise LoadError(
            f"the executors do not see {folder.url()}. Keep the landing folder and the lakehouse "
            "on storage that all machines share, such as S3."
        ) from None
