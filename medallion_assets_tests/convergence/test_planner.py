"""The planner needs no engine, so it plays thousands of histories, with faults put in at random."""

import random
from collections import deque
from dataclasses import replace

import pytest

from medallion_assets.loads import plan as planner
from medallion_assets.loads.plan import Reason, Request, State, blame, cut, plan
from medallion_assets.loads.silver.files import Files
from medallion_assets.sources.deliveries import Feed
from medallion_assets_tests.convergence.drawing import Story
from medallion_assets_tests.convergence.model.shapes import MODES
from medallion_assets_tests.convergence.model.world import World
from medallion_assets_tests.convergence.test_ledgers import declared, ledger_of

STORIES = 400


class Table:
    """Stands for silver's rows by the deliveries that each date was last judged with."""

    def __init__(self, shape):
        self.declared, self.published = declared(shape), {}

    def load(self, ledger, dates, *, bad_rows=frozenset(), bad_together=frozenset()):
        """Returns the blocked dates. The bad ones fail once they bring a delivery that counts."""
        feed, blocked, attempts = Feed(self.declared, ledger), set(), 0
        requests = deque([Request(sorted(dates))])
        while requests:
            attempts += 1
            assert attempts <= 4 * len(dates) + 1, "it does not end"
            files = Files(feed, self.published, bronze=None)
            whole = requests.popleft()
            request, *later = cut(whole, sizes := files.sizes())
            filled = [sizes.rows[day] for day in request.dates if day in sizes.rows]
            assert sum(filled) <= planner.MOST_ROWS or len(filled) == 1
            versions = {day: each.files_version for day, each in self.published.items()}
            # A later date may have mended a blocked one, as by superseding it.
            state = State(versions, {Reason.RETRY: set(blocked) if files.sizes().apart else set()})
            unit = plan(state, files, request)
            intake = files.intake(unit.taking)
            new = {d.load_date for d in intake.live_on(unit.taking) if d.rows}
            again = []
            if new & (bad_rows | bad_together):
                more, again = blame(unit, sizes, new & bad_rows)
                blocked |= more
            else:
                kept = {day: each for day, each in self.published.items() if day not in unit.dates}
                judged = {day: each for day, each in intake.taken.items() if day in unit.dates}
                self.published = kept | judged
                assert self.published == intake.taken, "a date changed, and was not judged"
                blocked -= unit.taking
            requests.extendleft(reversed([*again, *later]))
        return blocked

    @property
    def live(self):
        return {each for taken in self.published.values() for each in taken.live}


def ledgers_of(story):
    world = World(story.shapes)
    for step in story.steps:
        step.take(world)
        if step.name == "settle":
            yield ledger_of(world.bronze[story.shapes[0].name])


def play(shape, ledger, draw):
    table, dates = Table(shape), sorted(ledger.load_dates)
    earlier = draw.sample(dates, draw.randint(0, len(dates) // 2))
    assert not table.load(ledger, earlier)

    waiting = set(dates) - set(earlier)
    bad_rows, bad_together = ({day for day in waiting if draw.random() < 0.2} for _ in "12")
    blocked = table.load(ledger, waiting, bad_rows=bad_rows, bad_together=bad_together)
    # A snapshot needs its files of earlier dates, so it may wait behind one of those.
    if not ledger.lying:
        assert blocked <= bad_rows | bad_together, "a good date was blocked"
        assert waiting - blocked <= table.published.keys(), "a date was passed over"
    shown = {ledger.by_id[each].load_date for each in table.live if ledger.by_id[each].rows}
    assert ledger.lying or shown.isdisjoint(blocked), "a blocked date was published"

    assert not table.load(ledger, blocked)
    assert table.live == Feed(table.declared, ledger).select_all().live.keys()


def test_good_dates_are_published_bad_ones_blocked_and_all_ends_as_a_rebuild(monkeypatch):
    played = 0
    for seed in range(STORIES):
        story, draw = Story(seed, length=30), random.Random(seed)
        monkeypatch.setattr(planner, "MOST_ROWS", draw.choice([5, 50, 10_000]))
        for ledger in ledgers_of(story):
            mode = draw.choice(MODES)
            try:
                play(replace(story.shapes[0], mode=mode), ledger, draw)
            except AssertionError as error:
                pytest.fail(f"{error} as {mode=}, with {seed=}:\n{story}")
            played += 1
    assert played > 2000
