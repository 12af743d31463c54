"""Whether a plan keeps load dates apart, found by following `load_date` up from its input.

Both engines print each column with a number of its own, as `load_date#3` or `#3`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.names import LOAD_DATE, ROW_ID
from medallion_assets.engine.plans.outline import Step, is_well_bracketed, list_after, outline
from medallion_assets.engine.plans.request import as_input, is_input

_COLUMN = r"[\w.]*#(\d+)L?"
_COPY = re.compile(rf"(?i){_COLUMN}|cast\({_COLUMN} as (?:date|date32|string|utf8|timestamp)\)")
_EITHER = re.compile(rf"coalesce\({_COLUMN}, {_COLUMN}\)")
_EQUAL = re.compile(rf"(?:[(,:]|AND) *{_COLUMN} = {_COLUMN}(?=$|[),]| AND | +Filter:)")
_OUTER = rf"outer(?:_ref)?\({_COLUMN}\)"
_EQUALS_OUTER = re.compile(rf"{_OUTER} (?:=|<=>) | (?:=|<=>|NOT DISTINCT FROM) {_OUTER}")
_ROW_BY_ROW = {
    *("Filter", "Sort", "SubqueryAlias", "Subquery", "View", "Generate", "Unnest", "Distinct"),
    *("Repartition", "RepartitionByExpression", "ExplicitRepartition", "ResolvedHint"),
}
# The embedded engine prints `applyInPandas` as an aggregate of one Python function.
_OPAQUE_GROUPING = re.compile(r"ROLLUP|CUBE|GROUPING SETS|aggr=\[\[[^(]*@\w+\(")
_BY_POSITION = re.compile(r"monotonic|spark_partition_id", re.IGNORECASE)

# The numbers and names of the columns that tell a row's load date; None if no row comes from the
# input. Empty if the date was dropped, and `_LOST` after a step that we cannot see into.
_Dates = dict[str, str] | None
_LOST: dict[str, str] = {"": ""}


@dataclass
class DateUse:
    """How a plan treats load dates.

    Attributes:
        mixes: The step that makes one load date's rows depend on another's, if one clearly does.
        apart: It is proved that no step does, and that each row keeps its load date.
    """

    mixes: str | None = None
    apart: bool = True


def traced(rows: DataFrame) -> DataFrame:
    """The same rows, as the input whose load dates `date_use` follows."""
    return as_input(_pointing_at(rows, [n for n in (LOAD_DATE, ROW_ID) if n in rows.columns]), 0)


def date_use(result: DataFrame) -> DateUse:
    """`result` is made from a `traced` frame, and has a `load_date`."""
    plan = outline(_pointing_at(result, [LOAD_DATE]))
    tracer, pointer = _Tracer(plan), _pointer(plan)
    dates = tracer.follow(pointer) or {}
    tracer.use.apart &= not tracer.use.mixes and _numbers(pointer.text) <= dates.keys()
    return tracer.use


def is_row_by_row(result: DataFrame) -> bool:
    """Whether each row of `result` comes from one row of the `traced` frame, and sees no other."""
    plan = outline(result)

    def reads_input(step: Step) -> bool:
        return any(is_input(s.alias, 0) or s.kind == "CTERelationRef" for s in step.walk())

    def holds(step: Step) -> bool:
        if is_input(step.alias, 0) or step.kind == "CTERelationRef" or not reads_input(step):
            return True
        read = [each for each in step.inputs if reads_input(each)]
        plain = step.kind in {*_ROW_BY_ROW, "Project", "Projection", "Union", "WithCTE"}
        return (
            (plain or (step.kind in ("Join", "CTERelationDef") and len(read) == 1))
            and not _BY_POSITION.search(step.text)
            and not any(map(reads_input, step.subqueries))
            and all(map(holds, read))
        )

    return reads_input(plan) and holds(plan)


def _pointing_at(frame: DataFrame, names: list[str]) -> DataFrame:
    """A filter that all rows pass, since the embedded engine prints no names of columns."""
    test = F.col(names[0]).isNull()
    for name in names:
        test |= F.col(name).isNotNull()
    return frame.where(test)


def _pointer(plan: Step) -> Step:
    return next(step for step in plan.walk() if step.kind == "Filter")


class _Tracer:
    def __init__(self, plan: Step) -> None:
        self.use = DateUse()
        self._filters = [step.text for step in plan.walk() if step.kind == "Filter"]
        self._computes_from_date = False
        self._named_queries: dict[str, _Dates] = {}

    def follow(self, step: Step) -> _Dates:
        if is_input(step.alias):
            return self._pointed_at(step) if is_input(step.alias, 0) else None
        inputs = [self.follow(each) for each in step.inputs]
        if step.kind in ("WithCTE", "CTERelationDef", "CTERelationRef"):
            return self._named_query(step, inputs)
        dated = [each for each in inputs if each is not None]
        dates = {number: name for each in dated for number, name in each.items()}
        consults = [self._subquery(step, each, dates) for each in step.subqueries]
        if not dated:
            return self._unsure(_LOST) if any(consults) else None
        if _BY_POSITION.search(step.text):
            self._unsure(dates)
        if step.kind not in _ROW_BY_ROW and not is_well_bracketed(step.text):
            return self._unsure(_LOST)
        return self._through(step, inputs, dates)

    def _pointed_at(self, step: Step) -> dict[str, str]:
        """The embedded engine may number the input's columns again on the way to its alias."""
        if step.kind == "Filter":
            return _columns(step.text)
        dates = self._pointed_at(step.inputs[0])
        return self._through(step, [dates], dates) or {}

    def _through(self, step: Step, inputs: list[_Dates], dates: dict[str, str]) -> _Dates:
        text, outputs = step.text, step.outputs or []
        match step.kind:
            case "Projection" if through_view := _across_view(outputs, dates):
                # Unsure, since the function's next call may replace the view before it is read.
                return self._unsure(through_view)
            case "Project" | "Projection":
                copies = _copies(outputs, dates)
                self._computes_from_date |= bool(dates.keys() & _numbers(text) and not copies)
                reworked = dates.keys() & _numbers(text) or LOAD_DATE in text  # as out of a struct
                return self._unsure(_LOST) if reworked and not copies else copies
            case "Aggregate" if not _OPAQUE_GROUPING.search(text):
                embedded = "groupBy=[[" in text
                keys = list_after("[[" if embedded else "[", text)
                if re.fullmatch(r"Aggregate \[[^\[\]]*\]", text):  # no keys are printed
                    keys = []
                self._require(keys, dates, f"it aggregates rows without grouping by {LOAD_DATE}")
                return _copies(keys if embedded else list_after("], [", text), dates)
            case "Window" | "WindowAggr":
                for keys in _partitions(text):
                    self._require(keys, dates, f"a window is not partitioned by {LOAD_DATE}")
                return dates
            case "Deduplicate" | "DistinctOn":
                embedded = step.kind == "DistinctOn"
                keys = list_after("[[" if embedded else "[", text)
                self._require(keys, dates, f"it drops duplicates without comparing {LOAD_DATE}")
                return _copies(outputs, dates) if embedded else dates
            case "Limit" | "GlobalLimit" | "LocalLimit" | "Offset" | "Tail":
                if not re.search(r"Limit 0$|fetch=\D*(32\()?0\)", text):
                    self._mixes("it takes a limited number of rows")
                return dates
            case "Join":
                return self._join(text, inputs[0], inputs[1], dates)
            case "Union" | "Except" | "Intersect":  # these match columns by position
                return self._unsure(inputs[0] or _LOST)
        return dates if step.kind in _ROW_BY_ROW else self._unsure(_LOST)

    def _join(self, text: str, left: _Dates, right: _Dates, dates: dict[str, str]) -> _Dates:
        if left is None or right is None:
            side = "Right" if left is None else "Left"
            keeps_to_rows = re.match(rf"(Join )?(Inner|Cross|{side})", text)
            return dates if keeps_to_rows else self._unsure(dates)

        def on_dates(condition: str) -> bool:
            pairs = _EQUAL.findall(re.sub("<=>|IS NOT DISTINCT FROM", "=", condition))
            return any({*pair} & left.keys() and {*pair} & right.keys() for pair in pairs)

        if on_dates(text):
            doubtful = re.search(r"\b(OR|NOT(?! DISTINCT)|CASE|if)\b", text)
            return self._unsure(dates) if doubtful else dates
        if _is_lost(dates) and self._computes_from_date:
            self._mixes(f"it joins its first input to itself, by a date made from {LOAD_DATE}")
        if _is_lost(dates) or any(map(on_dates, self._filters)):
            return self._unsure(dates)
        self._mixes(f"it joins its first input to itself, and not on {LOAD_DATE}")
        return dates

    def _subquery(self, step: Step, subquery: Step, dates: dict[str, str]) -> bool:
        """Whether it reads the input."""
        compared = _numbers(re.sub(r"#\d+ \[.*?\]", "", step.text))  # less its outer references
        equated = _EQUALS_OUTER.findall(" ".join(each.text for each in subquery.walk()))
        if dates.keys() & {number for pair in equated for number in pair}:
            self._unsure(dates)
        elif self.follow(subquery) is None:
            return False
        elif _is_lost(dates) or (step.kind == "Filter" and dates.keys() & compared):
            self._unsure(dates)
        else:
            self._mixes("a subquery reads its first input across load dates")
        return True

    def _named_query(self, step: Step, inputs: list[_Dates]) -> _Dates:
        """Spark prints a `WITH` query once, and numbers its columns anew for each use."""
        if step.kind == "WithCTE":
            return inputs[-1]
        number = step.text.split()[1]
        if step.kind == "CTERelationDef":
            self._named_queries[number] = inputs[0]
            return None
        dates = self._named_queries.get(number, _LOST)
        if dates is None or _is_lost(dates):
            return dates
        return {n: name for n, name in _columns(step.text).items() if name in dates.values()}

    def _require(self, keys: list[str], dates: dict[str, str], otherwise: str) -> None:
        if not _is_lost(dates) and not _copies(keys, dates):
            self._mixes(otherwise)

    def _mixes(self, how: str) -> None:
        self.use.mixes = self.use.mixes or how

    def _unsure(self, dates: dict[str, str]) -> dict[str, str]:
        self.use.apart = False
        return dates


