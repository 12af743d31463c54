"""Finds the queries in Spark SQL text, and the parts of each SELECT. It checks no syntax."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from medallion_assets.engine.sql.tokens import Token, nested, tokens_of, words_of

SET_OPERATORS = {"union", "intersect", "except", "minus"}
_AFTER_FROM = ("where", "group", "having", "window", "qualify", "order", "sort", "limit")
_JOINING = (",", "join", "inner", "left", "right", "full", "cross", "natural", "on", "using")
_BEFORE_AN_OPERAND = ("and", "or", "not", "like", "ilike", "rlike", "regexp", "div", "from")


@dataclass(frozen=True)
class Select:
    """`items` is what it lists, and `rest` runs from its FROM to its end."""

    items: list[Sequence[Token]]
    rest: Sequence[Token]
    distinct: bool

    @property
    def end_of_items(self) -> int:
        return self.items[-1][-1].end

    @property
    def groups(self) -> bool:
        return any(token.word in ("group", "having") for token in self.rest)

    @property
    def stars(self) -> list[str]:
        """For each star that it lists, what stands before it: `r.` for `r.*`."""
        return [prefix for item in self.items if (prefix := _star_prefix(item)) is not None]

    @property
    def aliases(self) -> list[str]:
        named = (item[-2:] for item in self.items if len(item) > 1)
        return [
            last.text.strip("`")
            for before, last in named
            if re.match(r"""[\w(\]'"`]""", before.text) and before.word not in _BEFORE_AN_OPERAND
        ]

    @property
    def sources(self) -> Sequence[Token]:
        """The FROM clause."""
        ends = (at for at, token in enumerate(self.rest) if token.word in _AFTER_FROM)
        return self.rest[: next(ends, None)]

    @property
    def joined_names(self) -> list[str]:
        """The names that the tables of a join go by, from left to right."""
        parts = _split(self.sources[1:], ("join", ","))
        tables = (_split(part, _JOINING)[0] for part in parts if len(parts) > 1)
        return [table[-1].text for table in tables if table and not table[-1].inside]


@dataclass(frozen=True)
class Query:
    """One SELECT, or several with set operators between them.

    Attributes:
        is_table: It is the statement or is selected from, and is no part of an expression.
    """

    selects: list[Select]
    operators: list[str]
    is_table: bool


def is_query(text: str) -> bool:
    """Whether the statement begins as a query does, and not as a command."""
    first = words_of(text)[:1]
    return not {"(", "select", "with", "values", "from", "table"}.isdisjoint(first)


def start_of_stored_query(text: str) -> int | None:
    """Where the query begins in a command that keeps its result, such as CREATE VIEW."""
    words = words_of(text)
    for at, token in enumerate(tokens_of(text)):
        if words[0] == "insert" and token.word in ("select", "with"):
            return token.start
        if words[0] in ("create", "replace", "cache") and words[at - 1] == "as":
            opening = next((word for word in words[at:] if word != "("), "")
            if opening in ("select", "with"):
                return token.start
    return None


def queries_in(text: str) -> list[Query]:
    """Each query comes after those that it selects from."""
    return list(_queries(nested(text), is_table=True))


def _queries(tokens: Sequence[Token], *, is_table: bool) -> Iterator[Query]:
    cuts = set_operators(tokens)
    selects = list(_selects(tokens))
    in_from = {token.start for select in selects for token in select.sources}
    for at, token in enumerate(tokens):
        before = tokens[at - 1].word if at else "as"
        selected_from = before in ("as", "all", "(") or (
            token.start in in_from and before in ("from", "join", ",", "lateral")
        )
        if token.inside:
            yield from _queries(token.inside, is_table=is_table and selected_from)
    operators = (tokens[at : at + 2] for at in cuts)
    spelled = [
        "UNION ALL" if [each.word for each in words] == ["union", "all"] else words[0].text.upper()
        for words in operators
    ]
    if selects or spelled:
        yield Query(selects, spelled, is_table)


def star_arguments(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The end and the prefix of each star that is given to a function other than `count`."""
    for before, token in pairwise([Token("", 0, 0), *tokens]):
        if token.inside and before.word != "count" and not select_in(token.inside):
            for argument in _split(token.inside, (",",)):
                if (prefix := _star_prefix(argument)) is not None:
                    yield argument[-1].end, prefix
        yield from star_arguments(token.inside)


def _star_prefix(item: Sequence[Token]) -> str | None:
    for at, token in enumerate(item):
        if token.text == "*" and (at == 0 or token.is_field):
            return "".join(each.text for each in item[:at])
    return None


def _selects(tokens: Sequence[Token]) -> Iterator[Select]:
    """One for each side of a set operator, which may stand in parentheses."""
    cuts = set_operators(tokens)
    for start, end in pairwise([0, *cuts, len(tokens)]):
        side = tokens[start:end]
        enclosed = [token for token in side if select_in(token.inside)]
        if select := select_in(side):
            yield select
        elif cuts and enclosed:
            yield from _selects(enclosed[-1].inside)


def select_in(tokens: Sequence[Token]) -> Select | None:
    """The first SELECT among `nested` tokens that stands outside all parentheses."""
    words = [token.word for token in tokens]
    if "select" not in words:
        return None
    start = words.index("select") + 1
    distinct = words[start : start + 1] == ["distinct"]
    start += words[start : start + 1] in (["distinct"], ["all"])
    # The other FROM is that of `a IS DISTINCT FROM b`.
    froms = (at for at in range(start, len(words)) if words[at] == "from")
    end = next((at for at in froms if words[at - 1] != "distinct"), len(words))
    items = [item for item in _split(tokens[start:end], (",",)) if item]
    return Select(items, tokens[end:], distinct) if items else None


def set_operators(tokens: Sequence[Token]) -> list[int]:
    """Their positions among `nested` tokens. The EXCEPT of `* EXCEPT (a)` is not one."""
    pairs = enumerate(pairwise(tokens), 1)
    return [at for at, (last, each) in pairs if each.word in SET_OPERATORS and last.text != "*"]


def _split(tokens: Sequence[Token], separators: tuple[str, ...]) -> list[Sequence[Token]]:
    cuts = [at for at, token in enumerate(tokens) if token.word in separators]
    return [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]
