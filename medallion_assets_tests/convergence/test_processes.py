"""Real processes that are killed, that race, and that run out of disk."""

import json
import select
import shutil
import subprocess
import sys
import time
from random import Random

import pytest

from medallion_assets_tests.convergence import EFFORT, worker
from medallion_assets_tests.convergence.comparison import assert_equal_to_model, stored
from medallion_assets_tests.convergence.model.files import File
from medallion_assets_tests.convergence.model.world import World
from medallion_assets_tests.lake import DAY_1, DAY_2, DAY_3, DAY_4, REPOSITORY

DAYS = (DAY_1, DAY_2, DAY_3, DAY_4)
KILLS = 6 if EFFORT == 1 else 50
PUBLISHED = ("silver/items", "gold/by_ref", "gold/by_day")


class Worker(subprocess.Popen):
    def __init__(self, lake):
        command = [sys.executable, "-m", worker.__name__, lake.root]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__(command, cwd=REPOSITORY, text=True, **pipes)

    def begin(self, day):
        print(day, file=self.stdin, flush=True)

    def answers_within(self, seconds):
        return bool(select.select([self.stdout], [], [], seconds)[0])

    def answer(self):
        return json.loads(self.stdout.readline())

    def load(self, day):
        self.begin(day)
        return self.answer()


@pytest.fixture
def start(lake):
    """Starts workers, and waits until their engines run."""
    started = []

    def start(count=1):
        started.extend(Worker(lake) for _ in range(count))
        assert all(each.answer() == "ready" for each in started[-count:])
        return started[-count:]

    yield start
    for each in started:
        with each:
            each.kill()


class Supplier:
    """Sends one file for each date. They share keys, so each load moves rows of the others."""

    def __init__(self, lake):
        self.lake = lake
        self.random = Random(0)
        self.world = World(*worker.PROJECT)

    def deliver(self, day):
        below = self.random.randrange
        lines = (f"{below(40)},{below(3)},{below(5)},{below(9)}" for _ in range(30))
        path, file = f"items/{day}.csv", File(" ".join(lines))
        self.lake.deliver(path, file.content)
        self.world.land(path, file)
        self.world.run(day)

    def assert_converged(self):
        assert_equal_to_model(self.lake, self.world)


def contents(lake):
    return {asset: stored(lake, asset) for asset in PUBLISHED}


def assert_whole(lake, interrupted, before):
    """Each table was as before the load, or already as after it."""
    for asset, after in contents(lake).items():
        assert interrupted[asset] in (before[asset], after), asset


@pytest.mark.timeout(60 * KILLS)
@pytest.mark.long
def test_a_load_killed_at_any_moment_is_mended_by_running_it_again(lake, start):
    supplier, random = Supplier(lake), Random(0)
    (process,) = start()
    for day in DAYS[:2]:
        supplier.deliver(day)
        began = time.monotonic()
        assert not process.load(day)
        duration = time.monotonic() - began

    kills = 0
    while kills < KILLS:
        day, before = random.choice(DAYS), contents(lake)
        supplier.deliver(day)
        process.begin(day)
        if process.answers_within(random.uniform(0, duration)):
            assert not process.answer()
        else:
            process.kill()
            process.wait()
            kills += 1
            interrupted = contents(lake)
            (process,) = start()
            assert not process.load(day)
            assert_whole(lake, interrupted, before)
        supplier.assert_converged()


@pytest.mark.long
def test_eight_processes_at_once_lose_and_double_nothing(lake, start):
    supplier = Supplier(lake)
    for day in DAYS:
        supplier.deliver(day)
    processes = start(8)
    for process, day in zip(processes, [DAY_2] * 4 + list(DAYS), strict=True):
        process.begin(day)
    assert [process.answer() for process in processes] == [""] * 8
    supplier.assert_converged()


@pytest.fixture
def small_disk(lake):
    lake.lakehouse.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", lake.lakehouse]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small tmpfs needs root on Linux")
    yield lake.lakehouse
    subprocess.run(["umount", "--lazy", lake.lakehouse], check=True)


@pytest.mark.long
def test_a_full_disk_gives_a_clear_error_and_whole_tables(lake, small_disk, start):
    supplier, filler = Supplier(lake), small_disk / "filler"
    (process,) = start()
    supplier.deliver(DAY_1)
    assert not process.load(DAY_1)
    before, interruptions = contents(lake), []
    supplier.deliver(DAY_2)

    # A little more room each time, so that the disk fills at ever later writes.
    for room in range(0, 1 << 20, (24 if EFFORT == 1 else 4) << 10):
        filler.unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
        if not (error := process.load(DAY_2)):
            break
        assert "the disk is full" in error
        interruptions.append(contents(lake))

    assert interruptions
    assert not error
    for interrupted in interruptions:
        assert_whole(lake, interrupted, before)
    supplier.assert_converged()
