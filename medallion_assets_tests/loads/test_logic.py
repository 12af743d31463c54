"""A table's version follows what its functions ask of the engine, and nothing else."""

import functools
import importlib
import json
import linecache
import os
import sqlite3
import subprocess
import sys
import textwrap
from dataclasses import replace
from datetime import timedelta

import pytest
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.loads.gold.state import StoredGold
from medallion_assets.loads.logic import plan_version
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets_tests.examples import POSITIVE, items
from medallion_assets_tests.lake import DAY_1, DAY_2, Lake

ITEMS = items()
HEAD = """\
import os
from datetime import date
from pathlib import Path
import pandas as pd
from pyspark.sql import functions as F
import config
HERE = Path(__file__).parent

def helper(value):
    return value * config.RATE

class Scale:
    def __call__(self, value):
        return value * config.RATE

def answer(rows):
    spark = rows.sparkSession
"""
# Each depends on the rate in another way. LOCAL stands for a variable's name.
BODIES = {
    "constant": "return rows.select(helper(rows.amount).alias('n'))",
    "setting": "return rows.select(F.lit(os.environ['RATE']).alias('n'))",
    "SQL file": "return spark.sql((HERE / 'query.sql').read_text(), rows=rows)",
    "view": """
        rows.select(helper(rows.amount).alias('n')).createOrReplaceTempView('scaled')
        return spark.sql('WITH a AS (SELECT * FROM scaled) SELECT * FROM a')""",
    "view of views": """
        rows.select(helper(rows.amount).alias('n')).createOrReplaceTempView('v')
        spark.sql('CREATE OR REPLACE TEMP VIEW w AS SELECT n + 1 AS n FROM v').collect()
        return spark.table('w')""",
    "lookup": "return rows.crossJoin(spark.createDataFrame([(config.RATE,)], 'rate bigint'))",
    "lookup beside SQL": """
        LOCAL = spark.createDataFrame(pd.DataFrame({'rate': [config.RATE]}))
        return spark.sql('SELECT * FROM {a}, {b}', a=rows, b=LOCAL).join(LOCAL, 'rate')""",
    "file": "return rows.crossJoin(spark.read.csv(str(HERE / 'rate.csv')))",
    "side of a join": """
        a, b = rows.select('id', 'amount'), rows.groupBy('id').agg(F.max('amount').alias('amount'))
        return a.alias('a').join(b.alias('b'), 'id').select('ab'[config.RATE % 2] + '.amount')""",
    "try_cast": "return rows.select((rows.id.cast, rows.id.try_cast)[config.RATE % 2]('int'))",
    "lambdas and chance": """
        LOCAL = F.transform(F.array('id'), lambda LOCAL: helper(LOCAL))
        return rows.sample(0.5).select(
            F.filter(LOCAL, lambda x: x > 0), F.rand(), F.expr('uuid()')
        )""",
    "seed": "return rows.select(F.rand(config.RATE).alias('n'))",
    "UDF's closure": """
        LOCAL = config.RATE
        return rows.select(F.udf(lambda value: value * LOCAL, 'bigint')('id'))""",
    "UDF's helper": """
        @F.pandas_udf('bigint')
        def scaled(LOCAL: pd.Series) -> pd.Series:
            'LOCAL'
            return helper(LOCAL)
        return rows.select(scaled('id'))""",
    "UDF's class": "return rows.select(F.udf(Scale(), 'bigint')('id'))",
    "UDF's setting": "return rows.select(F.udf(lambda _: os.environ['RATE'])('id'))",
    "registered UDF": """
        spark.udf.register('scaled', helper, 'bigint')
        return rows.selectExpr('scaled(id)')""",
    "mapInPandas": "return rows.mapInPandas(lambda all: map(helper, all), 'id bigint')",
}


