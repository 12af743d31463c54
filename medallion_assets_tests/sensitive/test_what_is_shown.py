import json
import os
import re
from dataclasses import replace

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

import medallion_assets as ma
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.versions import code_version, declared_version
from medallion_assets.lakehouse.results_log import measurements
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import (
    discreetly,
    sensitivity_version,
    shown_samples,
    visibility_of,
)
from medallion_assets.loads.sensitive.samples import shown_quarantine
from medallion_assets.loads.validate import validate
from medallion_assets.operations.pages import write_page
from medallion_assets.orchestration.metadata import Materializations
from medallion_assets.pipelines.sales.dashboard import sales_dashboard
from medallion_assets.pipelines.sales.tables import sales_pipeline
from medallion_assets.quality.visibility import Grade
from medallion_assets.report.dashboard import dashboard_page
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2, START

SECRET = ma.column("string", sensitive=True)
COLUMNS = {"id": "bigint", "town": "string", "ssn": SECRET}
PEOPLE = items("people", columns=COLUMNS, key="id")


def hidden(table, run):
    validate([table], run)
    grade = visibility_of(table, run).grade
    return {name for name in run.schemas[table].names if grade(name) == Grade.HIDDEN}


def sql(rows, query):
    return rows.sparkSession.sql(query, r=rows)


def other(rows):
    return rows.select(F.col("ssn").alias("code"), F.col("id").alias("number"))


# Each function, and which of its columns are hidden.
FUNCTIONS = [
    (lambda r: r.select("id", F.col("town").alias("a"), F.col("ssn").alias("town")), "town"),
    (lambda r: r.select("id", "town").union(r.select("id", "ssn")), "town"),
    (lambda r: r.select("id", "town").unionByName(r.select("town", "id")).distinct(), ""),
    (lambda r: r.select("town").intersect(r.select("ssn")), "town"),
    (lambda r: r.join(other(r), F.col("town") == F.col("code")), "town ssn code"),
    (lambda r: r.join(other(r), F.col("id") == F.col("number"), "left"), "ssn code"),
    (lambda r: r.where("town = ssn").select("id", "town"), "town"),
    (
        lambda r: r.select(
            "town", F.lag("ssn").over(Window.partitionBy("id").orderBy("id")).alias("id")
        ),
        "id",
    ),
    (lambda r: r.groupBy("town").agg(F.sum("id").alias("total")), "total"),
    (lambda r: r.select("town").mapInArrow(lambda b: b, r.select("town").schema), "town"),
    (lambda r: r.select(F.col("town" if r.isEmpty() else "ssn").alias("a")), "a"),
    (lambda r: sql(r, "SELECT id, town FROM {r} UNION ALL SELECT id, ssn FROM {r}"), "town"),
    (lambda r: sql(r, "WITH q AS (SELECT ssn town, town ssn FROM {r}) SELECT * FROM q"), "town"),
    (lambda r: sql(r, "SELECT id, town FROM {r} WHERE town IN (SELECT ssn FROM {r})"), "town"),
]


def test_in_gold_only_a_copy_of_a_harmless_column_is_shown(lake):
    golds = [
        ma.gold(inputs=[PEOPLE], name=f"g{at}")(function)
        for at, (function, _) in enumerate(FUNCTIONS)
    ]
    run = lake.run_of(*golds)
    assert [hidden(each, run) for each in golds] == [set(want.split()) for _, want in FUNCTIONS]


def test_a_cell_is_hidden_in_all_that_reads_it(lake):
    def pick(*sources, **options):
        return ma.column("string", source=sources, **options)

    raw = ma.bronze("raw", files="raw/*")
    first = ma.silver("first", source=raw, columns={"a": pick("person.ssn", sensitive=True)})
    columns = {
        "person": "string",
        "part": pick("Person.SSN.area"),
        "either": pick("other", "person_ssn"),
        "city": pick("person.city"),
    }
    second = ma.silver("second", source=ma.bronze("same", files="raw/*.json"), columns=columns)
    assert hidden(second, lake.run_of(first, second)) == {"person", "part", "either"}


def test_a_reference_hides_both_of_its_ends(lake):
    parent = items(
        "parent",
        columns={"raw": "string", "town": "string"},
        transform=lambda rows: rows.withColumn("code", F.upper("raw")),
        key="code",
    )
    places = items("places", columns={"town": "string"}, key="town")
    rules = [ma.expect("a", ma.references("ssn", parent))]
    child = items(
        "child", columns=COLUMNS, rules=[*rules, ma.expect("b", ma.references("town", places))]
    )
    sibling = items("sibling", columns={"ssn": "string", "id": "bigint"}, rules=rules)
    run = lake.run_of(child, sibling)
    assert [hidden(t, run) for t in (parent, sibling, places)] == [{"raw", "code"}, {"ssn"}, set()]
    assert (
        sensitivity_version(places, run) == sensitivity_version(parent, lake.run_of(parent)) == ""
    )
    assert sensitivity_version(parent, run)


