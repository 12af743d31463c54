"""Spark sorts and filters groups by an aggregate that is not selected, and Sail cannot.

So the aggregate is selected under a name of ours, which is dropped afterwards.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pyspark.sql.connect import proto

from medallion_assets.engine.parity.columns import copy_of, within
from medallion_assets.engine.parity.sql_text import read_sql
from medallion_assets.engine.parity.terms import Written
from medallion_assets.engine.sql.outline import select_in, set_operators
from medallion_assets.engine.sql.tokens import nested

_AGGREGATE = re.compile(
    r"(try_)?(sum|avg)|mean|median|mode|count(_if)?|(min|max)(_by)?|first|last|any_value|corr"
    r"|bool_(and|or)|(approx_|percentile|stddev|var_|variance|covar_|collect_)\w*"
)
_NAME = "_hidden_aggregate_"


def select_hidden_aggregates(relation: Any, sql: Any) -> None:
    """Changes the relation in place. `sql` is its SQL part."""
    names = _in_sql(sql) if sql.query else _in_frame(relation)
    if names:
        inner = copy_of(relation)
        inner.ClearField("common")
        relation.drop.input.CopyFrom(inner)
        relation.drop.column_names.extend(names)


def _in_sql(sql: Any) -> list[str]:
    text = sql.query
    tokens = nested(text)
    select = select_in(tokens)
    if not select or select.distinct or set_operators(tokens):
        return []
    clauses = {f"{first.word} {second.word}": first for first, second in pairwise(select.rest)}
    if not {"group by", "order by"} <= clauses.keys():
        return []
    start, end = select.items[0][0].start, select.end_of_items
    selected = {_bare(each) for each in _calls(read_sql(f"select {text[start:end]}"))}
    wanted = {_bare(each): each for each in _calls(read_sql(text[clauses["order by"].start :]))}
    hidden = {f"{_NAME}{n}": wanted[key] for n, key in enumerate(wanted) if key not in selected}
    items = "".join(f", {call} AS {name} " for name, call in hidden.items())
    sql.query = text[:end] + items + text[end:]
    return list(hidden)


def _bare(call: str) -> str:
    return "".join(call.lower().split())


def _calls(written: Written) -> Iterator[str]:
    is_aggregate = _AGGREGATE.fullmatch(written.name) or _bare(written.label) == "count(*)"
    if is_aggregate and not written.is_window:
        yield written.label
    elif not re.match(r"(?i)\(\s*select\b", written.label):
        for part in written.parts:
            yield from _calls(part)


def _in_frame(relation: Any) -> list[str]:
    step = relation.sort if relation.HasField("sort") else relation.filter
    groups = step.input.aggregate
    if not step.input.HasField("aggregate") or groups.HasField("pivot"):
        return []
    names: list[str] = []
    for call in list(_messages(step)):
        names.append(f"{_NAME}{len(names)}")
        item = groups.aggregate_expressions.add().alias
        item.expr.CopyFrom(call)
        item.name.append(names[-1])
        call.Clear()
        call.unresolved_attribute.unparsed_identifier = names[-1]
    return names


def _messages(message: Any) -> Iterator[Any]:
    for each in within(message, "Expression", "Relation"):
        if isinstance(each, proto.Expression) and not each.HasField("window"):
            is_aggregate = _AGGREGATE.fullmatch(each.unresolved_function.function_name)
            yield from [each] if is_aggregate else _messages(each)
