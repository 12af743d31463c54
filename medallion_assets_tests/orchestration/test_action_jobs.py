import dagster as dg
import pytest

import medallion_assets as ma
from medallion_assets.orchestration.runtime import QUIET, errors_of
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.lake import DAY_1, DAY_2
from medallion_assets_tests.orchestration.running import definitions, materialize, materialized


def launch(gold, job, op, **config):
    with dg.DagsterInstance.get() as instance:
        result = (
            definitions(gold)
            .resolve_job_def(job)
            .execute_in_process({"ops": {op: {"config": config}}}, instance=instance)
        )
    assert result.success


def test_fix_replay_and_forget_as_jobs(lake):
    gold = total_of(items(rules=[POSITIVE]))
    lake.deliver("items/2025-01-01.csv", "id,amount", "1,5", "2,-6", "3,-7")
    second = lake.deliver("items/2025-01-02.csv", "id,amount", "4,100")
    lake.load(DAY_1, gold)
    lake.load(DAY_2, gold)

    edited = lake.root / "edited.csv"
    edited.write_text(f"_row_id,amount\n{lake.rows('quarantine/items', '_row_id')[0]},6\n")
    launch(gold, "fix_rows", "fix", table="items", file=str(edited), author="steward")
    assert lake.rows("gold/total", "amount") == [111]

    gold = total_of(items(rules=[ma.expect_or_drop("not_zero", "amount != 0")]))
    recorded = materialized(materialize(definitions(gold), DAY_2))["silver/items", str(DAY_2)]
    assert recorded["dates_under_older_rules"].value == 1
    launch(gold, "replay_table", "replay", table="items")
    assert lake.rows("gold/total", "amount") == [104]

    second.unlink()
    for confirm, total in [(False, 104), (True, 4)]:
        launch(gold, "forget_file", "forget", file="items/2025-01-02.csv", confirm=confirm)
        assert lake.rows("gold/total", "amount") == [total]


@pytest.mark.parametrize(
    ("job", "op", "config", "refusal"),
    [
        (
            "fix_rows",
            "fix",
            {"table": "items", "file": "no.csv", "author": "a"},
            'no file "no.csv"',
        ),
        ("forget_file", "forget", {"file": "a.csv", "load_date": "1/2/25"}, "Write YYYY-MM-DD"),
        ("replay_table", "replay", {"table": "itmes"}, 'Did you mean "items"'),
    ],
)
def test_a_wrong_config_is_refused_in_plain_words(lake, job, op, config, refusal):
    run_config = {**QUIET, "ops": {op: {"config": config}}}
    result = (
        definitions(items())
        .resolve_job_def(job)
        .execute_in_process(run_config, raise_on_error=False)
    )
    [error] = errors_of(result)
    assert refusal in error
