"""Keeps the folder of reports to the pages that today's declarations give."""

import re
from collections.abc import Callable

from medallion_assets.declarations.dashboard import QUALITY_REPORT
from medallion_assets.loads.run import Run


def write_page(asset: str, page: Callable[[Run], str], run: Run) -> int:
    """Returns its size. An older page may show a column that has since been marked sensitive.

    So a page that cannot be built leaves no file, and neither does a dashboard that is gone.
    """
    root, folder = run.lakehouse.root, asset.rpartition("/")[0]
    declared = {QUALITY_REPORT, *(each.asset for each in run.project.dashboards)}
    for entry in list(root.entries(folder)):
        named = re.fullmatch(rf"({folder}/\w+)\.html", entry.path)
        if named and named[1] not in declared:
            root.delete(entry.path)
    try:
        content = page(run).encode()
        root.write(f"{asset}.html", content)
    except BaseException:
        root.delete(f"{asset}.html")
        raise
    return len(content)
