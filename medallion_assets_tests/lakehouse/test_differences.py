"""Each entry of the table of differences gives Spark's answer, and Sail alone still does not.

When the second stops being true of an entry, delete it.
"""

import random
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.engine.expressions import as_text, col, hash_of
from medallion_assets.engine.parity.differences.entry import TABLE
from medallion_assets.engine.plans.request import content

LARGEST = "9223372036854775807"
FAILS = "Cannot compute"
NOON = "timestamp'2024-01-01 12:00:00'"
# An expression, the values of `v` that it is computed over, and the type and text of its last row.
EXAMPLES = {
    "whole_overflow": ("v * v", "65536", FAILS),
    "decimal_sum_and_product": ("v * v", "cast(0.001 as decimal(38,18))", "decimal(38,6) 0.000001"),
    "decimal_division": ("v / 3.00", "2.00", "decimal(9,6) 0.666667"),
    "floating_arithmetic": ("v * 3", "0.1F", "double 0.30000000447034836"),
    "sign_of_nan": ("sqrt(v) > 5", "-1D", "boolean True"),
    "isnan_of_null": ("isnan(v)", "double(null)", "boolean False"),
    "float_against_decimal": ("v > 0.5", "1e300", "boolean True"),
    "distinct_zeros": ("count(distinct v * 0)", "1D, -1D", "bigint 1"),
    "sign_of_negative_zero": ("sign(v * 0)", "-1D", "double -0.0"),
    "round_of_double": ("round(v, 2)", "1.005D", "double 1.01"),
    "round_of_decimal": ("bround(v, 1)", "0.25", "decimal(2,1) 0.2"),
    "ceiling_of_double": ("floor(v, 2)", "2.675D", "decimal(18,2) 2.67"),
    "rint_to_even": ("rint(v)", "2.5D", "double 2.0"),
    "cast_to_decimal": ("cast(v as decimal(18,2))", "1.005D", "decimal(18,2) 1.01"),
    "narrowing_cast": ("cast(v as int)", LARGEST, FAILS),
    "sum_overflow": ("sum(v)", f"{LARGEST}, 1L", FAILS),
    "average_of_decimals": ("avg(v)", "2.00, -10.01, 0.01", "decimal(8,6) -2.666667"),
    "extreme_with_nan": ("max(v) from given group by v is null", "double('nan'), 1D", "double nan"),
    "approximate_percentile": ("percentile_approx(v, 0.5)", "1, 2", "int 1"),
    "interpolated_percentile": (
        "round(percentile_cont(0.3) within group (order by v), 9)",
        "0D, 1D, 2D, 3D, 4D, 5D, 6D",
        "double 1.8",
    ),
    "median_of_infinities": ("median(v)", "double('inf'), double('inf')", "double inf"),
    "median_in_window": ("median(v) over ()", "10.05, 2.00", "double 6.025"),
    "spread_of_values": (
        "stddev(v) over (order by v desc rows 2 preceding)",
        "1234567.89D, 0.1D, 0.1D, 0.1D",
        "double 0.0",
    ),
    "nulls_in_window_list": ("collect_list(v) over ()", "1, null", "array<int> [1]"),
    "sliding_sum_of_doubles": (
        "sum(v) over (order by v desc rows 1 preceding)",
        "1e20, 2D, 1D",
        "double 3.0",
    ),
    "type_of_choice": ("case when v = 0 then 0 else 7 / v end", "2", "double 3.5"),
    "nullif_of_negative_zero": ("nullif(v * 0, 0)", "-1D", "double None"),
    "contains_beside_null": ("array_contains(array(v, null), 1)", "2", "boolean None"),
    "typeof_mended_call": ("typeof(v / 3.0)", "2.0", "string decimal(8,6)"),
    "count_as_int": ("datediff(v, v)", NOON, "int 0"),
    "weekday_of_sunday": ("weekday(v)", "date'2023-12-31'", "int 6"),
    "day_of_week": ("extract(dow from v)", "date'2023-12-31'", "int 1"),
    "whole_units_between": ("timestampdiff(day, v, timestamp'2024-01-02')", NOON, "bigint 0"),
    "truncated_date": ("typeof(date_trunc('week', v))", "date'2024-01-01'", "string timestamp"),
    "seconds_before_1970": ("bigint(v)", "timestamp'1969-12-31 23:59:58.5'", "bigint -2"),
    "date_plus_hours": ("hour(v + interval 36 hours)", "date'2024-01-01'", "int 12"),
    "timestamp_as_double": (
        "cast(v as double)",
        "timestamp'2024-02-29 23:59:59.999999'",
        "double 1709251199.999999",
    ),
    "values_as_text": ("concat_ws('', v)", "25000000D", "string 2.5E7"),
    "collection_as_text": ("cast(array(v, null) as string)", "1", "string [1, null]"),
    "joined_doubles": ("array_join(array(v), '')", "25000000D", "string 2.5E7"),
    "hash_of_decimal": ("hash(v)", "1.50", "int -2056712946"),
    "numbers_in_json": ("to_json(struct(v))", "-0.250", 'string {"v":-0.250}'),
    "part_of_json": ("get_json_object(v, '$[0]')", "'[1.50]'", "string 1.5"),
    "blank_json": ("isnull(from_json(v, 'a int'))", "''", "boolean True"),
    "range_of_dates": (
        "count(v) over (order by v range interval 7 days preceding)",
        "date'2024-01-01', date'2024-03-01'",
        "bigint 1",
    ),
    "other_base": ("conv(v, 10, 16)", "'-3'", "string FFFFFFFFFFFFFFFD"),
    "summer_time_after_2099": (
        "hour(from_utc_timestamp(v, 'Europe/Paris'))",
        "timestamp'2150-07-01'",
        "int 2",
    ),
    "formatted_double": ("format_string('%.2f', v)", "1.005D", "string 1.01"),
    "formatted_decimal": ("format_number(v, 1)", "1234.55", "string 1,234.6"),
    "words_of_initcap": ("initcap(v)", "'a.b'", "string A.b"),
    "left_of_negative_length": ("left(v, -1)", "'ab'", "string "),
    "substring_before_start": ("substring(v, -4, 2)", "'abc'", "string a"),
    "java_patterns": (r"regexp_replace(v, '(\\w)', '$1x')", "'aé'", "string axé"),
    "double_taken_as_text": ("lower(v)", "25000000D", "string 2.5e7"),
}
# What Sail gives where we fail in our own words.
WRONG = {
    "whole_overflow": "int 0",
    "sum_overflow": "bigint -9223372036854775808",
    "narrowing_cast": f"Cast error: Can't cast value {LARGEST} to type Int32",
}
needs_sail = pytest.mark.embedded_only


