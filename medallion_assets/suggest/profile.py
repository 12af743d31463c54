"""Learns a file's columns, types and key by reading it as a load would."""

from dataclasses import dataclass, replace
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.bronze import bronze
from medallion_assets.declarations.columns import TIMES, Column, named_column
from medallion_assets.declarations.silver import silver
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import any_of, col
from medallion_assets.errors import DeclarationError, LoadError
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.silver.arrivals import read_arrivals
from medallion_assets.loads.silver.stored_numbers import stored_formats
from medallion_assets.quality.parsing.inferred_formats import (
    InferredFormats,
    has_unusual_values,
    infer_formats,
)
from medallion_assets.quality.parsing.parse_columns import ARRIVED, MISTYPED, parse_columns
from medallion_assets.quality.parsing.times import A_FORMAT
from medallion_assets.sources.binding import Cell, bind
from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Header, Ledger
from medallion_assets.suggest.column_facts import Facts, column_facts
from medallion_assets.suggest.column_roles import is_identifier
from medallion_assets.suggest.likely_key import likely_key
from medallion_assets.suggest.likely_types import Guess, likely_types
from medallion_assets.suggest.lone_file import first_look, in_bronze

_SAMPLED_CELLS = 200_000
_MOST_TYPOS = 0.02


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All counts are of the file's `rows` that are not `malformed`. Mappings are by column name.

    Attributes:
        sampled: Whether a sample chose which types to try.
        unsplit_by: A likely delimiter, in a file that was read as one column.
    """

    table: Silver
    rows: int
    malformed: int
    sampled: bool
    facts: dict[str, Facts]
    notes: dict[str, str]
    unsplit_by: str | None


def profile_file(file: Path, name: str, encoding: str | None = None) -> Profile:
    """The tables are called `name`."""
    source = bronze(name, files="*", encoding=encoding)
    options, unsplit_by = first_look(file, source.options)
    source = replace(source, options=options)
    with in_bronze(file, options) as stored:
        stage = Stage(stored.store, "typed")
        ledger = Ledger.of(stored)
        table = silver(name, source=source, columns=_text_columns(ledger.headers[0]))
        feed = Feed(table, ledger)
        arrivals = read_arrivals(stored, feed, ledger.deliveries, {}).where(
            col(names.FAULT).isNull()
        )
        if not (rows := arrivals.count()):
            raise LoadError(f"Every row of {file.name} is malformed. Check it against its header.")
        step = -(-rows * len(table.columns) // _SAMPLED_CELLS)
        sample = arrivals.where(F.pmod(F.xxhash64(names.SOURCE_ROW), F.lit(step)) == 0)
        guesses = likely_types(arrivals, sample, table)
        if sample.where(any_of(col(c.name) == "NULL" for c in table.columns)).limit(1).count():
            table = replace(table, null_values=("NULL",))

        # Columns show each other's date order and decimal mark, so one that turns to text may
        # leave another in doubt.
        while True:
            columns = tuple(replace(c, type=guesses[c.name].type) for c in table.columns)
            table = replace(table, columns=columns)
            known = stored_formats(stored, Feed(table, ledger), ledger.deliveries)
            typed = _typed(arrivals, table, known, stage)
            facts = column_facts(typed, table)
            doubts = {c.name: doubt for c in columns if (doubt := _doubt(c, facts[c.name]))}
            if not doubts:
                break
            guesses |= {column: Guess("string", doubt) for column, doubt in doubts.items()}

        return Profile(
            table=replace(table, key=likely_key(typed, table, facts, rows)),
            rows=rows,
            malformed=ledger.deliveries[0].rows - rows,
            sampled=step > 1,
            facts=facts,
            notes={column: guess.note for column, guess in guesses.items() if guess.note},
            unsplit_by=unsplit_by,
        )


def _text_columns(header: Header) -> dict[str, Column]:
    """Each under its bronze name if silver allows it, with a `source` only where it needs one."""
    columns = {}
    for position, (heading, stored) in enumerate(zip(header.headings, header.columns, strict=True)):
        try:
            name = named_column(stored, "string").name
        except DeclarationError:
            name = f"column_{position + 1}"
            while name in header.columns:
                name += "_"
        tries = [
            Column(type="string", name=name, source=s) for s in (None, heading.strip() or None)
        ]
        found = (
            each for each in tries if bind(header, [each], []).sources.get(name) == (Cell(stored),)
        )
        columns[name] = next(found, Column(type="string", source=stored))
    return columns


def _typed(arrivals: DataFrame, table: Silver, plain: InferredFormats, stage: Stage) -> DataFrame:
    """As in a load, the file's formats are inferred only if plain values do not fit."""

    def typed_with(formats: InferredFormats) -> DataFrame:
        arrived = F.when(col(MISTYPED).isNotNull(), col(ARRIVED)).alias(ARRIVED)
        values = (col(column.name) for column in table.columns)
        typed = parse_columns(arrivals, table, formats)
        # Staged, or each question would type the file again.
        return stage.write(typed.select(*values, MISTYPED, arrived, names.LOAD_DATE)).frame

    typed = typed_with(plain)
    mistyped = typed.where(col(MISTYPED).isNotNull()).select(f"{ARRIVED}.*")
    if mistyped.limit(1).count() and has_unusual_values(mistyped, table):
        return typed_with(infer_formats(arrivals, table, plain))
    return typed


def _doubt(column: Column, facts: Facts) -> str | None:
    """Why the values that do not fit are more than typos."""
    if facts.ambiguous and column.kind in TIMES:
        return (
            f"{facts.ambiguous!r} may be day-first or month-first, so this is text for now. "
            f"Declare a {column.type} with its {A_FORMAT}."
        )
    if facts.ambiguous:
        return (
            f"{facts.ambiguous!r} has a decimal mark or a thousands separator, so this is text "
            f'for now. Declare a {column.type} with decimal="." or decimal=",".'
        )
    typos = max(facts.values * _MOST_TYPOS, 1 if facts.values >= 9 else 0)
    if facts.mistyped > typos or facts.codes >= 3 or (facts.codes and is_identifier(column.name)):
        return (
            f"Text, since {facts.mistyped:,} of {facts.mistyped + facts.values:,} values would "
            f"not be a {column.type}, such as {facts.example!r}."
        )
    return None
