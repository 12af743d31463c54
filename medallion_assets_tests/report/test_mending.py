"""Someone who does only what the quality report says can mend each kind of blocked load."""

import csv
import html
import re
import shlex
from pathlib import Path

import pytest

from medallion_assets.loads.load import load
from medallion_assets.operations.health.tables import find_health
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1

FIRST, SECOND = "items/2025-01-01.csv", "items/it's 2025-01-02.csv"
HEADER = "id,shop,amount"
GOOD = [f"{n},A,1" for n in range(30)]
PIPELINE = """
import medallion_assets as ma
from pyspark.sql import functions as F
from medallion_assets_tests.examples import items

rules = [ma.expect_or_fail("small", "amount < 100"), ma.expect_or_fail("once", ma.unique("id"))]
columns = {"id": "bigint", "shop": "string", "amount": "bigint"}
rows = items(columns=columns, rules=rules, mode="latest")

@ma.gold(inputs=[rows], per_load=True)
@ma.expect_or_fail("has_shop", "shop IS NOT NULL")
@ma.expect_or_fail("modest", "total < 150")
@ma.expect_or_fail("complete", ma.reconciles("sum(total)", rows, "sum(amount)"))
def shops(rows):
    return rows.groupBy("load_date", "shop").agg(F.sum("amount").alias("total"))

defs = ma.build_definitions([shops], start="2025-01-01")
"""


class Newcomer:
    def __init__(self, lake, medallion):
        self.lake, self.medallion = lake, medallion

    def report(self):
        self.medallion("report")
        page = (self.lake.lakehouse / "report/quality.html").read_text(encoding="utf-8")
        return page.partition('id="now"')[2].partition("</section>")[0]

    def commands(self, page, words):
        """Those of the way out that has these words."""
        [way] = [each for each in re.findall(r"(?s)<li>.*?</li>", page) if words in each]
        return [shlex.split(html.unescape(c))[1:] for c in re.findall("<code>(.*?)</code>", way)]

    def follow(self, page, words, between=lambda output: None):
        *first, last = self.commands(page, words)
        between("".join(self.medallion(*each) for each in first))
        self.medallion(*last, *(["--yes"] if last[0] == "forget" else []))


def discard_all(_):
    [export] = Path().glob("*.csv")
    rows = list(csv.DictReader(export.read_text(encoding="utf-8-sig").splitlines()))
    with export.open("w", newline="") as file:
        csv.writer(file).writerows(
            [("_row_id", "_discard"), *((r["_row_id"], "yes") for r in rows)]
        )


@pytest.mark.timeout(600)
def test_each_kind_of_block_in_turn(lake, medallion, monkeypatch):
    monkeypatch.chdir(lake.root)
    Path("pipeline.py").write_text(PIPELINE)
    Path("pyproject.toml").write_text('[tool.dagster]\nmodule_name = "pipeline"\n')
    newcomer = Newcomer(lake, medallion)

    def blocked_by(*lines, says):
        lake.deliver(SECOND, *lines)
        medallion("run", exit_code=1)
        page = newcomer.report()
        assert all(words in html.unescape(page) for words in says), page
        assert page.count('class="tag bad"') == 1, page
        return page

    def mend_file(output=""):
        lake.deliver(SECOND, HEADER, *GOOD)

    lake.deliver(FIRST, HEADER, *GOOD)
    page = blocked_by(HEADER, *GOOD, "31,A,500", says=[f"row 32 of {SECOND}", "mended: gold/shops"])
    newcomer.follow(page, "Export", discard_all)

    page = blocked_by(HEADER, *GOOD, "1,A,2", says=["once", f"replace {SECOND}"])
    newcomer.follow(page, "with a mended file", mend_file)

    page = blocked_by(HEADER, *GOOD, "40,,7", says=["has_shop", "shop = NULL"])
    assert "complete" not in page  # it fails only for want of the rows that broke has_shop
    assert re.search(r"40 +7", medallion(*newcomer.commands(page, "List the rows")[0]))
    page = blocked_by(HEADER, *GOOD, "41,B's,80", "42,B's,81", says=["modest"])
    listed = []
    newcomer.follow(page, "List the rows", lambda output: (listed.append(output), mend_file()))
    assert listed[0].startswith("2 of 32 rows")
    assert re.search(rf"{SECOND} +33", listed[0])

    page = blocked_by("id,price", "1,2", says=['no column for "shop"'])
    assert "forget" not in page  # which would take the good version too
    newcomer.follow(page, "put its earlier version back", mend_file)

    wrong = lake.deliver("items/wrong 2025-01-02.csv", "id,price", "1,2")
    medallion("run", exit_code=1)
    newcomer.follow(newcomer.report(), "sent in error", lambda _: wrong.unlink())

    page = blocked_by(HEADER, "1,A,9", says=["would shrink"])
    newcomer.follow(page, "let it through.")

    for state in lake.lakehouse.glob("silver/items/_medallion/*.json"):
        state.unlink()
    newcomer.follow(newcomer.report(), "Rebuild it.")
    assert "Every load is published" in newcomer.report()
    assert lake.rows("gold/shops", "total") == [9]


def test_a_load_under_way_is_running_and_one_that_was_cut_off_is_blocked(lake):
    seen = []

    def watched(rows):
        if lake.lakehouse.joinpath("_medallion/silver/items/blocks/2025-01-01.json").exists():
            seen.extend(states())
            raise KeyboardInterrupt
        return rows

    def states():
        health = find_health(lake.run_of(gold, engine_free=True))
        return [each.state for each in health.tables.values()]

    silver = items(transform=watched)
    gold = total_of(silver)
    lake.deliver(FIRST, "id,amount", "1,5")
    assert states() == ["waiting"] * 3
    lake.load(DAY_1, silver.source)
    with pytest.raises(KeyboardInterrupt):
        load(silver, [DAY_1], lake.run_of(gold))
    assert seen == ["published", "running", "waiting"]
    assert states() == ["published", "blocked", "held back"]