@pytest.fixture
def spark():
    return ma.session()


@pytest.fixture
def sail_alone(spark, monkeypatch):
    monkeypatch.setattr(spark.client, "_stub", spark.client._stub.engine)
    return spark


def answer(spark, expression, values):
    item, _, rest = expression.partition(" from given")
    try:
        frame = spark.sql(f"select {item} as answer from values {values} as given(v) {rest}")
        return f"{frame.dtypes[0][1]} {frame.collect()[-1][0]}"
    except PySparkException as error:
        return FAILS if f"{FAILS} {item}" in str(error) else str(error)


def test_each_entry_has_an_example():
    assert {entry.mend.__name__ for entry in TABLE} == {*EXAMPLES, "seed_of_random"}


@pytest.mark.parametrize(
    "entry", [pytest.param(e, marks=[needs_sail] * (e in WRONG)) for e in EXAMPLES]
)
def test_the_answer_is_sparks(spark, entry):
    expression, values, expected = EXAMPLES[entry]
    assert answer(spark, expression, values) == expected


@needs_sail
@pytest.mark.parametrize("entry", EXAMPLES)
def test_sail_still_needs_the_entry(sail_alone, entry):
    expression, values, expected = EXAMPLES[entry]
    found = answer(sail_alone, expression, values)
    assert found == WRONG[entry] if entry in WRONG else found != expected


def random_columns(spark):
    return spark.range(1).select(F.length(F.uuid()), F.shuffle(F.array("id"))).first()


def test_uuid_and_shuffle_work(spark):
    assert tuple(random_columns(spark)) == (36, [0])


@needs_sail
def test_sail_still_takes_no_seed(sail_alone):
    with pytest.raises(PySparkException):
        random_columns(sail_alone)


@needs_sail
def test_parameters_may_stand_in_a_mended_call(spark):
    assert spark.sql("select round(:x, 2)", {"x": 1.005}).first()[0] == 1.01
    assert tuple(spark.sql("select round(?, 2), '?', ?", [1.005, 2]).first()) == (1.01, "?", 2)


@needs_sail
def test_a_long_chain_names_what_overflows(spark):
    with pytest.raises(PySparkException, match=r"Cannot compute id \+ id \+ id.*overflows bigint"):
        spark.range(2**59, 2**59 + 1).selectExpr(" + ".join(["id"] * 30)).collect()


def test_a_replaced_view_has_its_new_types(spark):
    for value, third in (("2.0", "0.666667"), ("2", "0.6666666666666666")):
        spark.sql(f"create or replace temp view replaced as select {value} as v")
        assert str(spark.sql("select v / 3 from replaced").first()[0]) == third


def test_what_is_shown_is_mended_too(spark, capsys):
    spark.range(1).selectExpr("2.0 / 3.0").show()
    assert "0.666667" in capsys.readouterr().out


def test_doubles_round_as_their_text_does(spark):
    chance = random.Random(1)
    texts = [f"{chance.randrange(-(10**n), 10**n)}5e-3" for n in range(1, 14) for _ in range(200)]
    rows = spark.createDataFrame([(float(text),) for text in texts], "v double")
    for v, up, even in rows.selectExpr("v", "round(v, 2)", "bround(v, 2)").collect():
        modes = (ROUND_HALF_UP, ROUND_HALF_EVEN)
        assert [up, even] == [float(Decimal(repr(v)).quantize(Decimal("0.01"), m)) for m in modes]


@needs_sail
def test_a_command_keeps_the_mended_query(spark):
    rows = spark.range(2, 3).select((F.col("id").cast("decimal(3,2)") / 3).alias("v"))
    rows.createOrReplaceTempView("thirds")
    spark.sql(
        "create or replace temp view kept as with t as (select v from thirds) select v / 7 v from t"
    )
    assert spark.table("kept").first().v == Decimal("0.09523814")


def test_our_own_comparisons_see_all_of_a_nested_decimal(spark):
    numbers = ["-0.25", "0.25", "0.25000000000000000001"]
    listed = ", ".join(
        f"array(map('k', named_struct('n', cast({n} as decimal(30,20)))))" for n in numbers
    )
    rows = spark.sql(f"select explode(array({listed})) as v")
    hashes = rows.select(hash_of(rows, ["v"]), as_text(col("v"), rows.schema[0].dataType)).collect()
    assert len({each[0] for each in hashes}) == 3
    assert "-0.25" in hashes[0][1]
    assert len({content(spark.sql(f"select {n} as v")) for n in numbers[:2]}) == 2
