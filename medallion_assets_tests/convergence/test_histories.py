"""Any history of files, runs, crashes, corrections and declarations ends in the model's tables."""

import pytest

from medallion_assets_tests.convergence import HISTORIES
from medallion_assets_tests.convergence.drawing import Story
from medallion_assets_tests.convergence.history import History
from medallion_assets_tests.convergence.model.files import HEADINGS, NO_TABLE, date_in
from medallion_assets_tests.convergence.model.shapes import MODES, TRANSFORMS

IN_CI = 200


@pytest.mark.parametrize("seed", range(HISTORIES))
@pytest.mark.long
def test_a_history_ends_in_the_tables_of_the_model(seed, lake, monkeypatch):
    story = Story(seed)
    history = History(lake, monkeypatch, story.shapes, story.golds)
    for number, step in enumerate(story.steps, start=1):
        try:
            step.take(history)
        except Exception as error:
            error.add_note(f"At step {number} of the history with the seed {seed}:\n{story}")
            raise


def drawn_in(story):
    yield from story.golds
    for shape in story.shapes:
        yield from filter(None, [shape.transform, shape.parent])
        yield from (option for option in ("key", "sequence", "distinct") if getattr(shape, option))
    for step in story.steps:
        yield step.name
        if step.name == "declare":
            yield from (f"new {option}" for option in step.options)
        if step.name == "land":
            path, file = step.arguments
            yield from (file.form, "dated" if date_in(path) else "undated")


@pytest.mark.parametrize("mode", MODES)
def test_the_seeds_of_ci_draw_everything_under_each_mode(mode):
    stories = [story for story in map(Story, range(IN_CI)) if story.shapes[0].mode == mode]
    steps = ["land", "remove", "next_day", "run", "crash", "settle", "replay", "full_refresh"]
    steps += ["fix", "discard", "forget", "run_bronze", "dated", "undated", *HEADINGS, *NO_TABLE]
    changes = [f"new {each}" for each in ("least", "mode", "key", "transform", "amount", "since")]
    projects = ["key", "sequence", "distinct", "self", "parents", "by_ref", "by_day", *TRANSFORMS]
    drawn = {each for story in stories for each in drawn_in(story)}
    assert {*steps, *changes, *projects} - drawn == set()
