"""Spark sorts and filters groups by an aggregate that is not selected, and Sail cannot.

So the aggregate is selected under a name of ours, which is dropped afterwards.
"""

import re
from collections.abc import Iterator
from typing import Any

from pyspark.sql.connect import proto

from medallion_assets.engine.parity.columns import copy_of, within
from medallion_assets.engine.parity.sql_text import outer_clauses, read_sql
from medallion_assets.engine.parity.terms import Written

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
    if not re.search(r"(?is)\bgroup\s+by\b.*\border\s+by\b", text):
        return []
    at = outer_clauses(text)
    if not {"select", "from", "group by", "order by"} <= at.keys() or at.keys() & {
        *("select distinct", "union", "intersect", "except", "minus")
    }:
        return []
    selected = {_bare(each) for each in _calls(read_sql(text[at["select"] : at["from"]]))}
    wanted = {_bare(each): each for each in _calls(read_sql(text[at["order by"] :]))}
    hidden = {f"{_NAME}{n}": wanted[key] for n, key in enumerate(wanted) if key not in selected}
    items = "".join(f", {call} AS {name} " for name, call in hidden.items())
    sql.query = text[: at["from"]] + items + text[at["from"] :]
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
