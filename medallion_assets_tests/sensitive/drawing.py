"""Random pipelines and broken files, with a mark in each sensitive cell."""

import json
import random
import re

MARK = re.compile(r"zqxjk|987654\d{3}", re.IGNORECASE)
DAY = "2025-01-01"
HEADINGS = ["id", "town", "ssn", "pay", "amount", "note"]

_GOLD = {
    "stacked": 'rows.select("town").union(rows.select("ssn"))',
    "spread": 'rows.groupBy("town").pivot("ssn").count()',
    "helped": 'spread_by(rows, "ssn")',
    "spaced": """spread_by(rows.withColumn("two", F.concat("ssn", F.lit(" a"))), "two")""",
    "fetched": 'rows.select("town", F.lit(int(rows.first().ssn)).alias("n"))',
    "constant": 'rows.select(F.lit(rows.first().ssn).alias("town"))',
    "chosen": 'rows.select(F.col("town" if rows.isEmpty() else "ssn").alias("town"))',
    "shouted": 'rows.select(F.udf(shout)("ssn").alias("town"))',
    "cast": 'rows.select(F.col("ssn").cast("int").alias("town"))',
    "printed": 'tell(rows).select("town")',
    "lagged": 'rows.select(F.lag("ssn").over(Window.orderBy("id")).alias("town"))',
    "mapped": 'rows.select("ssn").toDF("town").mapInArrow(lambda b: b, rows.select("town").schema)',
    "joined": 'rows.select("town").join(rows.select(rows.ssn.alias("town")), "town", "full")',
    "queried": """rows.sparkSession.sql(
        "SELECT town FROM {r} UNION ALL SELECT ssn FROM {r}", r=rows
    )""",
    "copied": 'rows.select("town", "note", F.col("pay").alias("amount"))',
}
_TABLE_RULES = [
    'ma.unique("town")',
    'ma.aggregate("count(*) > 5", by=["town", "ssn"])',
    'ma.no_outliers("pay", deviations=0.1)',
    'ma.no_outliers("amount")',
    'ma.no_gaps("pay")',
    'ma.steady("max(pay)")',
]
_PIPELINE = """
import logging, sys
import dagster as dg
from pyspark.sql import Window, functions as F
import medallion_assets as ma

def spread_by(rows, name):
    return rows.groupBy("town").pivot(name).count()

def shout(value):
    print(value, flush=True)
    raise ValueError(f"Cannot compute {{value}}: no")

def tell(rows):
    rows.show()
    for say in (logging.error, dg.get_dagster_logger().error, sys.stderr.write):
        say(str(rows.collect()))
    return rows

raw = ma.bronze("people", files="people/*", pad_short_rows={pads})
people = ma.silver(
    "people",
    source=raw,
    columns={{
        "id": "bigint", "town": "string", "amount": "bigint", "note": "string",
        "ssn": ma.column("string", sensitive={marked}),
        "pay": ma.column("bigint", sensitive={marked}),
        "again": ma.column("string", source=["SSN", "other"]),
    }},
    key={key!r},
    max_rejected=1,
    transform={transform},
    rules=[
        ma.{town}("town", ma.one_of("town", ["Porto", "Braga"])),
        ma.{amount}("amount", "amount BETWEEN 0 AND 500"),
        ma.expect("short", lambda: F.length("ssn") < 3, where="id < 300"),
        {table_rules}
    ],
)
second = ma.silver(
    "second",
    source=raw,
    columns={{"code": ma.column("string", source="ssn"), "amount": "bigint", "note": "string"}},
    max_rejected=1,
    rules=[ma.{second}("short", "length(code) < 3 AND note = ''")],
)
visits = ma.silver(
    "visits",
    source=ma.bronze("visits", files="visits/*"),
    columns={{
        "person": "string",
        "who": ma.column("string", source="person.ssn"),
        "card": ma.column("string", source="person.card", sensitive={marked}),
    }},
    rules=[
        ma.expect_or_drop("known", ma.references("who", people, to="ssn")),
        ma.expect("agrees", ma.reconciles("count(*)", people, "max(pay)")),
    ],
)
tables = [people, second, visits]
{gold}
charts = [ma.chart(by, sum="id", by=by) for by in ("town", "note")]
dashboard = ma.dashboard("people", people, date="load_date", charts=charts)
defs = ma.build_definitions(tables, start="{day}", dashboards=[dashboard])
"""
_ONE_GOLD = """
@ma.gold(inputs=[people], rules=[ma.{action}("tiny", "length(town) < 3")])
def {name}(rows):
    return {body}
tables.append({name})
"""


