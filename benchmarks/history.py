"""A first `medallion run` over many daily files, beside dbt's one pass over the same files."""

from datetime import date, timedelta

from benchmarks.measure import typical
from benchmarks.peers import MEDALLION, PEERS
from benchmarks.project import Project
from benchmarks.sales_file import write_sales_file

RUNS = 3
ROWS = 20_001  # whole orders, of three lines each
FIRST_DAY = date(2025, 1, 1)


def table(scratch):
    dbt = PEERS["dbt"]
    dbt.prepare()
    yield ["Days", MEDALLION.title, "Against 90 days", dbt.title, "Ours against dbt"]
    quarter = None
    for days in (90, 365):
        ours, theirs = _race(Project(scratch / str(days)), days, dbt)
        quarter = quarter or ours
        growth, ratio = ours.seconds / quarter.seconds, ours.seconds / theirs.seconds
        yield [str(days), str(ours), f"{growth:.2f}x", str(theirs), f"{ratio:.2f}x the time"]


def _race(project, days, peer):
    for number in range(days):
        day = FIRST_DAY + timedelta(days=number)
        write_sales_file(project.landing / f"sales/{day}.csv", ROWS, first=number * ROWS)
    ours, theirs = [], []
    for turn in range(RUNS):
        output = project.root / f"peer-{turn}"
        ours.append(project.emptied().medallion("run", "--select", "*gold/sales_summary"))
        theirs.append(peer.run(project.landing, output))
        assert MEDALLION.answer(project.root / "lakehouse") == peer.answer(output)
    return typical(ours), typical(theirs)
