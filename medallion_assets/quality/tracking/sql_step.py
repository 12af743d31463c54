"""What `spark.sql` does in a transform: it adds the carrier to the SELECTs that leave it out.

The user's text is only added to, and the engine says whether an addition fits.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from medallion_assets.engine.sql.outline import Query, queries_in, star_arguments
from medallion_assets.engine.sql.tokens import edited, nested
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.tracking import causes
from medallion_assets.quality.tracking.carrier import (
    CARRIER,
    STAND_INS,
    Journey,
    carries,
    is_reserved,
    referred_to,
    sets_ours,
)

# A text's result, or None if the engine refuses it.
Attempt = Callable[[str], DataFrame | None]


def sql(
    journey: Journey,
    spark: SparkSession,
    /,
    sqlQuery: str,  # noqa: N803
    *args: Any,
    **kwargs: Any,
) -> DataFrame:
    @cache
    def attempt(text: str) -> DataFrame | None:
        try:
            frame = spark.sql(text, *args, **kwargs)
            _ = frame.columns  # the embedded engine analyses no sooner
        except PySparkException:
            return None
        return frame

    text = sqlQuery
    if not _only_reads(text):
        return spark.sql(text, *args, **kwargs)
    if journey.withheld and attempt(text) is None:
        text = _with_stand_ins(text, journey.withheld)
    if attempt(text) is None:
        return spark.sql(text, *args, **kwargs)  # for the engine's own words on the user's own text
    text = _carrying(text, journey, attempt)
    _require_ours_untouched(text, attempt)
    result = attempt(text)
    assert result is not None
    if result.columns.count(CARRIER) > 1:
        raise DeclarationError(
            'its SQL takes "*" from both sides of a join of the rows with themselves. '
            "Take one side's, as in a.*, and name the other's columns."
        )
    return journey.with_copies(result)


def _only_reads(text: str) -> bool:
    """A command runs at once, so it must not be tried twice."""
    words = [token.word for token in nested(text)]
    return words[:1] in (["select"], ["with"], ["("]) and not {"into", "overwrite"} & set(words)


def _carrying(text: str, journey: Journey, attempt: Attempt) -> str:
    """Adds the carrier to each query in turn until the result has it, or else changes nothing."""

    def is_done(text: str) -> bool:
        return (result := attempt(text)) is not None and carries(result)

    widened, losses = text, []
    for at in range(len(queries_in(text))):
        if is_done(widened):
            return widened
        query = queries_in(widened)[at]
        if not query.is_table:
            continue
        if obstacle := _obstacle(query):
            losses.append(obstacle)
        elif not all("" in select.stars for select in query.selects) or query.operators:
            fitting = (each for each in _additions(widened, query) if attempt(each) is not None)
            if found := next(fitting, None):
                widened = found
            elif query.operators:
                losses.append(causes.combining(f"SQL's {query.operators[0]}"))
            elif _aggregates(widened, query, attempt):
                losses.append(causes.GROUPING)
    if is_done(widened):
        return widened
    journey.losses.extend(losses)
    return text


def _obstacle(query: Query) -> str | None:
    """Why the carrier must not be added, if the query would then give other rows."""
    if any(select.groups for select in query.selects):
        return causes.GROUPING
    if any(select.distinct for select in query.selects):
        return causes.deduplicating("SQL's DISTINCT")
    merging = [each for each in query.operators if each != "UNION ALL"]
    return causes.combining(f"SQL's {merging[0]}") if merging else None


def _additions(text: str, query: Query) -> Iterator[str]:
    """The ways to add the carrier. In a join of the rows with themselves it needs its table."""
    tables = query.selects[0].joined_names if len(query.selects) == 1 else []
    for prefix in ("", *(f"{table}." for table in tables)) if query.selects else ():
        yield _with_carrier(text, [(select.end_of_items, prefix) for select in query.selects])


def _with_carrier(text: str, places: list[tuple[int, str]]) -> str:
    """Each place is where to list the carrier, and the table to take it from, as in `r.`."""
    return edited(text, ((end, end, f", {prefix}{CARRIER} ") for end, prefix in places))


def _aggregates(text: str, query: Query, attempt: Attempt) -> bool:
    """Whether the query aggregates: it cannot list the carrier, but it can count it."""
    end = query.selects[0].end_of_items
    return attempt(edited(text, [(end, end, f", count({CARRIER}) ")])) is not None


def _require_ours_untouched(text: str, attempt: Attempt) -> None:
    """Refuses SQL that sets or compares our columns, in the queries that can see them."""

    def reaches_ours(query: Query) -> bool:
        return any(attempt(each) is not None for each in _additions(text, query))

    for query in queries_in(text):
        obstacle = _obstacle(query)
        taken = [name for select in query.selects for name in select.aliases if is_reserved(name)]
        if taken and query.is_table and not obstacle and reaches_ours(query):
            raise sets_ours(taken[0])
        joins = (token.word for select in query.selects for token in select.sources)
        if "natural" in joins and not obstacle and reaches_ours(query):
            raise DeclarationError("NATURAL JOIN matches our own columns too. Write USING (...).")
        stars = [(each.end_of_items, prefix) for each in query.selects for prefix in each.stars]
        if obstacle not in (None, causes.GROUPING) and _take_in_ours(text, stars, attempt):
            raise DeclarationError(f'{obstacle} In a lookup, name the columns in place of "*".')
    if any(_take_in_ours(text, [star], attempt) for star in star_arguments(nested(text))):
        raise DeclarationError(
            '"*" inside a function takes in our own columns too. Name the columns instead.'
        )


def _take_in_ours(text: str, stars: list[tuple[int, str]], attempt: Attempt) -> bool:
    """Whether these stars would expand to our columns too."""
    return bool(stars) and attempt(_with_carrier(text, stars)) is not None


def _with_stand_ins(text: str, withheld: tuple[str, ...]) -> str:
    """Puts a stand-in where a SELECT only lists a withheld column, since that does not read it."""
    queries = (query for query in queries_in(text) if query.is_table and not _obstacle(query))
    items = (item for query in queries for select in query.selects for item in select.items)
    spans = ((item[0].start, item[-1].end) for item in items)
    return edited(
        text,
        (
            (start, end, f"0 AS {STAND_INS[name]}")
            for start, end in spans
            if (name := referred_to(text[start:end])) in withheld
        ),
    )
