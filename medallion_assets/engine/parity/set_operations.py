"""Casts the sides of a union to their common types.

Sail reports the first side's, so that 2 and 4.05 would be stored as 2 and 4.
"""

from collections.abc import Callable, Sequence

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql.types import StructField, StructType

from medallion_assets.declarations.names import quoted
from medallion_assets.engine.parity import SIGNATURE, WAY_OUT
from medallion_assets.engine.parity.differences.number_types import wider_type
from medallion_assets.engine.sql.outline import SET_OPERATORS
from medallion_assets.engine.sql.tokens import nested, words_of

SchemaOf = Callable[[str], StructType]
_AFTER_LAST_SIDE = {"order", "sort", "cluster", "distribute", "limit", "offset", ";"}


def type_for(fields: Sequence[StructField]) -> str | None:
    """What to cast each of these columns to; None if they have one type."""
    kinds = {field.dataType.simpleString() for field in fields}
    if len(kinds) == 1:
        return None
    if kind := wider_type(kinds):
        return kind
    raise AnalysisException(
        f"{SIGNATURE}{fields[0].name}: it joins {' and '.join(sorted(kinds))}. Cast those to one "
        f"type, {WAY_OUT}"
    )


def with_common_types(sql: str, schema_of: SchemaOf) -> str:
    """`schema_of` takes a query that stands where `sql` does, and may name the same tables."""
    if SET_OPERATORS.isdisjoint(words_of(sql)) or not (tokens := nested(sql)):
        return sql
    done, header, previous = "", "", ""
    edges: list[int] = []  # where in `done` each side starts and ends

    def inner_schema(query: str) -> StructType:
        return schema_of(f"{header} SELECT * FROM ({query}\n)")

    for token, gap_start in zip(tokens, [0, *(each.end for each in tokens)], strict=False):
        done += sql[gap_start : token.start]
        word, text = token.word, sql[token.start : token.end]
        if word == "(":
            text = f"({with_common_types(text[1:-1], inner_schema)})"
        if word == "(" and previous == "as" and not edges and "with" in done.lower():
            header = done + text
        elif len(edges) % 2 == 0:
            opens_query = word == "(" and bool(edges or previous in ("", "("))
            edges += [len(done)] * (opens_query or word in ("select", "values", "table"))
        elif word in SET_OPERATORS | _AFTER_LAST_SIDE and previous not in ("*", "as", "select"):
            edges.append(len(done))
        if (previous, word) == ("intersect", "all"):
            raise AnalysisException(
                f"{SIGNATURE}INTERSECT ALL: the embedded engine would keep too many copies. Use "
                f"the method intersectAll, {WAY_OUT}"
            )
        done, previous = done + text, token.text.lower()
    edges += [len(done)] * (len(edges) % 2)
    return _with_sides_cast(done, [*zip(edges[::2], edges[1::2], strict=True)], inner_schema)


def _with_sides_cast(sql: str, sides: list[tuple[int, int]], schema_of: SchemaOf) -> str:
    try:
        schemas = [schema_of(sql[start:end]) for start, end in sides] if sides[1:] else []
    except PySparkException:  # it is correlated, or has a fault that the whole query will show
        return sql
    columns = list(zip(*schemas, strict=False))
    kinds = [type_for(fields) for fields in columns]
    if not any(kinds) or len(set(map(len, schemas))) > 1:
        return sql
    values = (f"CAST(c{at} AS {kind})" if kind else f"c{at}" for at, kind in enumerate(kinds))
    items = ", ".join(f"{v} AS {quoted(c[0].name)}" for v, c in zip(values, columns, strict=True))
    names = ", ".join(f"c{at}" for at in range(len(columns)))
    for start, end in reversed(sides):
        sql = f"{sql[:start]}(SELECT {items} FROM ({sql[start:end]}\n) side({names})) {sql[end:]}"
    return sql
