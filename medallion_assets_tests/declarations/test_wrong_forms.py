"""What is given in the wrong form is answered with the right one."""

import subprocess
import sys
from functools import partial

import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets_tests.examples import POSITIVE, items, total_of

LAMBDA = r'lambda: F\.col\("amount"\) > 0'
WITH_A_COLUMN = {
    "condition": (lambda c: ma.expect("x", c), f'rule "x".*condition is a Column.*{LAMBDA}'),
    "where": (lambda c: ma.expect("x", "id > 0", where=c), f"where= is a Column.*{LAMBDA}"),
    "reason": (lambda c: ma.expect("x", "id > 0", reason=c), "reason= is plain text"),
    "expect_all": (lambda c: ma.expect_all({"x": c}), f"is a Column.*{LAMBDA}"),
    "unnamed": (lambda c: ma.expect_all_or_drop([c]), "maps names to conditions"),
    "rules": (lambda c: items(rules=c), f"silver/items.*not a rule.*{LAMBDA}"),
    "listed rules": (lambda c: total_of(items(), rules=[c]), f"gold/total.*not a rule.*{LAMBDA}"),
    "unique": (lambda c: ma.unique("id", c), "as text"),
    "references": (lambda c: ma.references([c], "self"), "as text"),
    "aggregate": (lambda c: ma.aggregate(c), "as text"),
    "reconciles": (lambda c: ma.reconciles("count(*)", items(), c), "as text"),
}


@pytest.mark.parametrize("case", WITH_A_COLUMN)
def test_a_column_where_a_session_exists(case):
    declare, message = WITH_A_COLUMN[case]
    ma.session()
    with pytest.raises(ma.DeclarationError, match=message):
        declare(F.col("amount") > 0)


@pytest.mark.parametrize("built", ['F.col("amount") > 0', 'Window.partitionBy("id")'])
def test_a_column_at_import(tmp_path, monkeypatch, built):
    monkeypatch.delenv("SPARK_CONNECT_MODE_ENABLED", raising=False)
    (tmp_path / "pipeline.py").write_text(
        f"from pyspark.sql import Window, functions as F\nRULE = {built}\n"
    )
    main = "from medallion_assets.cli.main import app; app()"
    command = [sys.executable, "-c", main, "status", "-f", "pipeline.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    said = " ".join((done.stdout + done.stderr).split())
    assert done.returncode
    assert f"RULE = {built}" in said
    assert "A Column cannot be built at import" in said
    assert "site-packages" not in said


def gold(function):
    return ma.gold(inputs=[items()])(function)


MISTAKES = {
    "no parentheses": (lambda: ma.gold(lambda rows: rows), r"@ma\.gold\(inputs="),
    "inputs by place": (lambda: ma.gold([items()]), r"@ma\.gold\(inputs="),
    "no inputs": (lambda: ma.gold(name="x")(lambda rows: rows), "inputs= is a list"),
    "over text": (lambda: gold("select 1"), "above a function"),
    "over a class": (lambda: gold(dict), "above a function"),
    "twice": (lambda: gold(total_of(items())), "once above a function"),
    "no name": (lambda: gold(partial(lambda rows, n: rows, n=1)), "Add name="),
    "rule on a table": (lambda: POSITIVE(items()), r"give it in rules="),
    "two parameters": (lambda: ma.expect("x", lambda a, b: a), "the DataFrame or nothing"),
    "a keyword": (lambda: ma.expect("x", "a", where=lambda *, a: a), "the DataFrame or nothing"),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_a_function_in_the_wrong_form(case):
    declare, message = MISTAKES[case]
    with pytest.raises(ma.DeclarationError, match=message):
        declare()
