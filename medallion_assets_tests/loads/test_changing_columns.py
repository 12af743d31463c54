"""When a sender's columns change."""

import json

import pytest

import medallion_assets as ma
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3


def with_coupon(**options):
    return items(columns={"id": "bigint", "coupon": ma.column("string", **options)})


def versions(lake):
    return [lake.delta(f"{layer}/items").version() for layer in ("bronze", "silver", "quarantine")]


def test_a_new_column_needs_since_and_is_then_required_from_that_day(lake):
    lake.deliver("items/2025-01-01.csv", "id", "1")
    lake.load(DAY_1, items(columns={"id": "bigint"}))
    before = versions(lake)
    lake.deliver("items/2025-01-02.csv", "id,coupon", "2,X")
    assert 'since="2025-01-02"' in lake.attempt(DAY_2, with_coupon()).errors
    assert versions(lake) == before

    table = with_coupon(since="2025-01-02")
    lake.load(DAY_2, table)
    assert lake.rows("silver/items", "id", "coupon") == [(1, None), (2, "X")]
    lake.deliver("items/2025-01-03.csv", "id", "3")
    assert 'no column for "coupon"' in lake.attempt(DAY_3, table).errors
    assert lake.rows("silver/items", "id") == [1, 2]


def test_a_changed_source_is_refused_too_until_the_loss_is_accepted(lake):
    lake.deliver("items/2025-01-01.csv", "id,coupon", "1,X")
    lake.load(DAY_1, with_coupon())
    (lake.landing / "items/2025-01-01.csv").unlink()
    lake.deliver("items/2025-01-02.csv", "id,voucher", "2,Y")
    table = with_coupon(source="voucher")
    assert "--accept-loss silver/items" in lake.attempt(DAY_2, table).errors
    assert lake.rows("silver/items", "id") == [1]
    lake.load(DAY_2, table, accepted_losses=frozenset(["items"]))
    lake.load(DAY_3, table)
    assert (lake.rows("silver/items", "id"), lake.rows("quarantine/items", "id")) == ([2], ["1"])


def test_old_files_may_be_sent_again_with_the_new_column(lake):
    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}.csv", "id", day.day)
        lake.load(day, items(columns={"id": "bigint"}))
    for day in (DAY_1, DAY_2):
        lake.deliver(f"items/{day}.csv", "id,coupon", f"{day.day},X")
    lake.attempt(DAY_1, with_coupon())
    lake.load(DAY_2, with_coupon())
    assert lake.rows("silver/items", "id", "coupon") == [(1, "X"), (2, "X")]


def test_a_list_of_sources_takes_the_first_that_has_a_value(lake):
    table = with_coupon(source=["coupon", "code", "extra.code"])
    lake.deliver("items/2025-01-01/a.csv", "id,coupon", "1,A")
    lake.deliver("items/2025-01-01/b.csv", "id,code,coupon", "2,no,B", "3,C, ", "4,D,\\N", "5,,")
    lake.deliver("items/2025-01-01/c.json", '{"id": 6, "extra": {"code": "E"}}')
    lake.load(DAY_1, table)
    assert lake.rows("silver/items", "coupon") == [*"ABCDE", None]
    lake.deliver("items/2025-01-02.csv", "id", "7")
    assert '"coupon" or "code" or "extra.code"' in lake.attempt(DAY_2, table).errors


def test_one_heading_never_fills_two_columns_that_name_different_headings(lake):
    share = ma.column("bigint", source="Margin %", optional=True)
    table = items(columns={"margin": "bigint", "share": share})
    lake.deliver("items/2025-01-01/a.csv", "Margin", "1")
    lake.deliver("items/2025-01-01/b.csv", "margin (%),Margin", "20,2")
    lake.load(DAY_1, table)
    assert lake.rows("silver/items", "margin", "share") == [(1, None), (2, 20)]
    lake.deliver("items/2025-01-02.csv", "Margin %", "30")
    assert 'no column for "margin"' in lake.attempt(DAY_2, table).errors


def test_a_warning_names_the_headings_that_came_and_went(lake):
    headers = {DAY_1: "id,amount,note", DAY_2: "ID,Amount,Note", DAY_3: "id,amount,Coupon"}
    found = {}
    for day, header in headers.items():
        lake.deliver(f"items/{day}.csv", header, f"{day.day},5,x")
        found[day] = lake.load(day, items()).check("silver/items", "same_headings")
    assert [each.outcome for each in found.values()] == ["passed", "passed", "warned"]
    assert 'new "Coupon"; gone "Note"' in found[DAY_3].summary


def test_it_names_picked_keys_too_but_not_those_that_are_null_or_late(lake):
    table = items(columns={"id": "bigint", "city": ma.column("string", source="address.city")})
    late = [{"zip": 1}] * 1_500 + [{"city": None}]
    found = {}
    for day, addresses in {DAY_1: [{"city": "A"}], DAY_2: late, DAY_3: [{"town": "A"}]}.items():
        lines = (json.dumps({"id": day.day, "address": each}) for each in addresses)
        lake.deliver(f"items/{day}.jsonl", *lines)
        found[day] = lake.load(day, table).check("silver/items", "same_headings")
    assert [each.outcome for each in found.values()] == ["passed", "passed", "warned"]
    assert 'gone "address.city"' in found[DAY_3].summary


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: with_coupon(since="16/01/2025"), "Write YYYY-MM-DD"),
        (lambda: with_coupon(source=[]), "source= is a name, or a list"),
        (lambda: items(max_loss=50), "max_loss= is a share from 0 to 1"),
        (lambda: items(transform="select * from items"), "transform= is a function"),
    ],
)
def test_a_mistake_gives_the_right_form(declare, message):
    with pytest.raises(ma.DeclarationError, match=message):
        declare()
