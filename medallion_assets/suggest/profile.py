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
from medallion_assets.errors import DeclarationError, LoadError
from medallion_assets.lakehouse.staging import Stage
from medallion_assets.loads.silver.arrivals import read_arrivals
from medallion_assets.loads.silver.stored_numbers import stored_formats
from medallion_assets.quality.frames import any_of, col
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
from medallion_assets.suggest.column_facts import (
    Facts,
    Misfits,
    column_facts,
    distinct_values,
    mistyped,
)
from medallion_assets.suggest.column_roles import is_identifier
from medallion_assets.suggest.first_look import first_look
from medallion_assets.suggest.likely_key import likely_key
from medallion_assets.suggest.likely_types import Guess, likely_types
from medallion_assets.suggest.lone_file import in_bronze

_SAMPLED_CELLS = 200_000
_MOST_TYPOS = 0.02
_MOST_CHOICES = 8
_LEAST_ROWS_PER_CHOICE = 20


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All counts are of the file's `rows` that are not `malformed`. Mappings are by column name.

    Attributes:
        sampled: Whether a sample chose which types to try.
        choices: Every value of the text columns that repeat a few.
        unsplit_by: What seems to part more columns, in a file that was read as one.
    """

    table: Silver
    rows: int
    malformed: int
    sampled: bool
    facts: dict[str, Facts]
    mistyped: dict[str, Misfits]
    choices: dict[str, list[str]]
    notes: dict[str, str]
    unsplit_by: str | None


def profile_file(file: Path, name: str, encoding: str | None = None) -> Profile:
    """The tables are called `name`."""
    source = bronze(name, files="*", encoding=encoding)
    look = first_look(file, source.options)
    source = replace(source, options=look.options)
    with in_bronze(file, source.options) as stored:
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

        # A column that turns to text takes its evidence away from the others.
        while True:
            columns = tuple(replace(c, type=guesses[c.name].type) for c in table.columns)
            table = replace(table, columns=columns)
            known = stored_formats(stored, Feed(table, ledger), ledger.deliveries)
            typed, unfit = _typed(arrivals, table, known, stage)
            facts = column_facts(typed, table)
            doubts = {
                column.name: Guess("string", doubt)
                for column in columns
                if column.name in unfit
                and (doubt := _doubt(column, facts[column.name], unfit[column.name]))
            }
            if not doubts:
                break
            guesses |= doubts

        return Profile(
            table=replace(table, key=likely_key(typed, table, facts, rows)),
            rows=rows,
            malformed=ledger.deliveries[0].rows - rows,
            sampled=step > 1,
            facts=facts,
            mistyped=unfit,
            choices=distinct_values(typed, [c.name for c in columns if _repeats(c, facts[c.name])]),
            notes={column: guess.note for column, guess in guesses.items() if guess.note},
            unsplit_by=look.unsplit_by,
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


def _typed(
    arrivals: DataFrame, table: Silver, plain: InferredFormats, stage: Stage
) -> tuple[DataFrame, dict[str, Misfits]]:
    """As in a load, the file is inferred only if plain values do not fit."""

    def typed_with(habits: InferredFormats) -> DataFrame:
        arrived = F.when(col(MISTYPED).isNotNull(), col(ARRIVED)).alias(ARRIVED)
        values = (col(column.name) for column in table.columns)
        typed = parse_columns(arrivals, table, habits)
        # Staged, or each question would type the file again.
        return stage.write(typed.select(*values, MISTYPED, arrived, names.LOAD_DATE)).frame

    typed = typed_with(plain)
    unfit = typed.where(col(MISTYPED).isNotNull()).select(f"{ARRIVED}.*")
    if not unfit.limit(1).count():
        return typed, {}
    if has_unusual_values(unfit, table):
        typed = typed_with(infer_formats(arrivals, table, plain))
    return typed, mistyped(typed, table)


def _doubt(column: Column, facts: Facts, unfit: Misfits) -> str | None:
    """Why the values that do not fit are more than typos."""
    if unfit.ambiguous and column.kind in TIMES:
        return (
            f"{unfit.ambiguous!r} may be day-first or month-first, so this is text for now. "
            f"Declare a {column.type} with its {A_FORMAT}."
        )
    if unfit.ambiguous:
        return (
            f"{unfit.ambiguous!r} has a decimal mark or a thousands separator, so this is text "
            f'for now. Declare a {column.type} with decimal="." or decimal=",".'
        )
    typos = max(facts.values * _MOST_TYPOS, 1 if facts.values >= 9 else 0)
    if unfit.count > typos or unfit.codes >= 3 or (unfit.codes and is_identifier(column.name)):
        return (
            f"Text, since {unfit.count:,} of {unfit.count + facts.values:,} values would not be a "
            f"{column.type}, such as {unfit.example!r}."
        )
    return None


def _repeats(column: Column, facts: Facts) -> bool:
    most = min(_MOST_CHOICES, facts.values // _LEAST_ROWS_PER_CHOICE)
    return column.kind == "string" and 1 < facts.distinct <= most and not facts.uuids
