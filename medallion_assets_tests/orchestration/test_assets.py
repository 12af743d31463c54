import dagster as dg

import medallion_assets as ma
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1
from medallion_assets_tests.orchestration.running import (
    checks,
    definitions,
    failures,
    materialize,
    materialized,
)

DAY = str(DAY_1)


def test_the_gold_job_records_every_table_and_check(lake):
    defs = definitions(total_of(items(key="id", rules=[POSITIVE])))
    dg.Definitions.validate_loadable(defs)
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6")
    result = defs.resolve_job_def("total_job").execute_in_process(partition_key=DAY)

    tables = materialized(result)
    assert {asset: each["dagster/row_count"].value for (asset, _), each in tables.items()} == {
        "bronze/items": 2,
        "silver/items": 1,
        "quarantine/items": 1,
        "gold/total": 1,
    }
    assert tables["silver/items", DAY]["dagster/column_schema"].schema.columns[0].type == "bigint"
    assert {name for _, name, _ in checks(result)} == {
        "files", "positive", "types", "key", "key_conflicts", "row_accounting", "max_rejected",
        "max_loss", "same_headings",
    }  # fmt: skip
    positive = checks(result)["silver/items", "positive", DAY]
    assert (positive.passed, positive.severity) == (False, dg.AssetCheckSeverity.WARN)
    counts = [positive.metadata[name].value for name in ("total", "passed", "failed", "dropped")]
    assert counts == [2, 1, 1, 1]
    assert positive.metadata["sample_rows"].records[0].data["amount"] == "-6"


def test_a_broken_fail_rule_fails_the_run_and_materialises_only_the_quarantine(lake):
    defs = definitions(total_of(items(rules=[ma.expect_or_fail("positive", "amount > 0")])))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6")
    result = materialize(defs, DAY_1, "*gold/total")
    assert not result.success
    assert set(materialized(result)) == {("bronze/items", DAY), ("quarantine/items", DAY)}
    positive = checks(result)["silver/items", "positive", DAY]
    assert (positive.passed, positive.severity) == (False, dg.AssetCheckSeverity.ERROR)
    assert positive.metadata["sample_rows"].records[0].data["id"] == "2"


def test_a_slip_in_gold_stops_the_run_before_bronze_is_written(lake):
    defs = definitions(total_of(items(), rules=[ma.expect("positive", "amout > 0")]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5")
    result = materialize(defs, DAY_1)
    [message] = failures(result)
    assert 'Did you mean "amount"?' in message
    assert not checks(result)
    assert not lake.lakehouse.exists()


def test_one_bad_file_fails_the_run_while_the_others_arrive(lake):
    lake.deliver("items/2025-01-01/good.csv", "id,amount", "1,5")
    lake.deliver("items/2025-01-01/bad.csv", "id,price", *(f"{n},6" for n in range(30)))
    defs = definitions(total_of(items()))
    result = materialize(defs, DAY_1)
    [message] = failures(result)
    assert 'bad.csv has no column for "amount"' in message
    assert not checks(result)["bronze/items", "files", DAY].passed
    assert lake.rows("gold/total", "amount") == [5]

    lake.deliver("items/2025-01-01/bad.csv", "id,amount", "2,6")
    assert materialize(defs, DAY_1).success
    assert lake.rows("gold/total", "amount") == [11]
    assert lake.rows("quarantine/items", "id") == []