class Drawing:
    def __init__(self, seed):
        self._random = draw = random.Random(seed)
        actions = ["expect", "expect_or_drop"]
        # Each seed takes the next functions, so that a few seeds take them all.
        self.gold = [list(_GOLD)[(seed * 4 + at) % len(_GOLD)] for at in range(4)]
        rules = enumerate(draw.sample(_TABLE_RULES, 3))
        self._choices = {
            "pads": draw.random() < 0.3,
            "key": draw.choice([None, "id", "ssn"]),
            "transform": draw.choice([None, 'lambda r: r.withColumn("tail", F.upper("ssn"))']),
            "town": draw.choice(actions),
            "amount": draw.choice(actions),
            "second": draw.choice([*actions, "expect_or_fail"]),
            "table_rules": "".join(f'ma.expect("whole_{at}", {rule}),' for at, rule in rules),
            "gold": "".join(
                _ONE_GOLD.format(
                    name=name, body=_GOLD[name], action=draw.choice([*actions, "expect_or_fail"])
                )
                for name in self.gold
            ),
        }

    def pipeline(self, *, marked):
        return _PIPELINE.format(marked=marked, day=DAY, **self._choices)

    def files(self):
        draw = self._random
        good = [",".join(self._row()) for _ in range(12)]
        broken = [self._broken(kind) for kind in draw.sample(range(9), 7)]
        person = {"ssn": self._text(), "card": self._text()}
        twice = self._text()
        extra = {
            "headless.csv": [",".join([*self._row()[:5], "Note"]), ",".join(self._row())],
            "near.csv": [f"id,town,ssn,pay,note,amount{self._text()[:5]}", "1,Porto,a,1,b,2"],
            "wide.csv": [",".join([*HEADINGS, self._text()]), ",".join([*self._row(), "x"])],
            "keyed.json": [json.dumps({self._text(): [{"id": 1}], self._text(): [{"id": 2}]})],
            "cut.csv.gz": [f"\x1f\x8b{self._text()}"],
        }
        return {
            f"people/{DAY}-a.csv": [",".join(HEADINGS), *good[:6], *broken, *good[6:]],
            **{f"people/{DAY}-{name}": extra[name] for name in draw.sample(sorted(extra), 4)},
            f"visits/{DAY}.jsonl": [
                json.dumps({"person": person}),
                json.dumps({"person": person})[:-2],
                f'{{"person": {{"{twice}": 1, "{twice}": 2}}}}',
            ],
        }

    def _text(self):
        return f"ZQXJK{self._random.randrange(10**6)}"

    def _row(self):
        draw = self._random
        town, pay = draw.choice(["Porto", "Braga"]), f"987654{draw.randrange(100, 999)}"
        return [str(draw.randrange(1000)), town, self._text(), pay, str(draw.randrange(99)), "ok"]

    def _broken(self, kind):
        id_, town, ssn, pay, amount, note = self._row()
        return [
            f"{id_},{ssn},{town},{pay},{amount},{note}",
            f"{id_},{town},{ssn},{amount},{pay},{note}",
            f"{id_},{town},{amount},{pay},{ssn},{note}",
            f"{id_},{town},{note},{pay},-1,{ssn}",
            f"{id_},{town},x,{ssn},{pay},{amount},{note}",
            f"{id_},{ssn},{pay}",
            f'{id_},"{town},{ssn},{pay},{amount},{note}\n1,{town}",{ssn},{pay},{amount},{note}',
            f'{id_},{town},{ssn},{pay},-1,"{note}\n{ssn}"',
            f"Total,,{ssn},{pay},{amount},",
        ][kind]
