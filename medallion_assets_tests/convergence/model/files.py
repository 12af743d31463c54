"""The files that land, and the deliveries that bronze makes of them."""

import re
from datetime import date
from typing import NamedTuple

NOTE = 7  # in each row of a file that has that column
NO_TABLE = {
    "no bytes": b"",
    "web page": b"<html>502 Bad Gateway</html>",
    "unreadable": b"\x1f\x8b\x08 a gzip file that is cut off",
}
HEADINGS = {
    "plain": ("id", "ref", "seq", "amount"),
    "noted": ("id", "ref", "seq", "amount", "note"),
    "lacking": ("id", "ref", "step", "amount"),
}


class File(NamedTuple):
    """`lines` are apart by spaces. `padded` adds 20 good rows, enough for the guards of loss."""

    lines: str = ""
    form: str = "plain"
    padded: bool = False

    @property
    def rows(self):
        """Each row's text, by heading."""
        lines = self.lines.split() + [f"{100 + n},,1,3" for n in range(20 * self.padded)]
        cells = ([*line.split(","), str(NOTE)] for line in lines)
        return [dict(zip(HEADINGS[self.form], each, strict=False)) for each in cells]

    @property
    def content(self):
        if self.form in NO_TABLE:
            return NO_TABLE[self.form]
        lines = [HEADINGS[self.form], *(row.values() for row in self.rows)]
        return "".join(",".join(line) + "\n" for line in lines).encode()


class Delivery(NamedTuple):
    """They sort by load date, path and arrival."""

    day: date
    path: str
    number: int
    file: File


def date_in(path):
    found = re.search(r"\d{4}-\d\d-\d\d", path)
    return found and date.fromisoformat(found[0])


class Bronze:
    """`lying` holds, by load date, the undated files that were a part of its snapshot."""

    def __init__(self):
        self.landed = {}
        self.deliveries = []
        self.lying = {}
        self.copies = {}  # by a delivery's number, what tells it from others of its bytes
        self._arrivals = 0

    @property
    def days(self):
        return {each.day for each in self.deliveries} | self.lying.keys()

    @property
    def latest(self):
        return {each.path: each for each in self.deliveries}

    def load(self, day, *, takes_undated, feeds_snapshot):
        undated = {path for path in self.landed if takes_undated and not date_in(path)}
        last_snapshot = next(filter(None, map(self.undated_on, sorted(self.days)[::-1])), set())
        new, latest = set(), self.latest
        for path, file in sorted(self.landed.items()):
            is_known = path in latest and latest[path].file == file
            if (date_in(path) == day or path in undated) and not is_known:
                self._arrivals += 1
                same = (d for d in self.deliveries if (d.path, d.file) == (path, file))
                times = max((self.copies[each.number][1] + 1 for each in same), default=0)
                self.copies[self._arrivals] = path, times
                self.deliveries.append(Delivery(day, path, self._arrivals, file))
                new.add(path)
        if (feeds_snapshot or day in self.lying) and (undated & new or undated - last_snapshot):
            self.lying[day] = undated

    def undated_on(self, day):
        """The paths with no date in that day's snapshot, but for those forgotten since."""
        known = {each.path for each in self.deliveries if each.day <= day}
        sent = {each.path for each in self.deliveries if each.day == day and not date_in(each.path)}
        return self.lying.get(day, set()) & known or sent

    def forget(self, path, day):
        self.deliveries = [
            each for each in self.deliveries if each.path != path or day not in (None, each.day)
        ]
