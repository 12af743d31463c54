from decimal import Decimal

import medallion_assets as ma
from medallion_assets_tests.examples import items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3, DAY_4, public_data

FAMILY = {"id": "bigint", "parent": "bigint", "amount": "bigint"}
HEADER = "id,parent,amount"


def child_of(parent, name, expect=ma.expect_or_drop, **options):
    rule = expect("has_parent", ma.references("parent", parent))
    return items(name, columns=FAMILY, key="id", rules=[rule], **options)


def test_a_late_parent_releases_children_and_grandchildren_and_takes_them_back(lake):
    parents = items("parents", key="id", mode="snapshot")
    gold = total_of(child_of(child_of(parents, "children"), "grandchildren"), per_load=True)
    lake.deliver("children/2025-01-01.csv", HEADER, "10,1,5", "11,,5")
    lake.deliver("grandchildren/2025-01-01.csv", HEADER, "100,10,7")
    lake.load(DAY_1, gold)
    assert lake.rows("quarantine/children", "_reason") == [
        "No row in silver/parents for parent = 1"
    ]

    lake.deliver("parents/2025-01-02.csv", "id,amount", "1,5")
    lake.load(DAY_2, gold)
    assert lake.rows("silver/children", "id") == [10, 11]
    assert lake.rows("gold/total", "amount", "load_date") == [(7, DAY_1)]
    assert lake.rows("quarantine/grandchildren", "id") == []

    lake.deliver("parents/2025-01-03.csv", "id,amount", "2,5")
    lake.load(DAY_3, gold)
    assert lake.rows("quarantine/grandchildren", "id") == ["100"]
    assert lake.rows("gold/total", "amount") == []


def test_a_replaced_parent_file_takes_a_child_back_after_loads_that_only_added(lake):
    children = child_of(items("parents", key="id"), "children")
    lake.deliver("children/2025-01-01.csv", HEADER, "10,1,5", "20,2,5")
    for day in (DAY_1, DAY_2):
        lake.deliver(f"parents/{day}.csv", "id,amount", f"{day.day},5")
        lake.load(day, children)
    assert lake.rows("silver/children", "id") == [10, 20]
    lake.deliver(f"parents/{DAY_2}.csv", "id,amount", "3,5")
    lake.load(DAY_2, children)
    assert lake.rows("silver/children", "id") == [10]


def test_a_late_parent_mends_a_blocked_load(lake):
    gold = total_of(child_of(items("parents", key="id"), "children", ma.expect_or_fail))
    lake.deliver("children/2025-01-01.csv", HEADER, "10,1,5")
    assert "has_parent" in lake.attempt(DAY_1, gold).errors
    lake.deliver("parents/2025-01-02.csv", "id,amount", "1,5")
    lake.load(DAY_2, gold)
    assert lake.rows("gold/total", "amount") == [5]


def test_a_late_parent_clears_a_warning(lake):
    children = child_of(items("parents", key="id"), "children", ma.expect)
    lake.deliver("children/2025-01-01.csv", HEADER, "10,1,5")
    lake.load(DAY_1, children)
    assert lake.rows("silver/children", "_quality_status") == ["WARN"]
    lake.deliver("parents/2025-01-02.csv", "id,amount", "1,5")
    lake.load(DAY_2, children)
    assert lake.rows("silver/children", "_quality_status") == ["PASS"]


def test_a_composite_reference_to_columns_that_repeat(lake):
    pair = ma.references(["parent", "amount"], items("parents"), to=["id", "amount"])
    children = items("children", columns=FAMILY, rules=[ma.expect_or_drop("known", pair)])
    lake.deliver("parents/2025-01-01.csv", "id,amount", "1,5", "1,5", "2,6")
    lake.deliver("children/2025-01-01.csv", HEADER, "10,1,5", "11,1,6", "12,9,")
    lake.load(DAY_1, children)
    assert lake.rows("silver/children", "id") == [10, 12]


def test_a_self_reference_removes_orphans_until_none_is_left(lake):
    staff = child_of("self", "staff")
    chain = (f"{n},{n - 1},1" for n in range(11, 2011))
    lake.deliver("staff/2025-01-01.csv", HEADER, "1,,1", "2,1,1", "3,4,1", "4,3,1", *chain)
    lake.load(DAY_1, staff)
    assert lake.rows("silver/staff", "id") == [1, 2, 3, 4]
    lake.deliver("staff/2025-01-02.csv", HEADER, "10,2,1")
    lake.load(DAY_2, staff)
    assert lake.table("silver/staff").num_rows == 2005


def test_synthea_delivered_children_first(lake):
    def table(name, columns, **options):
        return ma.silver(
            name, source=ma.bronze(name, files=f"{name}/*"), columns=columns, **options
        )

    def known(column, parent):
        return ma.expect_or_drop(f"known_{column}", ma.references(column, parent))

    patients = table("patients", {"id": "string", "birthdate": "date", "zip": "string"}, key="id")
    encounters = table(
        "encounters",
        {
            "id": "string",
            "start": "timestamp",
            "patient": "string",
            "total_claim_cost": "decimal(18,2)",
        },
        key="id",
        rules=[known("patient", patients)],
    )
    event = {"patient": "string", "encounter": "string", "code": "string"}
    links = [known("patient", patients), known("encounter", encounters)]
    conditions = table("conditions", event | {"start": "date"}, rules=links)
    medications = table(
        "medications",
        event | {"start": "timestamp", "stop": "timestamp"},
        rules=[*links, ma.expect("in_order", "stop >= start", where="stop IS NOT NULL")],
    )
    tables = [medications, conditions, encounters, patients]
    for day, each in zip([DAY_1, DAY_2, DAY_3, DAY_4], tables, strict=True):
        lake.deliver(f"{each.name}/{day}.csv", public_data(f"synthea/{each.name}.csv").read_bytes())
        lake.load(day, *tables)

    assert [lake.table(each.asset).num_rows for each in tables] == [6874, 5901, 10715, 109]
    assert [lake.table(each.quarantine).num_rows for each in tables] == [0, 0, 0, 0]
    assert sum(lake.rows("silver/encounters", "total_claim_cost")) == Decimal("36800482.59")
    assert lake.rows("silver/medications", "_quality_status").count("WARN") == 2
    assert lake.rows("silver/medications", "stop").count(None) == 255
    assert all(code.startswith("0") for code in lake.rows("silver/patients", "zip"))
