import pytest

import medallion_assets as ma
from medallion_assets.declarations.results import Counts
from medallion_assets_tests.examples import POSITIVE, items


@pytest.fixture
def rows(lake):
    return ma.session().createDataFrame([(1, 5), (2, -5), (None, 7)], "id bigint, amount bigint")


def test_kept_rejected_and_counts_with_no_table(lake, rows):
    checked = ma.check(rows, [POSITIVE, ma.expect("has_id", "id IS NOT NULL")])
    assert sorted(map(tuple, checked.kept.collect()), key=lambda row: row[1]) == [
        (1, 5, "PASS", []),
        (None, 7, "WARN", ["has_id"]),
    ]
    assert list(map(tuple, checked.rejected.collect())) == [
        (2, -5, ["positive"], "Expected amount > 0, found amount = -5")
    ]
    assert checked.counts == Counts(rows_in=3, kept=2, warned=1, quarantined=1)
    assert (checked.ok, checked.results["positive"].failed) == (True, 1)
    assert not lake.lakehouse.exists()


def test_fail_rules_table_rules_and_references(rows):
    parents = items("parents", key="id")
    rules = [
        ma.expect_or_drop("known", ma.references("id", parents)),
        ma.expect_or_fail("enough", ma.aggregate("count(*) = 3")),
    ]
    checked = ma.check(rows, rules, tables={parents: rows.where("id = 1")})
    assert (checked.ok, checked.counts.kept) == (False, 2)
    with pytest.raises(ma.DeclarationError, match=r"tables=\{parents: DataFrame\}"):
        ma.check(rows, rules)


def test_a_slip_is_explained(rows):
    with pytest.raises(ma.DeclarationError, match='Did you mean "amount"'):
        ma.check(rows, ma.expect("positive", "amout > 0"))


def test_a_rule_that_many_rows_break_still_has_samples(lake):
    result = ma.check(ma.session().range(300_000), ma.expect("even", "id % 2 = 0")).results["even"]
    assert result.failed == 150_000
    assert [int(sample["id"]) % 2 for sample in result.samples] == [1] * 5
