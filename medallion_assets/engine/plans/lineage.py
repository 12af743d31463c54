"""Which input columns each column of a result is made from, read from its plan.

A step or an expression that is not understood here may hold anything.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from medallion_assets.declarations.names import quoted
from medallion_assets.engine.plans.outline import Step, is_well_bracketed, list_after, outline
from medallion_assets.engine.plans.request import as_input, is_input


class Origin(NamedTuple):
    """The input columns that one column is made from.

    Attributes:
        reads: The columns, each with its input's position. None if it may read any.
        is_copy: Each of its values is one of theirs, untouched.
    """

    reads: frozenset[tuple[int, str]] | None
    is_copy: bool = False


UNKNOWN = Origin(None)
# A step's columns in order, each by its number or, in places on the embedded engine, its name.
_Columns = list[tuple[str, Origin]]
_COPY = re.compile(r"(?:[\w.]*(#\d+)L?|(?:\w+\.)?(\w+))(?: AS [^()#]+)?(?: AS \w*#\d+L?)?")
_EQUATES = re.compile(r" (=|<=>|IN|NOT DISTINCT FROM) ")
_KEEP_COLUMNS = {
    *("Filter", "Sort", "SubqueryAlias", "View", "Distinct", "Deduplicate", "Sample", "Offset"),
    *("Limit", "GlobalLimit", "LocalLimit", "ResolvedHint"),
    *("Repartition", "RepartitionByExpression", "ExplicitRepartition"),
}
_ADD_COLUMNS = {"Window", "WindowAggr", "Generate", "Unnest"}


def followed(rows: DataFrame, position: int) -> DataFrame:
    """The same rows, as an input that `lineage` knows."""
    return as_input(_listed(rows), position)


def lineage(result: DataFrame, inputs: Sequence[Sequence[str]]) -> dict[str, Origin]:
    """`result` is made from `followed` frames, whose columns are `inputs`."""
    found = _Tracer(inputs).follow(outline(_listed(result)))
    if len(found) != len(result.columns):
        return dict.fromkeys(result.columns, UNKNOWN)
    return {name: origin for name, (_, origin) in zip(result.columns, found, strict=True)}


def _listed(frame: DataFrame) -> DataFrame:
    """Its plan starts with a step that lists its columns in order."""
    return frame.select(*(F.col(quoted(name)) for name in frame.columns))


class _Tracer:
    def __init__(self, inputs: Sequence[Sequence[str]]) -> None:
        self._inputs = inputs
        self._named_queries: dict[str, _Columns] = {}

    def follow(self, step: Step) -> _Columns:
        for position, names in enumerate(self._inputs):
            if is_input(step.alias, position):
                keys = [_key(each) for each in step.inputs[0].outputs or ()]
                origins = [Origin(frozenset([(position, name)]), True) for name in names]
                return list(zip(keys, origins, strict=True)) if len(keys) == len(names) else []
        below = [self.follow(each) for each in step.inputs]
        if not is_well_bracketed(step.text):
            return []
        columns = [column for each in below for column in each]
        if (expressions := step.outputs) is not None:
            return [(_key(each), _origin(each, columns, step)) for each in expressions]
        match step.kind:
            case "Union" | "Intersect" | "Except":
                if len(set(map(len, below))) == 1 and all(map(_lists_columns, step.inputs)):
                    sides = zip(*below, strict=True)
                    return [(each[0][0], _merged(o for _, o in each)) for each in sides]
            case "Aggregate":  # the embedded engine's: the step above it computes the columns
                named = (
                    each for each in list_after("[[", step.text) if re.search(r" AS \w+$", each)
                )
                return columns + [(_key(each), _origin(each, columns, step)) for each in named]
            case "Join" | "Filter":
                return _equated(step, columns)
            case "CTERelationDef":
                self._named_queries[step.text.split()[1]] = columns * _lists_columns(step.inputs[0])
            case "CTERelationRef":
                keys = list(map(_key, list_after("[", step.text)))
                defined = self._named_queries.get(step.text.split()[1], [])
                if len(keys) == len(defined):
                    return [(key, origin) for key, (_, origin) in zip(keys, defined, strict=True)]
            case kind if kind in {*_KEEP_COLUMNS, *_ADD_COLUMNS, "WithCTE"}:
                return columns
        return []


def _lists_columns(step: Step) -> bool:
    """Whether the columns that are found for it are all, and in their order."""
    if step.kind in {*_KEEP_COLUMNS, "Union"}:
        return all(map(_lists_columns, step.inputs))
    return step.outputs is not None


def _key(expression: str) -> str:
    found = re.search(r"(#\d+)L?$|(\w+)$", expression)
    return (found[1] or found[2]) if found else ""


def _origin(expression: str, columns: _Columns, step: Step) -> Origin:
    known = {key for key, _ in columns}
    if (copy := _COPY.fullmatch(expression)) and (copy[1] or copy[2]) in known:
        return _look_up(copy[1] or copy[2], columns)
    if step.subqueries:
        return UNKNOWN
    words = re.findall(r"#\d+|\w+", re.sub(r" AS [^()]*$", "", expression))
    keys = (word for word in words if word in known or word.startswith("#"))
    return Origin(_merged(_look_up(key, columns) for key in keys).reads)


def _look_up(key: str, columns: _Columns) -> Origin:
    return _merged([origin for each, origin in columns if each == key] or [UNKNOWN])


def _merged(origins: Iterable[Origin]) -> Origin:
    listed = list(origins)
    if any(each.reads is None for each in listed):
        return UNKNOWN
    reads = frozenset(column for each in listed for column in each.reads or ())
    return Origin(reads, all(each.is_copy for each in listed))


def _equated(step: Step, columns: _Columns) -> _Columns:
    """A column that must equal another holds the other's values too."""
    inner = (each.text for query in step.subqueries for each in query.walk())
    correlated = re.findall(r"outer(?:_ref)?\([\w.]*(#\d+)", " ".join(inner))
    for condition in re.split(r" AND |, (?=[\w.]*#\d+ = )|Filter:", step.text):
        keys = {*re.findall(r"#\d+", condition), *correlated}
        if step.subqueries or _EQUATES.search(condition):
            shared = UNKNOWN if step.subqueries else _merged(_look_up(k, columns) for k in keys)
            columns = [
                (key, Origin(shared.reads, own.is_copy and bool(shared.reads)))
                if key in keys
                else (key, own)
                for key, own in columns
            ]
    return columns
