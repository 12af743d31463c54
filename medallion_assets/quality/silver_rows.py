"""From a silver table's arrivals to its judged rows, and from those to what each table stores."""

from collections.abc import Mapping
from datetime import datetime

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.tables import Silver
from medallion_assets.quality.frames import any_of, col, no_names
from medallion_assets.quality.judge import REJECTED, Test, judge, sound
from medallion_assets.quality.parsing.parse_columns import ARRIVED
from medallion_assets.quality.references import rooted_keys
from medallion_assets.quality.transform import value_columns
from medallion_assets.quality.visibility import EVERYTHING, Visibility

_PLACE = (names.SOURCE_FILE, names.SOURCE_ROW)


def judge_rows(
    rows: DataFrame,
    table: Silver,
    parents: Mapping[str, DataFrame],
    now: datetime,
    visibility: Visibility = EVERYTHING,
) -> DataFrame:
    """Judges typed and transformed rows by the table's rules, its types and its key."""
    key = names.resolve(table.key, value_columns(rows), role="key=")
    parsed = [column.name for column in table.columns]
    fault, discarded = col(names.FAULT), col(names.DISCARDED)
    built_in = [
        Test(names.TYPES_CHECK, True, fault.isNotNull() & ~discarded, fault),
        Test(names.DISCARDED_RULE, True, discarded, fault),
    ]
    if key:
        missing = {name: col(name).isNull() & sound([name], parsed) for name in key}
        listed = F.concat_ws(", ", *(F.when(test, name) for name, test in missing.items()))
        reason = F.concat(F.lit("The key is missing: "), listed, F.lit(" is NULL"))
        built_in.append(Test(names.KEY_CHECK, True, any_of(missing.values()), reason))

    if own := self_references(table):
        others = [rule for rule in table.rules if rule not in own]
        good = judge(rows, others, parents, built_in=built_in, parsed=parsed).where(~col(REJECTED))
        keys = rooted_keys(good, key, own)
        parents = {**parents, **{rule.name: keys for rule in own}}
    is_malformed = F.array_contains(names.MISTYPED, names.FAULT)
    return judge(
        rows, table.rules, parents, built_in=built_in, parsed=parsed, visibility=visibility
    ).select(
        *map(col, value_columns(rows)),
        names.ROW_ID,
        F.lit(now).alias(table.processed_at),
        *_PLACE,
        names.DELIVERY,
        names.RULES,
        REJECTED,
        names.REASON,
        # As one array, since Parquet would spend on each field of a struct for every row.
        F.when(col(REJECTED), F.array(*(col(ARRIVED)[n] for n in _arrived_names(table)))).alias(
            ARRIVED
        ),
        F.when(is_malformed, no_names()).otherwise(col(names.MISTYPED)).alias(names.MISTYPED),
        names.LOAD_DATE,
    )


def self_references(table: Silver) -> list[Rule]:
    return [
        rule
        for rule in table.rules
        if isinstance(rule.condition, References) and rule.condition.parent == "self"
    ]


def values_of(frame: DataFrame) -> list[str]:
    """The user's columns of judged, reserved or published rows: those before `_row_id`."""
    return frame.columns[: frame.columns.index(names.ROW_ID)]


def place_columns(table: Silver) -> tuple[str, ...]:
    """What orders the rows of a load date. Where a file's versions all count, so does theirs."""
    versioned = table.mode == "accumulate"
    return (names.SOURCE_FILE, names.DELIVERY, names.SOURCE_ROW) if versioned else _PLACE


def as_reserved(judged: DataFrame, table: Silver) -> DataFrame:
    unneeded = {names.DELIVERY, names.REASON, ARRIVED, names.MISTYPED}.difference(
        place_columns(table)
    )
    return judged.drop(*unneeded)


def status_columns() -> list[Column]:
    status = F.when(F.size(names.RULES) > 0, "WARN").otherwise("PASS")
    return [status.alias(names.QUALITY_STATUS), col(names.RULES).alias(names.WARNINGS)]


def as_published(reserved: DataFrame, table: Silver) -> DataFrame:
    return reserved.select(
        *map(col, values_of(reserved)),
        names.ROW_ID,
        col(table.processed_at),
        *status_columns(),
        names.LOAD_DATE,
    )


def published_as_reserved(published: DataFrame, table: Silver) -> DataFrame:
    """Silver does not store a row's place, which is NULL here."""
    return published.select(
        *map(col, values_of(published)),
        names.ROW_ID,
        col(table.processed_at),
        F.lit(None).cast("string").alias(names.SOURCE_FILE),
        *(F.lit(None).cast("bigint").alias(name) for name in place_columns(table)[:0:-1]),
        col(names.WARNINGS).alias(names.RULES),
        F.lit(False).alias(REJECTED),
        names.LOAD_DATE,
    )


def as_quarantined(judged: DataFrame, table: Silver, versions: str) -> DataFrame:
    """The columns that earlier releases lacked come last, where Delta adds them."""
    *values, raw_text = (col(ARRIVED)[at].alias(n) for at, n in enumerate(_arrived_names(table)))
    return judged.where(col(REJECTED)).select(
        *values,
        names.ROW_ID,
        *_PLACE,
        names.RULES,
        names.REASON,
        raw_text,
        F.array_contains(names.RULES, names.DISCARDED_RULE).alias(names.DISCARDED),
        names.LOAD_DATE,
        names.MISTYPED,
        F.lit(versions).alias(names.VERSIONS),
    )


def _arrived_names(table: Silver) -> list[str]:
    return [*(column.name for column in table.columns), names.RAW_TEXT]
