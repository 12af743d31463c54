"""Takes each step of a history twice: in the model, and in a real lake as a user would."""

import re
from dataclasses import replace

from medallion_assets.declarations.project import Project, with_upstream
from medallion_assets.declarations.tables import Bronze, Gold
from medallion_assets.loads.load import load
from medallion_assets.loads.silver.state import StoredSilver
from medallion_assets.operations.forget import plan_withdrawal, withdraw
from medallion_assets.operations.quarantine.fix import file_corrections
from medallion_assets.operations.waiting import find_waiting
from medallion_assets.sources.ledger import Ledger
from medallion_assets_tests.convergence import pipeline
from medallion_assets_tests.convergence.comparison import (
    assert_equal_to_model,
    row_id_of,
    stored,
    without_suffix,
)
from medallion_assets_tests.convergence.crashes import Crash, crashing
from medallion_assets_tests.convergence.model.world import World, table_of

EXPECTED_ERRORS = "plausible|is blocked on|has no column|cannot be read|is empty"
SCHEMAS = {}


class History(World):
    """It sets the product's clock, through pytest's `monkeypatch`."""

    def __init__(self, lake, monkeypatch, shapes, golds=()):
        super().__init__(shapes, golds)
        monkeypatch.setattr(Project, "today", lambda _: self.today)
        self.lake = lake
        self._first_shapes = dict(self.shapes)
        self._consented = set()
        self._forgetting = False

    def land(self, path, file):
        super().land(path, file)
        self.lake.deliver(path, file.content)

    def remove(self, path):
        super().remove(path)
        (self.lake.landing / path).unlink(missing_ok=True)

    def run(self, day):
        self._launch({day: None})

    def run_bronze(self, table, day):
        self._load_bronze(self._silver(table).source, [day], self._new_run())

    def crash(self, day, after):
        with crashing(after):
            self._launch({day: None})

    def replay(self, table):
        run, silver = self._new_run(), self._silver(table)
        found = StoredSilver(silver, run)
        if day := max(found.state.loads or found.ledger.by_date, default=None):
            self._launch({day: {silver}}, backfill=True, replay=silver.asset, withdrawing=True)

    def full_refresh(self):
        self._launch({self._waiting().newest or self.today: None}, backfill=True, full_refresh=True)

    def fix(self, path, day, number, cell, text):
        """Passed over if a crash has led elsewhere, or a blocked table does not show the row."""
        name, delivery = table_of(path), self.counting_at(path, day)
        shown = [
            row_id
            for layer in ("silver", "quarantine")
            for on, row_id in stored(self.lake, f"{layer}/{name}", "load_date", "_row_id")
            if delivery and (on, without_suffix(row_id)) == (day, row_id_of(delivery, number))
        ]
        if len(shown) == 1:
            super().fix(path, day, number, cell, text)
            column = self.shapes[name].amount if cell == "amount" else cell
            edited = self.lake.root / "edited.csv"
            edited.write_text(f"_row_id,{column}\n{shown[0]},{text}\n")
            file_corrections(self._silver(name), edited, "Ana", self._new_run())

    def forget(self, path, day=None):
        deliveries = self.bronze[table_of(path)].deliveries
        super().forget(path, day)
        if deliveries != self.bronze[table_of(path)].deliveries:
            run = self._new_run()
            withdraw(plan_withdrawal(path, day, run), run)
            self._forgetting = True

    def settle(self):
        """Does what `medallion status` asks for, and then compares."""
        self._catch_up()
        for name in self.shapes:
            if self._silver(name) in self._waiting().outdated:
                self.replay(name)
        super().settle()
        assert_equal_to_model(self.lake, self)

        waiting = self._waiting()
        work = {(day, table.asset) for day, tables in waiting.dates.items() for table in tables}
        if blocked := self.blocked():
            assert f"silver/{blocked}" in {asset for _, asset in work}
            return
        assert work == {(d.day, f"bronze/{n}") for n in self.shapes for d in self.bad_files(n)}
        assert not waiting.outdated
        for name, shape in self.shapes.items():
            # Otherwise the doubt may have come about after the files were published.
            as_loaded = shape == self._first_shapes[name] and not self.corrections[name]
            if as_loaded and not shape.parent and self.is_doubtful_snapshot(name):
                assert f"silver/{name}" in self._consented

    def _new_run(self, **options):
        tables = pipeline.declare(tuple(self.shapes.values()), self.golds)
        return replace(self.lake.run_of(*tables, **options), schemas=SCHEMAS)

    def _silver(self, name):
        tables = self._new_run().project.tables
        return next(table for table in tables if table.asset == f"silver/{name}")

    def _waiting(self):
        run = self._new_run()
        return find_waiting(run.project.tables, run)

    def _catch_up(self):
        """As `medallion run`, which is run once more if a load failed that need not."""
        options = {"backfill": True, "withdrawing": self._forgetting}
        self._forgetting = False
        for _ in range(2):
            published = self._launch(self._waiting().dates, **options)
            if published or self.blocked() == next(iter(self.shapes)):
                break

    def _launch(self, work, **options):
        """Loads, on each date, the tables that `work` names and those below; if none, all.

        Tells whether all were published.
        """
        run, stopped = self._new_run(**options), {}
        for table in run.project.tables:
            above = with_upstream([table])
            stopped[table] = set().union(*(stopped[each] for each in table.upstream))
            days = {day for day, only in work.items() if not only or only.intersection(above)}
            if not (days := sorted(days - stopped[table])):
                continue
            if isinstance(table, Bronze):
                self._load_bronze(table, days, run)
            else:
                stopped[table] |= self._load(table, days, run)
        return not any(stopped.values())

    def _load_bronze(self, table, days, run):
        before = Ledger.of(run.lakehouse.open(table.asset))
        try:
            assert not self._load(table, days, run)
        except Crash:
            # A crash may fall on either side of the commit.
            if Ledger.of(run.lakehouse.open(table.asset)) != before:
                self.load_bronze(table.name, *days, backfill=run.backfill)
            raise
        if run.full_refresh:
            self.load_all_of_bronze(table.name)
        for day in () if run.full_refresh else days:
            self.load_bronze(table.name, day, backfill=run.backfill)

    def _load(self, table, days, run):
        """Gives consent when it is asked for. Returns the dates that still fail."""
        before = stored(self.lake, table.asset)
        errors = {r.load_date: r.error for r in load(table, days, run)[: len(days)] if r.error}
        asking = frozenset(re.findall(r"--accept-loss ([\w/]+)", " ".join(errors.values())))
        # A replay publishes the dates that are not at fault.
        if len(errors) == len(days) and (asking or run.replay != table.asset):
            assert stored(self.lake, table.asset) == before, errors
        # Consent is for one load, so several dates may each need it.
        needs_more = asking - run.accepted_losses or (asking and len(errors) < len(days))
        if needs_more and not isinstance(table, Gold):
            self._consented |= asking
            return self._load(table, sorted(errors), replace(run, accepted_losses=asking))
        assert all(re.search(EXPECTED_ERRORS, error) for error in errors.values()), errors
        return set(errors)