def test_shown_names_computed_columns_and_changes_no_version(lake):
    def totals(rows):
        return rows.groupBy(F.col("ssn").alias("who")).agg(F.sum("id").alias("total"))

    plain, opened = (ma.gold(inputs=[PEOPLE], shown=shown)(totals) for shown in ([], "Total"))
    assert hidden(opened, lake.run_of(opened)) == {"who"}
    assert (declared_version(plain), code_version(plain)) == (
        declared_version(opened),
        code_version(opened),
    )
    assert len({sensitivity_version(each, lake.run_of(each)) for each in (plain, opened)}) == 2
    for name, message in [("who", "values of a sensitive column"), ("totl", 'mean "total"')]:
        wrong = ma.gold(inputs=[PEOPLE], shown=name)(totals)
        with pytest.raises(ma.DeclarationError, match=message):
            validate([wrong], lake.run_of(wrong))
    unread = ma.gold(inputs=[PEOPLE], name="unread", shown="ssn")(lambda r: r.limit(r.count()))
    with pytest.raises(ma.DeclarationError, match="values of a sensitive column"):
        validate([unread], lake.run_of(unread))
    for name, message in [("ssn", "which is sensitive"), ("twn", 'mean "town"')]:
        with pytest.raises(ma.DeclarationError, match=message):
            items(columns=COLUMNS, shown=name)


def test_of_an_offending_row_only_what_cannot_have_slipped_is_shown(lake):
    rules = [
        ma.expect_or_drop("small", "id BETWEEN 0 AND 999"),
        ma.expect("top", ma.steady("max(length(ssn))")),
    ]
    table = items("people", columns=COLUMNS, rules=rules)
    lines = "1,Porto,A", "2,Porto,B", "-3,Porto,C", "-4,D,Porto", "78051120,Porto,E", "F,Porto,6"
    lake.deliver(f"people/{DAY_1}.csv", "id,town,ssn", *lines)
    lake.load(DAY_1, table)
    run = lake.run_of(table)
    stored = sorted(lake.table("quarantine/people").to_pylist(), key=lambda r: r["_source_row"])
    assert [
        (r["id"], r["town"], r["ssn"], r["_reason"][-16:])
        for r in shown_quarantine(stored, table, run)
    ] == [
        ("-3", "Porto", "***", "9, found id = -3"),
        ("-4", "***", "***", "9, found id = -4"),
        ("***", "Porto", "***", ", found id = ***"),
        ("***", "***", "***", " is not a bigint"),
    ]
    assert set(lake.rows("quality/results", "measured")) == {None}
    assert measurements(run.lakehouse, table.asset, rules[1]) == {DAY_1: 1}


def test_marking_a_parent_hides_what_its_child_has_stored(lake):
    def visits(ssn):
        people = items("people", columns={"ssn": ssn}, key="ssn")
        rules = [ma.expect_or_drop("known", ma.references("who", people))]
        return items("visits", columns={"who": "string", "ward": "string"}, rules=rules)

    def shown(table):
        run, results = lake.run_of(table), lake.table("quality/results").to_pylist()
        samples = [shown_samples(each, table, run) for each in results if each["rule"] == "known"]
        [row] = shown_quarantine(lake.table("quarantine/visits").to_pylist(), table, run)
        return row["who"], row["ward"], "SECRET" in row["_reason"], "SECRET" in json.dumps(samples)

    lake.deliver(f"people/{DAY_1}.csv", "ssn", "A")
    lake.deliver(f"visits/{DAY_1}.jsonl", '{"who": "SECRET", "ward": "East"}')
    lake.load(DAY_1, visits("string"))
    assert shown(visits("string")) == ("SECRET", "East", True, True)
    assert shown(visits(SECRET)) == ("***", "East", False, False)


def test_an_exception_keeps_its_type_and_place_and_nothing_else(lake, capfd):
    with pytest.raises(ma.LoadError) as raised, discreetly(PEOPLE, lake.run_of(PEOPLE)):
        os.write(2, b"SECRET"), print("SECRET"), int("SECRET")
    assert "test_what_is_shown.py:" in str(raised.value)
    assert "raised ValueError" in str(raised.value)
    assert (raised.value.__cause__, raised.value.__context__) == (None, None)
    assert "SECRET" not in "".join([str(raised.value), *capfd.readouterr()])


def test_check_hides_what_the_rules_declarations_mark():
    rows = ma.session().createDataFrame([("SECRET", "Porto")], "ssn string, town string")
    short = ma.expect("short", "length(ssn) < 3")
    own = ma.check(rows, items(columns=COLUMNS, rules=[short]).rules)
    rule = ma.expect("known", ma.references("ssn", PEOPLE, to="ssn"))
    child = ma.check(rows, [rule], tables={PEOPLE: rows.limit(0)})
    assert "SECRET" not in str([own.results, child.results])
    assert child.results["known"].samples[0]["town"] == "Porto"
    assert "SECRET" in str(ma.check(rows, [short]).results)


