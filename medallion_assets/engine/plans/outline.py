"""The analysed plan as the engine prints it, turned back into a tree."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame

_MOST_FIELDS = "spark.sql.debug.maxToStringFields"
_INDENTS = (2, 3)  # on the embedded engine, and on Spark
_SUBQUERY_INDENT = 6
_BEFORE_OUTPUTS = {"Project": "[", "Projection": ": ", "DistinctOn": "select_expr=[["}
_ALIAS = re.compile(r"SubqueryAlias:? (?:global_temp\.)?(.*)")


@dataclass
class Step:
    """One line of a plan. Apache Spark and the embedded engine each have their own words."""

    text: str
    depth: int
    inputs: list["Step"] = field(default_factory=list)
    subqueries: list["Step"] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """`Join` for both `Left Join: ...` and `Join LeftOuter, ...`."""
        found = re.match(r"(?:\w+ (?=Join:))?(\w*)", self.text)
        return found[1] if found else ""

    @property
    def alias(self) -> str | None:
        found = _ALIAS.match(self.text)
        return found[1] if found else None

    @property
    def outputs(self) -> list[str] | None:
        """The expression of each of its columns, if the step lists them."""
        if self.kind == "Aggregate" and "groupBy=[[" not in self.text:
            return list_after("], [" if "], [" in self.text else "[", self.text)
        opening = _BEFORE_OUTPUTS.get(self.kind)
        return list_after(opening, self.text) if opening else None

    def walk(self, stop: Callable[["Step"], bool] = lambda step: False) -> Iterator["Step"]:
        """This step and all beneath it, without the branches that begin where `stop` holds."""
        if not stop(self):
            yield self
            for step in (*self.subqueries, *self.inputs):
                yield from step.walk(stop)


def is_connect(frame: DataFrame) -> bool:
    return "_jdf" not in vars(frame)


def outline(frame: DataFrame) -> Step:
    text = _printed(frame)
    if " more field" in text:
        conf = frame.sparkSession.conf
        usual = conf.get(_MOST_FIELDS, "25")
        conf.set(_MOST_FIELDS, str(2**31 - 1))
        try:
            text = _printed(frame)
        finally:
            conf.set(_MOST_FIELDS, usual or "25")
    return _parsed(text)


def _printed(frame: Any) -> str:
    if not is_connect(frame):
        return str(frame._jdf.queryExecution().analyzed().treeString())
    analysed = frame._explain_string(extended=True).split("== Analyzed Logical Plan ==\n")[1]
    return str(analysed.split("== Optimized Logical Plan ==")[0].partition("\n")[2])


def _parsed(text: str) -> Step:
    path: list[Step] = []
    for line in text.strip().split("\n"):
        words = line.lstrip(" :+-")
        step = Step(words, depth=len(line) - len(words))
        above = [each for each in path if each.depth < step.depth]
        indent = step.depth - above[-1].depth if above else 0
        if path and not (indent in (*_INDENTS, _SUBQUERY_INDENT) and words[:1].isupper()):
            path[-1].text += line  # after a line break in a literal
            continue
        if above:
            nested = step.kind == "Subquery" or indent == _SUBQUERY_INDENT
            (above[-1].subqueries if nested else above[-1].inputs).append(step)
        path = [*above, step]
    return path[0]


def list_after(opening: str, text: str) -> list[str]:
    """The items of the list that begins after `opening`, up to its closing bracket."""
    rest = _without_texts(text).partition(opening)[2]
    items, depth = [""], 0
    for character in rest:
        depth += (character in "([") - (character in ")]")
        if depth < 0:
            break
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]


def _without_texts(text: str) -> str:
    return re.sub(r'Utf8\w*\(".*?"\)', "", text)


def is_well_bracketed(text: str) -> bool:
    """Spark prints literals and names with no quotes, and they may hold any bracket."""
    brackets = re.sub(r"[^][()]", "", _without_texts(text))
    while (fewer := re.sub(r"\(\)|\[\]", "", brackets)) != brackets:
        brackets = fewer
    return not brackets
