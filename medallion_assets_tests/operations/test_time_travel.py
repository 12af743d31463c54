"""What `medallion maintain` leaves of a table's past."""

import json
import os
import time

import pyarrow as pa
import pytest
from deltalake import DeltaTable, PostCommitHookProperties, write_deltalake
from deltalake.exceptions import DeltaError

from medallion_assets.lakehouse.stored_table import FORMAT_PROPERTY
from medallion_assets.operations.maintain import maintain, require_no_errors
from medallion_assets_tests.examples import items
from medallion_assets_tests.lake import DAY_1
from medallion_assets_tests.orchestration.running import definitions

TABLE = items()
NO_UPKEEP = PostCommitHookProperties(create_checkpoint=False, cleanup_expired_logs=False)
AGES = [100, 90, 80, 70, 50, 40, 20, 12, 9, 3]


def backdate(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


class Past:
    """A table whose version N holds the one row N, and was committed `ages[N]` days ago."""

    def __init__(self, lake, ages, *, mode="overwrite", checkpoints=None, **properties):
        self.run, self.ages = lake.run_of(TABLE), ages
        self.folder = lake.lakehouse / "silver/items"
        self.log = self.folder / "_delta_log"
        for version, age in enumerate(ages):
            write_deltalake(
                self.folder,
                pa.table({"n": [version], "load_date": [DAY_1]}),
                mode=mode,
                partition_by="load_date",
                post_commithook_properties=NO_UPKEEP,
            )
            self._rewrite(version, age, {FORMAT_PROPERTY: "1"} | properties)
            if checkpoints is None or version in checkpoints:
                DeltaTable(self.folder).create_checkpoint()  # drops the tombstones of over a week
            for path in self.log.glob(f"{version:020}.*"):
                backdate(path, age)

    def _rewrite(self, version, days, properties):
        commit, then = self.log / f"{version:020}.json", int((time.time() - days * 86_400) * 1000)
        actions = [json.loads(line) for line in commit.read_text().splitlines()]
        for action in actions:
            [(kind, fields)] = action.items()
            for name in fields.keys() & {"timestamp", "modificationTime", "deletionTimestamp"}:
                fields[name] = then
            if kind == "metaData":
                fields["configuration"] = properties
            if kind == "add":
                backdate(self.folder / fields["path"], days)
        commit.write_text("\n".join(map(json.dumps, actions)))

    def maintain(self, keep_days=None):
        require_no_errors(maintain(self.run, keep_days))

    def rows(self, version):
        return sorted(pa.table(DeltaTable(self.folder, version=version).scan())["n"].to_pylist())

    @property
    def readable(self):
        """The ages of the versions that still give their row."""
        return [age for version, age in enumerate(self.ages) if self._reads(version)]

    def _reads(self, version):
        try:
            return self.rows(version) == [version]
        except (DeltaError, OSError, pa.ArrowException):
            return False

    @property
    def logged(self):
        versions = {int(path.name[:20]) for path in self.log.glob("0*")}
        return [age for version, age in enumerate(self.ages) if version in versions]

    @property
    def data_files(self):
        return len(list(self.folder.glob("load_date=*/*.parquet")))


@pytest.mark.parametrize(
    ("keep_days", "oldest_readable", "oldest_logged"),
    [(0, 3, 40), (None, 9, 40), (15, 20, 40), (60, 70, 70), (365, 100, 100)],
)
def test_versions_that_were_current_stay_and_others_go(
    lake, keep_days, oldest_readable, oldest_logged
):
    past = Past(lake, AGES)
    past.maintain(keep_days)
    assert past.readable == [age for age in AGES if age <= oldest_readable]
    assert past.data_files == len(past.readable)
    assert past.logged == [age for age in AGES if age <= oldest_logged]


def test_an_old_version_that_was_replaced_yesterday_stays(lake):
    past = Past(lake, [60, 50, 40, 35, 1], checkpoints={1, 4})
    past.maintain()
    assert past.readable == [35, 1]
    assert past.data_files == 2
    assert past.logged == [50, 40, 35, 1]


@pytest.mark.parametrize("keep_days", [None, 10])
def test_the_commits_of_upkeep_clean_nothing(lake, keep_days):
    often = {"delta.checkpointInterval": "1"}
    past = Past(lake, [90, 80, 70, 40], mode="append", checkpoints={1}, **often)
    past.maintain(keep_days)
    assert DeltaTable(past.folder).version() > 3
    assert past.rows(3) == [0, 1, 2, 3]


def test_the_weekly_job_keeps_the_last_promise(lake):
    past = Past(lake, AGES)
    past.maintain(60)
    assert definitions(TABLE).resolve_job_def("maintain_tables").execute_in_process().success
    assert past.readable[0] == 70
    past.maintain(15)
    past.maintain()
    assert (past.readable[0], past.logged[0]) == (20, 40)


@pytest.mark.parametrize(("keep_days", "remembered"), [(0, 60), (2, 7), (7, 7), (8, 8)])
def test_what_a_shorter_number_leaves_in_the_table(lake, keep_days, remembered):
    past = Past(lake, [50, 40, 20])
    past.maintain(60)
    past.maintain(keep_days)
    assert past.readable == [20]
    properties = DeltaTable(past.folder).metadata().configuration
    assert properties["delta.deletedFileRetentionDuration"] == f"interval {remembered} days"


def test_retention_that_someone_else_set_counts(lake):
    theirs = {
        "delta.deletedFileRetentionDuration": "interval 2 weeks",
        "delta.logRetentionDuration": "interval 2040 hours",
    }
    past = Past(lake, AGES, **theirs)
    past.maintain()
    assert (past.readable[0], past.logged[0]) == (20, 90)
    past.maintain(10)
    assert (past.readable[0], past.logged[0]) == (12, 90)


def test_a_file_that_no_commit_names_goes_once_no_load_can_own_it(lake):
    past = Past(lake, [5])
    abandoned, loading = (past.folder / f"load_date={DAY_1}/{n}.parquet" for n in "ab")
    for path, age in [(abandoned, 2), (loading, 0.5)]:
        path.write_bytes(b"rows")
        backdate(path, age)
    past.maintain(0)
    assert (abandoned.exists(), loading.exists()) == (False, True)
