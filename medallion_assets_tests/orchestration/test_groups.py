from dataclasses import replace

import pytest

import medallion_assets as ma
from medallion_assets.declarations.versions import code_version, declared_version
from medallion_assets.definitions import defs
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.orchestration.running import definitions


def groups_in(definitions):
    specs = definitions.resolve_all_asset_specs()
    return {spec.key.to_user_string(): spec.group_name for spec in specs}


def gold(name, *inputs, group=None):
    return ma.gold(inputs=inputs, name=name, group=group)(lambda *tables: tables[0])


def one_pipeline(bronze=None, silver=None, total=None):
    table = items(reading={"group": bronze}, group=silver)
    board = ma.dashboard("stock", table, date="load_date", cards={"Items": "id"})
    tables = [gold("total", table, group=total), gold("other", table)]
    return groups_in(definitions(*tables, dashboards=[board]))


def test_with_no_group_each_asset_is_in_its_layers():
    assert all(asset.startswith(f"{group}/") for asset, group in one_pipeline().items())


@pytest.mark.parametrize("table", ["bronze", "silver", "total"])
def test_one_table_names_the_group_of_its_whole_pipeline(table):
    assert set(one_pipeline(**{table: "shop/eu"}).values()) == {"shop/eu"}


def test_a_table_between_two_groups_joins_neither():
    shared, people = items("shared"), items("people", group="crm")
    orders = items("orders", rules=[ma.expect("known", ma.references("id", people, to="id"))])
    sold, called = gold("sold", orders, shared, group="shop"), gold("called", people, shared)
    groups = groups_in(definitions(gold("both", sold, called)))
    assert {asset: group for asset, group in groups.items() if "bronze" not in asset} == {
        **dict.fromkeys(["silver/orders", "quarantine/orders", "gold/sold"], "shop"),
        **dict.fromkeys(["silver/people", "quarantine/people", "gold/called"], "crm"),
        "silver/shared": "silver",
        "quarantine/shared": "quarantine",
        "gold/both": "gold",
        "report/quality": "report",
    }


def test_the_bundled_pipelines_are_three_groups():
    assert set(groups_in(defs).values()) == {"sales", "library", "orders", "report"}


def test_a_group_changes_no_version():
    for table in (items().source, items(), total_of(items())):
        for version in (declared_version, code_version):
            assert version(replace(table, group="shop")) == version(table)


@pytest.mark.parametrize("name", ["", "my shop", "café", "a//b", "/a", "shop\n", ["shop"]])
def test_a_name_that_dagster_refuses_is_a_declaration_error(name):
    for table in ["bronze", "silver", "total"]:
        with pytest.raises(ma.DeclarationError, match=r"(?s)\.py.*cannot name a group"):
            one_pipeline(**{table: name})
