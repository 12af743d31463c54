"""No marked value is found anywhere that a person or a server would see it."""

import json
import os

import pytest

from medallion_assets_tests.sensitive.drawing import DAY, MARK, Drawing

LONG = range(1, 1 + int(os.environ.get("MEDALLION_TEST_LEAKS", "3")))


class Watched:
    """A project, and all that it has shown since it was last looked at."""

    def __init__(self, seed, lake, medallion, capfd, alerts):
        self.drawing, self._lake = Drawing(seed), lake
        self._medallion, self._capfd, self._alerts = medallion, capfd, alerts
        self._said = []
        for path, lines in self.drawing.files().items():
            lake.deliver(path, *lines)

    def declare(self, *, marked):
        (self._lake.root / "pipeline.py").write_text(self.drawing.pipeline(marked=marked))

    def call(self, *arguments):
        self._said.append(self._medallion(*arguments, "--module", "pipeline", exit_code=None))

    def look_around(self):
        self.call("status")
        self.call("report")
        for table in ("people", "second", "visits", *self.drawing.gold):
            self.call("quarantine", table, "--json")
        self.call("quarantine", "people", "--warned", "--json", "--limit", 50)
        self.call("try", "people", "town = 'Porto' AND amount < 50", "--json")
        self.call("try", self.drawing.gold[1], "absent > 0")

    def leaks(self):
        def contents(folder):
            files = (each for each in folder.rglob("*") if each.is_file())
            return "".join(each.read_bytes().decode("latin-1") for each in files)

        seen = {
            "terminal": "".join([*self._said, *self._capfd.readouterr()]),
            "dagster": contents(self._lake.root / "dagster"),
            "results": str(self._lake.table("quality/results").to_pylist()),
            "alerts": json.dumps(self._alerts),
            "pages": contents(self._lake.lakehouse / "report"),
        }
        assert all(seen.values())
        assert "Sample rows" in seen["pages"]
        self._said.clear()
        found = {place: MARK.search(text) for place, text in seen.items()}
        return {
            place: hit.string[max(hit.start() - 200, 0) : hit.end()]
            for place, hit in found.items()
            if hit
        }


@pytest.fixture
def watched(seed, lake, medallion, capfd, webhook, monkeypatch):
    monkeypatch.chdir(lake.root)
    monkeypatch.setenv("MEDALLION_ALERT_ON", "warn")
    return Watched(seed, lake, medallion, capfd, webhook)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in LONG)])
def test_no_marked_value_is_shown(watched):
    watched.declare(marked=True)
    watched.call("run", "--date", DAY)
    watched.look_around()
    watched.call("replay", "visits")
    assert watched.leaks() == {}


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.long)])
def test_unmarked_they_are_everywhere_and_marking_hides_them_at_once(watched):
    watched.declare(marked=False)
    watched.call("run", "--date", DAY)
    watched.call("report")
    assert watched.leaks().keys() == {"terminal", "dagster", "results", "alerts", "pages"}
    watched.declare(marked=True)
    watched.look_around()
    leaks = watched.leaks()
    assert not leaks.keys() & {"terminal", "pages"}, leaks
