"""Loads of the bundled pipelines, and their tables in a form that compares."""

import json
import os
import shutil
from collections import Counter
from datetime import date

from medallion_assets.pipelines.library.star import fato_emprestimo
from medallion_assets.pipelines.orders import customer_spend
from medallion_assets.pipelines.sales.tables import sales_pipeline
from medallion_assets_tests.lake import REPOSITORY, Lake

_PIPELINES = {
    "library": fato_emprestimo,
    "orders": customer_spend,
    "sales": sales_pipeline().summary,
}
_OF_THE_RUN = {"_loaded_at", "_processed_at", "dt_processamento", "evaluated_at", "run_id"}


def with_samples(root):
    lake = Lake(root)
    shutil.copytree(REPOSITORY / "data/landing", lake.landing)
    return lake


def copy_of(lake, root):
    return Lake(shutil.copytree(lake.root, root))


def load(root, pipeline, *days):
    """On the engine of the process that calls it."""
    lake = Lake(root, os.environ["MEDALLION_ENGINE"])
    for day in days:
        lake.load(date.fromisoformat(day), _PIPELINES[pipeline])


def assert_same_tables(lake, other, but=()):
    assert _assets(lake) == _assets(other) != []
    for asset in sorted(set(_assets(lake)) - set(but)):
        assert lake.delta(asset).schema() == other.delta(asset).schema(), asset
        ours, theirs = _rows(lake, asset), _rows(other, asset)
        assert list(ours - theirs)[:3] == list(theirs - ours)[:3] == [], asset


def _assets(lake):
    logs = lake.lakehouse.glob("**/_delta_log")
    return sorted(str(log.parent.relative_to(lake.lakehouse)) for log in logs)


def _rows(lake, asset):
    table = lake.table(asset)
    rows = table.drop_columns(list(_OF_THE_RUN.intersection(table.column_names))).to_pylist()
    return Counter(json.dumps(row, default=str) for row in rows)
