"""Draws a random history from a seed, with no engine: the model tells which steps make sense."""

import re
from dataclasses import fields
from datetime import timedelta
from random import Random
from typing import NamedTuple

from medallion_assets_tests.convergence.model.files import NO_TABLE, File, date_in
from medallion_assets_tests.convergence.model.shapes import BIG, MODES, TRANSFORMS, Shape
from medallion_assets_tests.convergence.model.world import World
from medallion_assets_tests.lake import DAY_1, DAY_4

# Few values, so that keys, sequences and whole rows often meet.
CELLS = {
    "id": ["1", "1", "2", "2", "3", "3", "4", "5", ""],
    "ref": ["", "", "", "1", "2", "3"],
    "seq": ["1", "1", "2", "3", ""],
    "amount": ["0", "1", "2", "2", "3", "3", "3", "3", "x"],
}
GOLDS = [(), (), (), ("by_ref",), ("by_day",), ("by_day",), ("by_ref", "by_day")]


class Step(NamedTuple):
    """A call of a method of `World`."""

    name: str
    arguments: tuple
    options: dict

    def take(self, world):
        getattr(world, self.name)(*self.arguments, **self.options)

    def __str__(self):
        return f"history.{_call(self.name, self.arguments, self.options)}"


class Story:
    """A project, and steps that end with every table settled. It prints as the body of a test.

    `length` is roughly the number of silver loads that the steps may take.
    """

    def __init__(self, seed, length=11):
        self._random = Random(seed)
        self._choose = self._random.choice
        self.shapes = self._project(MODES[seed % len(MODES)])
        self.golds = self._choose(GOLDS)
        self.steps = []
        self.world = World(self.shapes, self.golds)
        # Most stories have a habit, so that a short one gets past its first use.
        self._undated = self._choose([0.1, 0.3, 0.9])
        self._unusable = self._choose([0.05, 0.15, 0.35])
        self._loads = 0

        for name in self.world.shapes:
            for _ in range(2):
                self._take("land", self._new_path(name), self._good_file(name))
        self._choose([self._settle, self._run])()
        moves = [self._deliver] * 5 + [self._correct, self._redeclare] * 3 + [self._forget] * 2
        moves += [self._move_a_file, self._interrupt, self._rebuild] * 2 + [self._run]
        while self._loads < length - 2:
            self._choose(moves)(self._choose(list(self.world.shapes)))
        self._settle()

    def __str__(self):
        shapes = ", ".join(_call("Shape", (), _declared(shape)) for shape in self.shapes)
        start = f"history = History(lake, monkeypatch, [{shapes}], {self.golds})"
        return "\n".join([start, *map(str, self.steps)])

    def _take(self, name, *arguments, **options):
        self.steps.append(Step(name, arguments, options))
        self.steps[-1].take(self.world)
        if name in ("run", "crash", "replay", "full_refresh", "settle"):
            self._loads += len(self.shapes) * (1.5 if name == "settle" else 1)

    def _chance(self, share):
        return self._random.random() < share

    # Projects

    def _project(self, mode):
        kind = self._choose(["keyless"] * 3 + ["keyed"] * 4 + ["self", "child", "child", "family"])
        if kind in ("keyless", "keyed", "self"):
            parent = "self" if kind == "self" else None
            return (self._shape("items", mode, key=kind != "keyless", parent=parent),)
        names = ["parents", "children", "items"] if kind == "family" else ["parents", "items"]
        modes = [mode, *self._random.sample(MODES, 2)]
        return tuple(
            self._shape(name, mode, key=name != "items" or self._chance(0.5), parent=parent)
            for name, mode, parent in zip(names, modes, [None, *names], strict=False)
        )

    def _shape(self, name, mode, *, key, parent):
        transform = self._choose([None] * 4 + list(TRANSFORMS))
        mode = None if key and mode == "append" and self._chance(0.5) else mode
        return Shape(name, mode=mode, parent=parent, transform=transform, **self._keying(key))

    def _keying(self, key):
        more = self._chance(0.4)
        return {"key": key, "sequence": key and more, "distinct": more and not key}

    # Files

    def _day(self):
        return DAY_1 + timedelta(days=self._random.randint(0, (self.world.today - DAY_1).days))

    def _new_path(self, name):
        folder = name if self._chance(self._undated) else f"{name}/{self._day()}"
        return f"{folder}/{self._choose('ab' if date_in(folder) else 'abc')}.csv"

    def _good_file(self, name):
        count = self._random.randint(1, 4)
        lines = [",".join(map(self._choose, CELLS.values())) for _ in range(count)]
        lines += self._random.sample([*lines, "1,,1,3"], self._random.randint(0, 1))
        noted = self._chance(0.9 if self.world.shapes[name].since else 0.15)
        return File(" ".join(lines), "noted" if noted else "plain", padded=self._chance(0.1))

    def _bad_file(self, name):
        lacking = [File(self._good_file(name).lines, "lacking")] * 2 + [File(form="lacking")]
        return self._choose([*lacking, *(File(form=form) for form in NO_TABLE)])

    def _any_file(self, name, path):
        good, sent = self._good_file(name), self.world.bronze[name].deliveries
        if self._chance(self._unusable):
            return self._bad_file(name)
        copies = [each.file for each in sent] or [good]
        earlier = [each.file for each in sent if each.path == path][:-1] or copies
        implausible = good._replace(lines=f"{good.lines} 1,,1,{BIG}")
        again = [self._choose(copies), self._choose(earlier)]
        return self._choose([good] * 4 + again * 2 + [implausible, File()])

    # Moves, each of one or more steps

    def _deliver(self, name):
        for _ in range(self._choose([1, 1, 2])):
            known = [*self.world.bronze[name].latest]
            path = self._choose(known) if known and self._chance(0.5) else self._new_path(name)
            self._send(name, path, self._any_file(name, path))
        if self._chance(0.2):
            self._settle()

    def _interrupt(self, name, delivery=None):
        """Something bad takes a file's place for a while, and then the file is put back."""
        if known := [*self.world.bronze[name].latest.values()]:
            _, path, _, file = delivery or self._choose(known)
            self._send(name, path, self._bad_file(name))
            self._send(name, path, file)

    def _send(self, name, path, file):
        if self.world.today < DAY_4 and self._chance(0.25):
            self._take("next_day")
        self._take("land", path, file)
        day = date_in(path) or self._choose([self.world.today, self.world.today, self._day()])
        if self._chance(0.55):
            self._run(name, day)
        elif self._chance(0.7):
            self._take("run_bronze", name, day)

    def _move_a_file(self, name):
        """Takes one out of landing, or puts it back."""
        bronze = self.world.bronze[name]
        if gone := [each for each in bronze.latest.values() if each.path not in bronze.landed]:
            self._send(name, gone[0].path, gone[0].file)
        elif bronze.landed:
            self._take("remove", self._choose(list(bronze.landed)))
            self._deliver(name)
            if self._chance(0.5):
                self._move_a_file(name)

    def _run(self, name=None, day=None):
        """After a crash another date may run next, and meet what the crash left."""
        if self._chance(0.25):
            after = self._random.randrange(10 * len(self.shapes) + 4 * len(self.golds))
            self._take("crash", day or self._day(), after=after)
            if self._chance(0.5):
                self._take("run", self._day())
        else:
            self._take("run", day or self._day())

    def _rebuild(self, name):
        self._take(*self._choose([("full_refresh",), ("full_refresh",), ("replay", name)]))

    def _forget(self, name):
        if deliveries := self.world.bronze[name].deliveries:
            day, path, *_ = self._choose(deliveries)
            self._take("forget", path, self._choose([day, None]))
            self._choose([self._settle, self._settle, self._run])()

    def _correct(self, name):
        """Of a row that a user can see, and tell from its copies by its load date."""
        self._settle()
        kept, rejected, _ = self.world.silver(name)
        files = [(each.day, each.file) for each in self.world.counting(name)]
        rows = [*kept, *rejected, *rejected]
        if rows := [r for r in rows if files.count((r.delivery.day, r.delivery.file)) == 1]:
            self._correct_row(row := self._choose(rows))
            if self._chance(0.5):
                self._settle()
            # What a correction has to outlast.
            if self._chance(0.25):
                self._interrupt(name, row.delivery)
            elif self._chance(0.3):
                self._send(name, self._new_path(name), row.delivery.file)
            elif self._chance(0.5):
                self._redeclare(name)

    def _correct_row(self, row, cells=("amount", "amount", "id", "ref")):
        place, cell = (row.delivery.path, row.delivery.day, row.number), self._choose(cells)
        if row.fault == "discarded":
            self._take("fix", *place, "_discard", "no")
        elif row.fault or self._chance(0.4):
            self._take("discard", *place)
        else:
            now = row.amount if cell == "amount" else str(getattr(row.values, cell) or "")
            self._take("fix", *place, cell, self._choose(sorted({*CELLS[cell]} - {now})))

    def _redeclare(self, name):
        shape = self.world.shapes[name]

        def other(option, values):
            return {option: self._choose([v for v in values if v != getattr(shape, option)])}

        changes = [
            other("least", [0, 1, 3]),
            other("mode", MODES),
            other("mode", MODES),
            other("transform", [None] if shape.transform else TRANSFORMS),
            other("transform", [None] if shape.transform else TRANSFORMS),
            other("amount", ["amount", "price"]),
            other("since", [self._day(), *[self.world.today + timedelta(days=1)] * 2, None]),
        ]
        if name == "items" and shape.parent != "self":
            changes.append(self._keying(not shape.key) | {"mode": shape.mode or "append"})
        change = self._choose(changes)
        self._take("declare", name, **change)
        if change.keys() & {"least", "transform"} and self._chance(0.6):
            self._take("replay", name)
        else:
            self._choose([self._settle, self._run, lambda: None])()

    def _settle(self):
        """And mends whatever blocks a table, in one of the ways that its error names."""
        if self.steps[-1].name != "settle":
            self._take("settle")
        while name := self.world.blocked():
            if files := self.world.blocking_files(name):
                for path in sorted({each.path for each in files}):
                    mended = self._good_file(name)._replace(form="noted")
                    self._take(*self._choose([("land", path, mended), ("forget", path)]))
            elif self._chance(0.5):
                self._correct_row(self.world.blocking_rows(name)[0], ["amount"])
            else:
                self._take("declare", name, most=2 * BIG)
            self._take("settle")


def _declared(shape):
    values = {field: getattr(shape, field.name) for field in fields(shape)}
    return {field.name: value for field, value in values.items() if value != field.default}


def _call(name, arguments, options):
    written = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in options.items())]
    call = re.sub(r"datetime\.date\(2025, 1, (\d)\)", r"DAY_\1", f"{name}({', '.join(written)})")
    return re.sub(r"lines=|, form='plain'|, padded=False", "", call)