def _is_lost(dates: dict[str, str]) -> bool:
    return _LOST.keys() <= dates.keys()


def _copies(expressions: list[str], dates: dict[str, str]) -> dict[str, str]:
    """Those of a step's columns that are one of `dates` again, under whatever name."""
    copies = dict(_LOST) if _is_lost(dates) else {}
    for expression in expressions:
        found = _EITHER.match(expression) or _COPY.match(expression)
        whole = found and expression[found.end() :][:4] in ("", " AS ")
        if found and whole and set(filter(None, found.groups())) <= dates.keys():
            name, number = re.findall(r"(\w*)#(\d+)", expression)[-1]
            copies[number] = name
    return copies


def _across_view(expressions: list[str], dates: dict[str, str]) -> dict[str, str]:
    """At a view, the embedded engine turns numbers into names, and then names into new numbers."""
    steps = (
        re.fullmatch(r"\w+\.(?:#(\d+) AS (\w+)|(\w+) AS #(\d+))", each) for each in expressions
    )
    pairs = ((step[1] or step[3], step[2] or step[4]) for step in steps if step)
    found = {new: dates[old] for old, new in pairs if old in dates}
    return found | _LOST if found and _is_lost(dates) else found


def _partitions(window: str) -> Iterator[list[str]]:
    if window.startswith("WindowAggr"):
        return (list_after("PARTITION BY [", each) for each in list_after("[[", window))
    return (
        list_after("windowspecdefinition(", each)
        for each in list_after("[", window)
        if "windowspec" in each
    )


def _columns(text: str) -> dict[str, str]:
    return {number: name for name, number in re.findall(r"(\w*)#(\d+)", text)}


def _numbers(text: str) -> set[str]:
    return set(_columns(text))
