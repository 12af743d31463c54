import re


def edit(project, old, new):
    file = project / "pipeline.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_waiting_dates_load_together_and_then_nothing_waits(lake, starter, medallion):
    output = medallion("run")
    loaded = re.findall(r"(\S+)  2024-11-01, 2024-11-02  ok", output)
    assert loaded == ["bronze/orders", "silver/orders", "gold/customer_spend"]
    assert re.search(r"silver/orders +7 +4 +1 +2 +1\b", output)
    assert "Invalid amount" in output
    assert len(lake.rows("silver/orders", "order_id")) == 4
    assert medallion("run") == "Nothing is waiting.\n"


def test_one_date_names_the_others_and_may_fail_on_a_warning(starter, medallion):
    output = medallion("run", "--date", "2024-11-02", "--fail-on", "warn", exit_code=1)
    assert "Still waiting: 2024-11-01" in output


def test_select(lake, starter, medallion):
    medallion("run", "--select", "bronze/orders")
    assert not lake.has("silver/orders")
    assert 'Did you mean "silver/orders"?' in medallion(
        "run", "--select", "silver/order", exit_code=1
    )
    medallion("run", "-f", "pipeline.py")
    assert len(lake.rows("gold/customer_spend", "total_spend")) == 4


def test_a_failed_load_waits_until_it_is_mended(lake, starter, medallion):
    edit(starter, 'expect_or_drop("valid_amount"', 'expect_or_fail("valid_amount"')
    output = medallion("run", exit_code=1)
    assert "valid_amount: Invalid amount (1 of 3 rows), on 2024-11-01" in output
    assert output.count("For example") == 1
    medallion("run", exit_code=1)
    lake.deliver(
        "orders/2024-11-01/orders.csv", "order_id,customer_id,amount,order_date", "1,C9,5,"
    )
    medallion("run")
    assert medallion("run") == "Nothing is waiting.\n"


def test_a_slip_gives_one_message_and_writes_nothing(lake, starter, medallion):
    edit(starter, '"amount > 0"', '"amout > 0"')
    assert re.fullmatch(
        r'Error: silver/orders \(pipeline.py:\d+\): rule "valid_amount" \(amout > 0\): '
        r'there is no column "amout". Did you mean "amount"\?\n',
        medallion("run", exit_code=1),
    )
    assert not lake.lakehouse.exists()


def test_a_pattern_that_never_matched_is_mentioned(starter, medallion):
    edit(starter, "orders/**/*.csv", "order/*.csv")
    assert "bronze/orders: no file has ever matched order/*.csv" in medallion("run")


def test_changed_gold_is_waiting_work(lake, starter, medallion):
    medallion("run")
    edit(starter, 'F.sum("amount")', 'F.count("amount")')
    medallion("run")
    assert lake.rows("gold/customer_spend", "total_spend") == [1, 1, 1, 1]


def test_init_overwrites_nothing(starter, medallion):
    assert "would be overwritten" in medallion("init", starter, exit_code=1)


def test_a_date_that_a_later_one_mends_is_run_again(lake, starter, medallion):
    (starter / "pipeline.py").write_text(
        """
import medallion_assets as ma
from medallion_assets_tests.examples import items
parents = items("parents", key="id", mode="snapshot")
children = items("children", rules=[ma.expect_or_drop("known", ma.references("id", parents))])
defs = ma.build_definitions([children], start="2025-01-01")
"""
    )
    lake.deliver("parents/2025-01-01.csv", "id,amount")
    lake.deliver("children/2025-01-01.csv", "id,amount", "1,5")
    lake.deliver("parents/2025-01-02.csv", "id,amount", "1,5")
    medallion("run")
    assert lake.rows("silver/children", "id") == [1]
