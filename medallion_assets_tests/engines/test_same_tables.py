import pytest

from medallion_assets_tests.engines.samples import assert_same_tables, copy_of, load, with_samples
from medallion_assets_tests.lake import Lake, public_data


@pytest.mark.parametrize(
    ("pipeline", "days"),
    [
        ("orders", ["2024-11-02"]),
        ("library", ["2025-01-13", "2025-01-14", "2025-01-15"]),
    ],
)
def test_a_bundled_pipeline(tmp_path, embedded, spark, pipeline, days):
    ours, theirs = with_samples(tmp_path / "embedded"), with_samples(tmp_path / "spark")
    meanwhile = embedded.start(load, ours.root, pipeline, *days)
    spark.call(load, theirs.root, pipeline, *days)
    meanwhile.result()
    assert_same_tables(ours, theirs)


def test_the_sales_samples_whichever_engine_began_and_whichever_goes_on(tmp_path, embedded, spark):
    drivers = {"embedded": embedded, "spark": spark}
    lakes = []
    for first, beginner in drivers.items():
        begun = with_samples(tmp_path / first)
        beginner.call(load, begun.root, "sales", "2025-01-13", "2025-01-14")
        for second, successor in drivers.items():
            lakes.append(copy_of(begun, tmp_path / f"{first}-{second}"))
            successor.call(load, lakes[-1].root, "sales", "2025-01-15")
    for lake in lakes[1:]:
        # Another engine counts as changed logic, so gold checks its earlier dates once more.
        assert_same_tables(lakes[0], lake, but=["quality/results"])


def test_the_public_sales_file(tmp_path, embedded, spark):
    ours, theirs = Lake(tmp_path / "embedded"), Lake(tmp_path / "spark")
    for lake, driver in ((ours, embedded), (theirs, spark)):
        lake.deliver("sales/2025-01-15/sales.csv", public_data("dp-data/sales.csv").read_bytes())
        driver.call(load, lake.root, "sales", "2025-01-15")
    assert theirs.table("silver/sales").num_rows == 32_718
    assert_same_tables(ours, theirs)
