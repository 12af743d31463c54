import pytest

from medallion_assets.declarations.names import TYPES_CHECK
from medallion_assets.operations.quarantine.open_rows import OpenRows
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1, DAY_2


@pytest.mark.embedded_only
def test_they_are_counted_in_a_bucket_as_of_the_version_opened(s3):
    table = items()
    s3.deliver(f"items/{DAY_1}/a.csv", "id,amount", "1,5", "2,x", "3,4,5")
    s3.load(DAY_1, table)
    opened = OpenRows(s3.run_of(table).lakehouse.open(table.quarantine), of_silver=True)
    s3.deliver(f"items/{DAY_2}/b.csv", "id,amount", "4,y")
    s3.load(DAY_2, table)

    assert opened.by_date == {DAY_1: 2}
    assert opened.by_rule == {(TYPES_CHECK, DAY_1): 2}
    assert opened.mistyped == {"amount": 1, "": 1}
