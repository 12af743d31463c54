"""The choice of deliveries needs no engine, so it meets the model thousands of times."""

import functools
import hashlib
from dataclasses import replace

import pytest

from medallion_assets.sources.deliveries import Feed
from medallion_assets.sources.ledger import Delivery, Header, Ledger
from medallion_assets_tests.convergence import pipeline
from medallion_assets_tests.convergence.drawing import Story
from medallion_assets_tests.convergence.model.counting import counting, unusable
from medallion_assets_tests.convergence.model.files import HEADINGS
from medallion_assets_tests.convergence.model.shapes import MODES
from medallion_assets_tests.convergence.model.world import World

STORIES = 150
HEADERS = {form: Header(headings=each, columns=each) for form, each in HEADINGS.items()}
HEADERS["none"] = Header(headings=(), columns=())
declared = functools.cache(pipeline.silver)


def ledger_of(bronze):
    deliveries = [
        Delivery(
            id=number,
            path=path,
            load_date=day,
            digest=hashlib.sha256(file.content).hexdigest(),
            signature="",
            options="",
            reading="",
            copy_number=bronze.copies[number][1],
            header=list(HEADERS).index(file.form if file.form in HEADERS else "none"),
            rows=len(file.rows),
            error=file.form if file.form in ("web page", "unreadable") else None,
        )
        for day, path, number, file in bronze.deliveries
    ]
    lying = {day: sorted(paths) for day, paths in bronze.lying.items()}
    return Ledger(deliveries=deliveries, headers=HEADERS.values(), lying=lying)


def assert_same_choice(shape, bronze):
    reads_origin = shape.transform in ("with_file", "with_date")
    feed = Feed(declared(shape), ledger_of(bronze), reads_origin=reads_origin)
    chosen, live, bad = feed.select_all(), counting(shape, bronze), unusable(shape, bronze)
    assert {d.id for d in feed.ledger.deliveries if feed.problem(d)} == {d.number for d in bad}
    if shape.mode == "snapshot" and bad.intersection(live):
        assert any(map(feed.problem, chosen.live.values()))  # it is blocked, whatever else counts
        return
    assert shape.mode != "snapshot" or not any(map(feed.problem, chosen.live.values()))
    filled = [each for each in chosen.live.values() if each.rows]
    assert {d.id for d in filled} == {d.number for d in live if d.file.rows}
    assert len({(d.digest, chosen.suffixes.get(d.id)) for d in filled}) == len(filled)


def test_the_deliveries_that_count_are_the_models():
    for seed in range(STORIES):
        story = Story(seed, length=30)
        world = World(story.shapes)
        for number, step in enumerate(story.steps, start=1):
            step.take(world)
            if step.name != "settle":
                continue
            for name, shape in world.shapes.items():
                for mode in MODES:
                    try:
                        assert_same_choice(replace(shape, mode=mode), world.bronze[name])
                    except AssertionError:
                        pytest.fail(f"{name} as {mode=}, at step {number} of {seed=}:\n{story}")
