"""Users' own expressions give Spark's values and types on the embedded engine, or fail there."""

from medallion_assets_tests.engines.expressions import RAISES, agree, answers, cases
from medallion_assets_tests.engines.processes import PATIENCE_SECONDS

# Spark has an answer, and the embedded engine raises.
REFUSED = {
    *("n + 1", "n * 1.5", "cast(a as boolean)", "factorial(t)", "pow(z, -1)", "hash(a, d)"),
    *("cast(array(g) as string)", "cast(struct(i, s) as string)", "array_join(array(g), ',')"),
    *("cast(array(x) as array<decimal(9,2)>)", "extract(yearofweek from d)"),
    *("to_json(struct(i, s, a, d, p))", "to_json(struct(x))", "to_json(struct(g))"),
    *("to_json(struct(ts))", "array_except(ar, array(1))"),
    "select grp from edges group by grp order by sum(i) desc limit 1",
    "select id, a / b as ratio, ratio * 100 as pct from edges",
    'rows.groupBy("grp").agg(F.sum(l)).where(F.sum(l) > 0)',
}
# Java has its own logarithms, and before version 19 it wrote some floats with a needless digit.
UP_TO_JAVA = {"exp(1)", "ln(z)", "log1p(z)", "cast(cast(g as float) as string)"}
NOT_MENDED = {
    "d - d2",  # days as a bigint, where Spark has an interval, which Delta cannot store
    "conv(n, 10, 16)",  # of a negative number
    "get_json_object(js, '$.a')",  # 1.50, where Spark has 1.5
    "from_json(js, 'a string')",  # of an empty text
    # These tell -0.0 from 0.0.
    *("rank() over (order by e)", "count(*) over (partition by e)"),
    'rows.select("e").dropDuplicates(["e"])',
}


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
