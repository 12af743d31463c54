"""Which of a table's columns may hold a sensitive value, and so are shown nowhere.

Below a sensitive column, only an untouched copy of a harmless column is known to be harmless. To
find those, harmless columns get a mark that engines keep through a rename and drop otherwise.
"""

from collections.abc import Callable, Container
from dataclasses import replace

from pyspark.sql import DataFrame

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.results import CheckResult, LoadReport
from medallion_assets.declarations.tables import Bronze, Gold, Silver, Table
from medallion_assets.declarations.versions import fingerprint
from medallion_assets.lakehouse.snapshot import Snapshot
from medallion_assets.layers.bronze.ledger import Ledger
from medallion_assets.layers.run import Run
from medallion_assets.layers.silver.arrivals import no_arrivals
from medallion_assets.layers.silver.deliveries import Feed
from medallion_assets.layers.sources import BlankSources
from medallion_assets.quality.frames import col
from medallion_assets.quality.gold_rows import compute
from medallion_assets.quality.parsing.habits import Habits
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.transform import transform, value_columns

_MARK = "medallion.harmless"


class _Everything(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return name not in (names.LOAD_DATE, names.REASON)

    def __bool__(self) -> bool:
        return True


def touches_sensitive(table: Table) -> bool:
    silvers = (each for each in with_upstream([table]) if isinstance(each, Silver))
    return any(column.sensitive for each in silvers for column in each.columns)


def files_hold_sensitive(table: Bronze, run: Run) -> bool:
    """Then a whole line of a file is hidden in every table that reads it."""
    return any(c.sensitive for each in run.project.readers_of(table) for c in each.columns)


def hidden_columns(table: Silver | Gold, run: Run) -> frozenset[str]:
    """Needs `run.schemas` of the table, and `run.hidden` of those upstream."""
    schema = run.schemas[table]
    if not touches_sensitive(table):
        return frozenset()
    if schema is None:
        return _Everything()
    referring = _referring_to_hidden(table, run.hidden.__getitem__)
    if isinstance(table, Silver):
        typed = parse_columns(no_arrivals(table, run.lakehouse.spark), table, Habits())
        own = {c.name for c in table.columns if c.sensitive or c.name.casefold() in referring}
        rows = transform(_marked(typed, own), table)
        judged = value_columns(rows) if own else []
    else:
        blank = BlankSources(run).read
        rows = compute(table, [_marked(blank(each), run.hidden[each]) for each in table.inputs])
        own, judged = set(), rows.columns
    computed = {name for name in judged if _MARK not in (rows.schema[name].metadata or {})}
    named = {name for name in schema.names if name.casefold() in referring}
    return frozenset(own | computed | named) - {names.LOAD_DATE}


def hidden_as_arrived(table: Silver) -> frozenset[str]:
    """The declared columns to hide, found with no engine, and so erring towards more."""

    def of_parent(parent: Silver | Gold) -> frozenset[str]:
        if isinstance(parent, Gold):
            return _Everything() if touches_sensitive(parent) else frozenset()
        own = hidden_as_arrived(parent)
        return _Everything() if own and parent.transform else own

    referring = _referring_to_hidden(table, of_parent)
    return frozenset(c.name for c in table.columns if c.sensitive or c.name.casefold() in referring)


def masked(report: LoadReport, table: Silver | Gold, run: Run) -> LoadReport:
    """Without sensitive values in its samples. Those of a table rule may be aggregates of any."""
    if not touches_sensitive(table):
        return report
    hidden, schema = run.hidden[table], run.schemas[table]
    of_table = {rule.name for rule in table.rules if not rule.on_rows}
    harmless = {"_rows", *(schema.names if schema else ())}

    def mask(result: CheckResult) -> CheckResult:
        def is_hidden(name: str) -> bool:
            return name in hidden or (result.check.name in of_table and name not in harmless)

        samples = (
            {
                name: names.MASK if value and is_hidden(name) else value
                for name, value in each.items()
            }
            for each in result.samples
        )
        return replace(result, samples=tuple(samples))

    return replace(report, results=tuple(map(mask, report.results)))


def doubtful_headings(table: Bronze, stored: Snapshot, run: Run) -> set[str]:
    """In a file with no header, bronze takes a row's values for the names of its columns."""
    readers = [each for each in run.project.readers_of(table) if touches_sensitive(each)]
    if not readers:
        return set()
    ledger = Ledger.of(stored)
    # One value may equal a column's name, so it takes all of a reader's columns to tell.
    feeds = [Feed(reader, ledger) for reader in readers]
    usable = (d for d in ledger.deliveries if any(not f.binding(d).problem for f in feeds))
    real = (ledger.headers[position] for position in {each.header for each in usable})
    return set(ledger.columns) - {name for header in real for name in header.columns}


def _referring_to_hidden(
    table: Silver | Gold, hidden_in: Callable[[Silver | Gold], frozenset[str]]
) -> set[str]:
    """A column that refers to a sensitive one holds the same values."""
    found = set()
    for rule in table.rules:
        if isinstance(link := rule.condition, References):
            parent = table if isinstance(link.parent, str) else link.parent
            if parent is table and isinstance(table, Silver):
                hidden = frozenset(column.name for column in table.columns if column.sensitive)
            else:
                hidden = hidden_in(parent)
            secret = hidden if isinstance(hidden, _Everything) else set(map(str.casefold, hidden))
            pairs = zip(link.columns, link.to or getattr(parent, "key", ()), strict=True)
            found |= {ours.casefold() for ours, theirs in pairs if theirs.casefold() in secret}
    return found


def _marked(frame: DataFrame, hidden: Container[str]) -> DataFrame:
    mark = {_MARK: True}
    return frame.select(
        *(col(n) if n in hidden else col(n).alias(n, metadata=mark) for n in frame.columns)
    )


def sensitivity_version(table: Table, run: Run) -> str:
    """Stored with a text that may quote a value, which may be shown only while this is the same."""
    bronzes = (each for each in with_upstream([table]) if isinstance(each, Bronze))
    readers = (reader for each in bronzes for reader in run.project.readers_of(each))
    marked = sorted((each.asset, c.name) for each in readers for c in each.columns if c.sensitive)
    return fingerprint(marked) if marked else ""