def write_project(folder, body, *, rate=2, local="one", padding=""):
    folder.mkdir()
    body = textwrap.indent(textwrap.dedent(body).replace("LOCAL", local), "    ")
    (folder / "logic.py").write_text(f"{padding}{HEAD}{padding}{body}\n")
    (folder / "config.py").write_text(f"RATE = {rate}\n")
    (folder / "rate.csv").write_text(f"{rate}\n")
    (folder / "query.sql").write_text(f"-- {local}\nSELECT amount * {rate} AS n FROM {{rows}}")
    return folder


@pytest.fixture
def project(lake, monkeypatch):
    """Writes the user's files into a new folder, and gives their function."""

    def imported(body, *, rate=2, **options):
        folder = lake.root / f"project{len(list(lake.root.iterdir()))}"
        monkeypatch.syspath_prepend(write_project(folder, body, rate=rate, **options))
        monkeypatch.setenv("RATE", str(rate))
        forget()
        return importlib.import_module("logic").answer

    def forget():
        for name in ("logic", "config"):
            sys.modules.pop(name, None)

    yield imported
    forget()


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("loaded"))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,6")
    lake.load(DAY_1, ITEMS)
    return lake


def gold(function, **options):
    return ma.gold(inputs=[ITEMS], name="answer", **options)(function)


def version(lake, table):
    return plan_version(table, replace(lake.run_of(table), schemas={}))


def stored(lake, table):
    run = lake.run_of(table)
    return StoredGold(table, run, PinnedTables(run))


@pytest.mark.parametrize("name", BODIES)
def test_the_version_follows_the_rate_and_not_the_wording(loaded, project, name):
    first = version(loaded, gold(project(BODIES[name])))
    reworded = project(BODIES[name], local="another", padding="# A comment\n\n")
    assert version(loaded, gold(reworded)) == first
    assert version(loaded, gold(project(BODIES[name], rate=3))) != first


def test_the_version_is_the_same_in_another_process(loaded, project):
    names = ["UDF's helper", "view", "lookup beside SQL", "lambdas and chance"]
    parts = "".join(
        f"def part{n}():{textwrap.indent(textwrap.dedent(BODIES[name]), '    ')}\n"
        for n, name in enumerate(names)
    )
    joined = "part0().crossJoin(part1()).crossJoin(part2()).crossJoin(part3())"
    body = f"{parts}return {joined}.where(F.udf(lambda x: x in {{'a', 'b', 'c'}}, 'boolean')('n'))"
    here = version(loaded, gold(project(body)))
    script = (
        f"import logic; from {__name__} import Lake, gold, version\n"
        f"print(version(Lake({str(loaded.root)!r}), gold(logic.answer)))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    there = subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=120)
    assert there.decode().strip() == here


def test_a_function_that_reads_its_rows_has_a_steady_version(loaded):
    table = gold(lambda rows: rows.groupBy().pivot("id").count().select("*", F.lit(rows.count())))
    assert version(loaded, table) == version(loaded, table)


def test_what_fails_or_cannot_be_fingerprinted_counts_as_changed(loaded, capsys):
    def failing(rows):
        print("noise")
        raise RuntimeError

    def opening(rows):
        return rows.select(F.udf(lambda path: open(path).read())("id"))

    for function in (failing, opening):
        assert version(loaded, gold(function)) != version(loaded, gold(function))
    assert capsys.readouterr().out == ""


def test_a_file_that_sql_text_names_counts(loaded, tmp_path):
    spark = loaded.run_of(ITEMS).lakehouse.spark
    table = gold(lambda rows: spark.sql(f"SELECT * FROM parquet.`{tmp_path}/rate`"))
    versions = set()
    for rate in (2, 3):
        spark.range(rate).write.parquet(f"{tmp_path}/rate", mode="overwrite")
        versions.add(version(loaded, table))
    assert len(versions) == 2


def test_the_functions_of_a_silver_table_count(lake):
    def versions(rate):
        tables = [
            items(transform=lambda rows: rows.withColumn("amount", rows.amount * rate)),
            items(rules=[ma.expect("small", lambda: F.col("amount") < rate)]),
            items(rules=[ma.expect("small", "id > 0", where=lambda rows: rows.id < rate)]),
        ]
        return {version(lake, table) for table in tables}

    assert versions(2) == versions(2)
    assert len(versions(2) | versions(3)) == 6
    assert not lake.lakehouse.exists()


def test_a_silver_table_with_no_function_needs_no_engine(lake):
    assert version(Lake(lake.root, engine="none"), items(rules=[POSITIVE])) == ""


def test_every_date_is_computed_again_under_a_new_rate(lake, project):
    def scaled(rate):
        body = "return rows.select('load_date', helper(rows.amount).alias('n'))"
        return gold(project(body, rate=rate), per_load=True)

    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}.csv", "id,amount", f"{day.day},5")
        lake.load(day, scaled(2))
    assert not stored(lake, scaled(2)).logic_changed()
    assert stored(lake, scaled(3)).logic_changed()
    assert not stored(Lake(lake.root, engine="none"), scaled(3)).inputs_changed()
    assert stored(lake, gold(lambda rows: rows)).inputs_changed()
    lake.load(DAY_2, scaled(3))
    assert lake.rows("gold/answer", "n") == [15, 15]


