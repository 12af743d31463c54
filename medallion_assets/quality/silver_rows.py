"""From a silver table's arrivals to its judged rows, and from those to what each table stores."""

from collections.abc import Mapping
from datetime import datetime

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import References
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.tables import Silver
from medallion_assets.engine.expressions import any_of, col, no_names
from medallion_assets.quality.judge import REJECTED, Test, judge, sound
from medallion_assets.quality.parsing.parse_columns import ARRIVED
from medallion_assets.quality.references import rooted_keys
from medallion_assets.quality.transform import value_columns
from medallion_assets.quality.visibility import EVERYTHING, Visibility

PLACE = (names.SOURCE_FILE, names.SOURCE_ROW)
PASS, WARN, FAIL = "PASS", "WARN", "FAIL"
CARRIED = {
    names.SOURCE_FILE: "string",
    names.SOURCE_ROW: "bigint",
    names.DELIVERY: "bigint",
    names.RAW_TEXT: "string",
    names.LOAD_DATE: "date",
}


def no_arrivals(table: Silver, spark: SparkSession) -> DataFrame:
    texts = [*(column.name for column in table.columns), names.FAULT, names.ROW_ID]
    types = dict.fromkeys(texts, "string") | CARRIED
    nulls = (F.lit(None).cast(type_).alias(name) for name, type_ in types.items())
    return spark.range(0).select(*nulls, F.lit(False).alias(names.DISCARDED))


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
        *PLACE,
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
    """The user's columns of judged or stored rows: those before `_row_id`."""
    return frame.columns[: frame.columns.index(names.ROW_ID)]


def added_columns(table: Silver) -> tuple[str, ...]:
    """Those that follow the user's in a stored row."""
    verdict = (names.QUALITY_STATUS, names.WARNINGS)
    return (names.ROW_ID, *PLACE, table.processed_at, *verdict, names.LOAD_DATE)


def as_stored(judged: DataFrame, table: Silver) -> DataFrame:
    """The one shape of a typed row, in silver and in its reserve."""
    stored = judged.withColumns(status_columns())
    return stored.select(*map(col, (*values_of(judged), *added_columns(table))))


def status_columns() -> dict[str, Column]:
    """A rejected row, which only the reserve holds, lists all that it broke as its warnings."""
    status = F.when(col(REJECTED), FAIL).when(F.size(names.RULES) > 0, WARN).otherwise(PASS)
    return {names.QUALITY_STATUS: status, names.WARNINGS: col(names.RULES)}


def is_good() -> Column:
    """Of a stored row."""
    return col(names.QUALITY_STATUS) != FAIL


def as_quarantined(judged: DataFrame, table: Silver, versions: str) -> DataFrame:
    """The columns that earlier releases lacked come last, where Delta adds them."""
    *values, raw_text = (col(ARRIVED)[at].alias(n) for at, n in enumerate(_arrived_names(table)))
    return judged.where(col(REJECTED)).select(
        *values,
        names.ROW_ID,
        *PLACE,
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
