"""Rewrites the tables of docs/performance.md: `python -m benchmarks [SECTION ...]`."""

import argparse
import re
import tempfile
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/performance.md"
SECTIONS = ["beside_peers", "growth", "history", "a_year", "formats", "interfaces"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}")
for section in parser.parse_args().sections or SECTIONS:
    with tempfile.TemporaryDirectory() as scratch:
        heading, *rows = import_module(f"benchmarks.{section}").table(Path(scratch))
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    lines.insert(1, "|---" * len(heading) + "|")
    text = "\n".join(lines) + "\n"
    print(text, flush=True)
    marker = f"<!-- {section} -->\n"
    page = re.sub(rf"{marker}(\|.*\n)*", lambda _, new=marker + text: new, PAGE.read_text())
    PAGE.write_text(page)
