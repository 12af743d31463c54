"""Where the SELECTs of a Spark SQL text are. It reads no more than that, and judges nothing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

_TOKEN = re.compile(
    r"""--[^\n]*|/\*|\s+
    |[rR]'[^']*'|[rR]"[^"]*"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"
    |`(?:``|[^`])*`|\{[^{}]*\}|\w+|.""",
    re.VERBOSE | re.DOTALL,
)
_SET_OPERATORS = ("union", "intersect", "except", "minus")
_AFTER_FROM = ("where", "group", "having", "window", "qualify", "order", "sort", "limit")
_JOINING = (",", "join", "inner", "left", "right", "full", "cross", "natural", "on", "using")
_BEFORE_AN_OPERAND = ("and", "or", "not", "like", "ilike", "rlike", "regexp", "div", "from")


@dataclass
class Token:
    """A word, a literal or a sign. A pair of parentheses is one token, with the rest `inside`."""

    text: str
    start: int
    end: int
    inside: list["Token"] = field(default_factory=list)
    is_field: bool = False

    @property
    def word(self) -> str:
        """As a keyword is compared. What follows a dot is never one."""
        return "" if self.is_field else self.text.casefold()


@dataclass(frozen=True)
class Select:
    """`items` is what it lists, and `rest` runs from its FROM to its end."""

    items: list[list[Token]]
    rest: list[Token]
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
        return [prefix for item in self.items if (prefix := star_prefix(item)) is not None]

    @property
    def aliases(self) -> list[str]:
        named = (item[-2:] for item in self.items if len(item) > 1)
        return [
            last.text.strip("`")
            for before, last in named
            if re.match(r"""[\w(\]'"`]""", before.text) and before.word not in _BEFORE_AN_OPERAND
        ]

    @property
    def sources(self) -> list[Token]:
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


def tokens_of(text: str) -> list[Token]:
    """Without comments. Empty if the parentheses do not match."""
    levels = [Token("", 0, len(text))]
    at = 0
    while found := _TOKEN.match(text, at):
        start, at, beside = found.start(), found.end(), levels[-1].inside
        if found[0] == "/*":
            at = _end_of_comment(text, start)
        elif found[0] == ")":
            levels.pop().end = at
            if not levels:
                return []
        elif not found[0].isspace() and not found[0].startswith("--"):
            follows_name = len(beside) > 1 and not beside[-2].text.isdigit()
            is_field = follows_name and beside[-1].text == "."
            beside.append(Token(found[0], start, at, is_field=is_field))
            if found[0] == "(":
                levels.append(beside[-1])
    return levels[0].inside if len(levels) == 1 else []


def queries_in(tokens: list[Token], *, is_table: bool = True) -> Iterator[Query]:
    """Each query after those that it selects from."""
    cuts = _set_operators(tokens)
    selects = list(_selects(tokens))
    in_from = {token.start for select in selects for token in select.sources}
    for at, token in enumerate(tokens):
        before = tokens[at - 1].word if at else "as"
        selected_from = before in ("as", "all", "(") or (
            token.start in in_from and before in ("from", "join", ",", "lateral")
        )
        if token.inside:
            yield from queries_in(token.inside, is_table=is_table and selected_from)
    operators = (tokens[at : at + 2] for at in cuts)
    spelled = [
        "UNION ALL" if [each.word for each in words] == ["union", "all"] else words[0].text.upper()
        for words in operators
    ]
    if selects or spelled:
        yield Query(selects, spelled, is_table)


def star_arguments(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """The end and the prefix of each star that is given to a function other than `count`."""
    for before, token in pairwise([Token("", 0, 0), *tokens]):
        if token.inside and before.word != "count" and not _select(token.inside):
            for argument in _split(token.inside, (",",)):
                if (prefix := star_prefix(argument)) is not None:
                    yield argument[-1].end, prefix
        yield from star_arguments(token.inside)


def star_prefix(item: list[Token]) -> str | None:
    for at, token in enumerate(item):
        if token.text == "*" and (at == 0 or token.is_field):
            return "".join(each.text for each in item[:at])
    return None


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Each edit is a start, an end and what goes between them."""
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _selects(tokens: list[Token]) -> Iterator[Select]:
    """One for each side of a set operator, which may stand in parentheses."""
    cuts = _set_operators(tokens)
    for start, end in pairwise([0, *cuts, len(tokens)]):
        side = tokens[start:end]
        enclosed = [token for token in side if _select(token.inside)]
        if select := _select(side):
            yield select
        elif cuts and enclosed:
            yield from _selects(enclosed[-1].inside)


def _select(tokens: list[Token]) -> Select | None:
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


def _set_operators(tokens: list[Token]) -> list[int]:
    """Their places. The EXCEPT of `* EXCEPT (a)` is none."""
    pairs = enumerate(pairwise(tokens), 1)
    return [at for at, (last, each) in pairs if each.word in _SET_OPERATORS and last.text != "*"]


def _split(tokens: list[Token], separators: tuple[str, ...]) -> list[list[Token]]:
    cuts = [at for at, token in enumerate(tokens) if token.word in separators]
    return [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]


def _end_of_comment(text: str, start: int) -> int:
    """Comments nest."""
    depth = 0
    for mark in re.finditer(r"/\*|\*/", text[start:]):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return start + mark.end()
    return len(text)