def test_a_dashboard_shows_no_slipped_label_and_no_rows_of_other_logic(lake):
    def page(source):
        table = items(
            columns={"day": "date", "town": "string", "ssn": SECRET, "n": "bigint"},
            transform=lambda rows: rows.withColumn("label", F.col(source)),
            rules=[ma.expect("long", "length(ssn) > 5")],
        )
        charts = [ma.chart("N", sum="n", by="label")]
        return table, ma.dashboard("n", table, date="day", charts=charts)

    lines = f"{DAY_1},Porto,SECRET1,1", f"{DAY_1},SECRET2,Porto,1"
    lake.deliver(f"items/{DAY_1}.csv", "day,town,ssn,n", *lines)
    before, (table, dashboard) = page("ssn")[0], page("town")
    lake.load(DAY_1, before)
    with pytest.raises(ma.DeclarationError, match="medallion replay items"):
        dashboard_page(dashboard, lake.run_of(table))
    lake.load(DAY_2, table, replay=table.asset)
    assert '"labels":["***","Porto"]' in dashboard_page(dashboard, lake.run_of(table))


def test_a_dashboard_shows_nothing_that_slipped_into_a_warned_row_of_silver_or_gold(lake):
    columns = {"day": "date", "born": ma.column("date", sensitive=True), "town": "string"}
    columns |= {"ssn": SECRET, "n": "bigint", "pay": ma.column("bigint", sensitive=True)}
    visits = items(columns=columns, rules=[ma.expect("usual", "day > '2020-01-01' AND n < 50")])

    @ma.gold(inputs=[visits])
    @ma.expect("known", ma.one_of("town", ["Porto"]))
    def towns(rows):
        return rows.select("day", "town", "n")

    lake.deliver(
        f"items/{DAY_1}.csv",
        ",".join(columns),
        f"{DAY_1},1950-01-01,Porto,SECRET1,1,900",
        f"{DAY_1},1950-01-01,SECRET2,Porto,1,900",
        f"1931-07-19,{DAY_1},Porto,SECRET3,1,900",
        f"{DAY_1},1950-01-01,Porto,SECRET4,773155,1",
    )
    lake.load(DAY_1, towns)
    dashboard = ma.dashboard("n", towns, date="day", charts=[ma.chart("N", sum="n", by="town")])
    page = dashboard_page(dashboard, lake.run_of(towns))
    assert '"labels":["***","Porto"]' in page
    assert "2 warned rows left out" in page
    assert not re.search("1931-07-19|77315[5-7]", page)


def test_dagster_is_not_told_the_fields_of_a_struct(lake):
    @ma.gold(inputs=[PEOPLE])
    def nested(rows):
        counts = rows.groupBy("town").pivot("ssn").count()
        return counts.select("town", F.struct(*counts.columns[1:]).alias("counts"))

    lake.deliver(f"people/{DAY_1}.csv", "id,town,ssn", "1,Porto,SECRET1")
    lake.load(DAY_1, nested)
    told = Materializations(nested, lake.run_of(nested)).of(nested.asset, DAY_1).metadata
    types = {each.name: each.type for each in told["dagster/column_schema"].value.columns}
    assert types == {"town": "string", "counts": "struct", "load_date": "date"}


def test_the_sales_dashboard_can_be_built_with_its_email_marked(lake):
    lines = sales_pipeline().lines
    columns = tuple(replace(c, sensitive=c.name == "EmailAddress") for c in lines.columns)
    row = f"SO1,1,{DAY_1},Jo Li,jo@secret.io,Bike,1,5.5,1"
    lake.deliver(f"sales/{DAY_1}.csv", ",".join(c.name for c in columns), row)
    lake.load(DAY_1, lines)
    marked, opened = (replace(lines, columns=columns, shown=each) for each in [(), ("Subtotal",)])
    with pytest.raises(ma.DeclarationError, match=r'shown=\["Subtotal"\]'):
        dashboard_page(sales_dashboard(marked), lake.run_of(marked))
    html = dashboard_page(sales_dashboard(opened), lake.run_of(opened))
    assert '"labels":["Bike"]' in html
    assert "secret.io" not in html


def test_no_page_outlives_its_dashboard_or_a_failure(lake):
    run = Run(Project.of([PEOPLE], start=START), lake.settings)
    for name in ("report/renamed.html", "report/quality.html", "report/notes.txt"):
        run.lakehouse.root.write(name, b"old")
    with pytest.raises(ZeroDivisionError):
        write_page("report/quality", lambda _: 1 / 0, run)
    assert os.listdir(lake.lakehouse / "report") == ["notes.txt"]