def test_per_load_work_in_python_counts_though_the_first_date_does_not_show_it(loaded, project):
    body = """
        ids = [(row.id * config.RATE if row.id > 9 else 0,) for row in rows.collect()]
        return spark.createDataFrame(ids, 'id bigint')"""
    versions = [version(loaded, gold(project(body, rate=n), per_load=True)) for n in (2, 2, 3)]
    assert versions[0] == versions[1] != versions[2]


def today(_):
    from datetime import UTC, datetime

    return str(datetime.now(UTC).date())


@pytest.mark.parametrize(
    ("table", "due"),
    [
        (gold(lambda rows: rows.where(rows.load_date < F.current_date())), True),
        (gold(lambda rows: rows.where("load_date < CURRENT_DATE")), True),
        (gold(lambda rows: rows.sparkSession.sql("SELECT now() AS t FROM {r}", r=rows)), True),
        (gold(lambda rows: rows.select(F.unix_timestamp().alias("t"))), True),
        (gold(lambda rows: rows.select(F.udf(today)("id").alias("t"))), True),
        (gold(lambda rows: rows, rules=ma.expect("past", "load_date < current_date()")), True),
        (gold(lambda rows: rows, rules=ma.expect("past", lambda: F.now().isNotNull())), True),
        (gold(lambda rows: rows.select(F.unix_timestamp("load_date").alias("now"))), False),
    ],
)
def test_gold_that_reads_the_clock_is_due_each_day(loaded, monkeypatch, table, due):
    before = version(loaded, table)
    assert version(loaded, table) == before
    tomorrow = loaded.run_of(table).project.today() + timedelta(days=1)
    monkeypatch.setattr(Project, "today", lambda self: tomorrow)
    assert (version(loaded, table) != before) == due


def test_a_transform_that_returns_early_on_no_rows_still_has_its_constants_counted(lake):
    def version(rate):
        table = items(transform=lambda r: r if r.isEmpty() else r.withColumn("id", r.id * rate))
        return plan_version(table, lake.run_of(table))

    assert version(2) == version(2) != version(3)


def test_code_that_reaches_outside_through_a_library_cannot_be_fingerprinted(tmp_path):
    (file := tmp_path / "rate").write_text("2")
    assert python_logic(lambda text: json.loads(text)).complete
    assert not python_logic(lambda: sqlite3.connect(os.environ["RATES"])).complete
    assert not python_logic(lambda: linecache.getline(str(file), 1)).complete
    assert not python_logic(lambda: importlib.import_module("config").RATE).complete


def test_a_helper_that_is_chosen_by_type_counts():
    def digest(rate):
        helper = functools.singledispatch(lambda value: value)
        helper.register(int, lambda value: value * rate)
        return python_logic(lambda value: helper(value)).digest

    assert digest(2) == digest(2) != digest(3)
