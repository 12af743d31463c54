"""S3 keys that obstore refuses. One of them fails its whole listing, so Arrow lists them."""

import re
from collections.abc import Mapping

from medallion_assets.storage.folder import Entry

_ODD = re.compile(r"(^|/)\.{0,2}/|/\.{1,2}$|[\x00-\x1f\x7f]")


def list_keys(url: str, below: str, options: Mapping[str, str]) -> list[Entry]:
    """The entries have no signature, since Arrow gives no ETag."""
    from pyarrow import fs

    store = fs.S3FileSystem(
        access_key=options.get("aws_access_key_id"),
        secret_key=options.get("aws_secret_access_key"),
        session_token=options.get("aws_session_token"),
        region=options.get("aws_region", "us-east-1"),
        endpoint_override=options.get("aws_endpoint_url"),
        force_virtual_addressing=options.get("aws_virtual_hosted_style_request") == "true",
        request_timeout=60,
    )
    root = url.removeprefix("s3://") + "/"
    found = store.get_file_info(fs.FileSelector((root + below).rstrip("/"), recursive=True))
    files = ((each.path.removeprefix(root), each) for each in found if each.is_file)
    return [
        Entry(path, each.size, each.mtime.timestamp(), "", can_open=not _ODD.search(path))
        for path, each in files
    ]
