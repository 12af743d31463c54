"""A whole project, and what each step of a history does to it."""

from dataclasses import replace
from datetime import date, timedelta

from medallion_assets_tests.convergence.model import tables
from medallion_assets_tests.convergence.model.counting import counting, unusable
from medallion_assets_tests.convergence.model.files import Bronze, date_in


def table_of(path):
    return path.partition("/")[0]


class World:
    """Each silver table has a bronze one of its name, over the folder of that name.

    Parents come before their children in `shapes`, and the `golds` read the last of them.
    """

    def __init__(self, shapes, golds=()):
        self.shapes = {shape.name: shape for shape in shapes}
        self.golds = golds
        self.today = date(2025, 1, 2)
        self.bronze = {name: Bronze() for name in self.shapes}
        self.corrections = {name: [] for name in self.shapes}

    # The steps

    def land(self, path, file):
        self.bronze[table_of(path)].landed[path] = file

    def remove(self, path):
        self.bronze[table_of(path)].landed.pop(path, None)

    def next_day(self):
        self.today += timedelta(days=1)

    def declare(self, table, **changes):
        self.shapes[table] = replace(self.shapes[table], **changes)

    def run(self, day):
        for name in self.shapes:
            self.load_bronze(name, day, backfill=False)

    def run_bronze(self, table, day):
        self.load_bronze(table, day, backfill=False)

    def crash(self, day, after):
        """Only an engine can tell how far the run gets. Most get past bronze."""
        self.run(day)

    def replay(self, table):
        """Changes nothing here, since the model always judges by today's rules."""

    def full_refresh(self):
        for name in self.shapes:
            self.load_all_of_bronze(name)

    def settle(self):
        for name in self.shapes:
            self.load_all_of_bronze(name)

    def fix(self, path, day, number, cell, text):
        name = table_of(path)
        delivery = self.counting_at(path, day)
        copy = self.bronze[name].copies[delivery.number]
        self.corrections[name].append(tables.Correction(delivery, copy, number, cell, text))

    def discard(self, path, day, number):
        self.fix(path, day, number, "_discard", "yes")

    def forget(self, path, day=None):
        self.remove(path)
        self.bronze[table_of(path)].forget(path, day)

    # What follows from them

    def load_bronze(self, name, day, *, backfill):
        bronze = self.bronze[name]
        is_newest = all(each <= day for each in bronze.days)
        bronze.load(
            day,
            takes_undated=day == self.today or (is_newest and not backfill),
            feeds_snapshot=self.shapes[name].mode == "snapshot",
        )

    def load_all_of_bronze(self, name):
        for day in sorted({date_in(path) or self.today for path in self.bronze[name].landed}):
            self.load_bronze(name, day, backfill=True)

    def counting(self, name):
        return counting(self.shapes[name], self.bronze[name])

    def counting_at(self, path, day):
        """The newest delivery of that path and load date that counts, if one does."""
        found = (each for each in self.counting(table_of(path)) if each[:2] == (day, path))
        return max(found, default=None)

    def unusable(self, name):
        return unusable(self.shapes[name], self.bronze[name])

    def bad_files(self, name):
        """The unusable deliveries that still lie in landing."""
        bronze = self.bronze[name]
        return self.unusable(name) & {bronze.latest.get(path) for path in bronze.landed}

    def silver(self, name):
        shape = self.shapes[name]
        parents = self.silver(shape.parent).kept if shape.parent in self.shapes else ()
        keys = {row.values.id for row in parents}
        return tables.silver(shape, self.bronze[name], self.corrections[name], keys)

    def blocking_rows(self, name):
        return [row for row, broken in self.silver(name).rejected.items() if "plausible" in broken]

    def blocking_files(self, name):
        bad = self.unusable(name)
        filled = [each for each in self.bronze[name].deliveries if each.file.rows]
        # A column that no file has ever had is taken for a slip in the declaration.
        if filled and bad.issuperset(filled):
            return filled
        in_snapshot = self.counting(name) if self.shapes[name].mode == "snapshot" else ()
        return [each for each in in_snapshot if each in bad]

    def blocked(self):
        """The first table that no consent lets through, if there is one."""
        stopped = (n for n in self.shapes if self.blocking_files(n) or self.blocking_rows(n))
        return next(stopped, None)

    def is_doubtful_snapshot(self, name):
        shape, files = self.shapes[name], self.counting(name)
        is_empty = files and not any(each.file.rows for each in files)
        repeats = tables.files_repeat_each_other(shape, self.silver(name).passing)
        return shape.mode == "snapshot" and bool(is_empty or repeats)
