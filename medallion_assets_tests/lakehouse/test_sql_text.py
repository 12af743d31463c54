"""SQL text is split as the engines split it, and keeps its meaning when it is rewritten."""

from decimal import Decimal

import pytest
from pyspark.errors import PySparkException

import medallion_assets as ma
from medallion_assets.engine.errors import explain
from medallion_assets.engine.sql.tokens import bare_sql, names_in, tokens_of

THIRDS = Decimal("0.666667")


@pytest.mark.parametrize(
    "spaced",
    [
        "call > 1",
        "group by a",
        ".5e-3d + 1.5bd * 2L - 1.",
        "a >>> 1 <=> b << 2",
        "{rows} :limit ? :: int",
        r"r'\' 'it\'s' `a``b`",
    ],
)
def test_tokens_are_as_written(spaced):
    assert [token.text for token in tokens_of(spaced)] == spaced.split()


def test_comments_and_strings_name_no_column():
    names = names_in("a > 0 -- it's not b\n and `c d` in ('e', \"f\")")
    assert {"a", "b", "c d", "c", "e", "f"} & set(names) == {"a", "c d"}


def test_bare_sql_drops_layout_but_not_from_strings():
    assert bare_sql(" select /* a /* b */ */ '--  c'\n  +1 -- d") == "select '--  c' +1"
    assert bare_sql("set  owner=O'Neil") == "set owner=O'Neil"


@pytest.mark.parametrize(
    "query",
    [
        "/* a /* nested */ comment */ select 2.0 / 3.0",
        "select 2.0 /* a /* nested */ comment */ / 3.0",
        "select fetch / 3.0 from values (2.0) t(fetch)",
    ],
)
def test_unusual_text_has_sparks_value(query):
    assert ma.session().sql(query).first()[0] == THIRDS


def test_a_command_may_begin_with_a_comment():
    ma.session().sql("-- a view\ncreate or replace temp view commented as select 2.0 / 3.0 as v")
    assert ma.session().table("commented").first().v == THIRDS


def test_an_open_quote_is_a_syntax_error():
    with pytest.raises(PySparkException) as raised:
        ma.session().range(1).where("id = 'one").collect()
    assert "it does not parse at '" in explain(raised.value)
