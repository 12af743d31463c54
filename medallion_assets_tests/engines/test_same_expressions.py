"""Users' own expressions give Spark's values and types on the embedded engine, or fail there."""

from medallion_assets_tests.engines.expressions import RAISES, agree, answers, cases
from medallion_assets_tests.engines.processes import PATIENCE_SECONDS

# Spark has an answer, and the embedded engine raises.
REFUSED = {
    *("n + 1", "n * 1.5", "cast(a as boolean)", "factorial(t)", "pow(z, -1)", "hash(big)"),
    *("cast(struct(i, s) as string)", "array_except(ar, array(1))"),
    *("cast(array(x) as array<decimal(9,2)>)", "extract(yearofweek from d)"),
    "to_json(struct(a), map('ignoreNullFields', 'false'))",
    *("""get_json_object("{'a': 1}", '$.a')""", "get_json_object(js, concat('$.b', '[0]'))"),
    'rows.select("e").dropDuplicates(["e"])',
    "select * from (select grp from edges group by grp order by sum(i) desc limit 1)",
    "select i from edges intersect all select j from edges",
    "select id, a / b as ratio, ratio * 100 as pct from edges",
}
# Java has its own logarithms, and before version 19 it wrote some floats with a needless digit.
UP_TO_JAVA = {"exp(1)", "ln(z)", "log1p(z)", "cast(cast(g as float) as string)"}
NOT_MENDED = {"d - d2"}  # days as a bigint, where Spark has an interval, which Delta cannot store


def test_everyday_expressions_on_edge_values(embedded, spark):
    wanted = cases()
    started = [engine.start(answers, wanted) for engine in (embedded, spark)]
    ours, theirs = (each.result(PATIENCE_SECONDS) for each in started)

    assert len(theirs) > 1000
    assert [case for case in theirs if (theirs[case][0] == RAISES) != (case[0] == "error")] == []
    different = {case for case in theirs if not agree(case, ours[case], theirs[case])}
    refused = {text for kind, text in different if ours[kind, text][0] == RAISES}
    assert refused == REFUSED
    assert {text for _, text in different} - refused - UP_TO_JAVA == NOT_MENDED
