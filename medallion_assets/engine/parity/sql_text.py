"""Finds the calls and operators in SQL text. All around them stays as it was written.

It knows expressions and not statements: whatever else it meets only separates expressions.
"""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from pyspark.errors import ParseException

from medallion_assets.engine.parity.terms import WINDOW_KEY, Written
from medallion_assets.engine.sql.tokens import edited, tokens_of

_LEVELS = (
    "= == <> != < <= > >= <=> rlike regexp",
    "|",
    "^",
    "&",
    "<< >> >>>",
    "+ - ||",
    "* / % div",
)
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
# An expression may follow each of these, so that a sign or a bracket after it starts one.
_KEYWORDS = re.compile(
    r"select|distinct|all|from|where|by|having|on|and|or|not|in|between|like|ilike|is|as|when"
    r"|then|else|join|using|union|intersect|except|for|with|lateral"
)
_NO_OPERAND = {"->", "=>", "*", "from", "for", "placing", "order", "nulls", "as", "select"}
_AFTER_ITEM = {",", "from", ")", "", ";", "union", "intersect", "except"}
_UNIT = re.compile(r"(year|month|week|day|hour|minute|(milli|micro)?second)s?|to")
_SLIDING = re.compile(r"\b(rows|range) (?!between unbounded|unbounded|\()")
_RANGE = re.compile(r"\brange (?:.*?(interval) |.*?\d)")
_WITHIN_GROUP = ["within", "group", "(", "order", "by"]
_TYPE_FUNCTIONS = {"string", "decimal", "tinyint", "smallint", "int", "bigint", "double"}


class _Sql:
    def call(self, name: str, arguments: Sequence[str]) -> str:
        if name == "when":
            pairs = zip(arguments[::2], arguments[1::2], strict=False)
            otherwise = f" ELSE {arguments[-1]}" if len(arguments) % 2 else ""
            return f"(CASE {' '.join(f'WHEN {a} THEN {b}' for a, b in pairs)}{otherwise} END)"
        if name in _PRECEDENCE or name in ("and", "or"):
            return f"(({arguments[0]}) {name} ({arguments[1]}))"
        return f"{name}({', '.join(arguments)})"

    def cast(self, value: str, to: str, or_null: bool) -> str:
        return f"{'TRY_' * or_null}CAST({value} AS {to})"

    def constant(self, value: str | float | None) -> str:
        if isinstance(value, str):
            return "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
        return "NULL" if value is None else f"{value}{'D' * isinstance(value, float)}"

    def sql(self, text: str) -> str:
        return text


SQL = _Sql()


@dataclass
class _Piece:
    """It spans the tokens from `first` up to `end`."""

    first: int
    end: int
    written: Written


@functools.lru_cache(256)
def read_sql(text: str) -> Written:
    return _Reader(text).whole()


def has_alias(text: str) -> bool:
    """Whether an expression names its result, with or without AS."""
    reader = _Reader(text)
    pieces = reader.sequence()
    return "as" in reader.outer_words(0, len(reader.words), pieces) or reader.ends_in_name(pieces)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokens_of(text)
        if self.tokens and self.tokens[-1].is_unreadable:  # so it could not be given Spark's values
            raise ParseException(f"Syntax error at or near {self.tokens[-1].text.strip()[:20]}")
        self.words = [t.text.lower() if t.string is None else t.text for t in self.tokens]
        self.plain_words = _unqualified([word.strip("`") for word in self.words])
        self.at = 0
        self.scope: object = None  # what the names in an expression refer to
        self.labels: dict[object, str] = {}

    def whole(self) -> Written:
        pieces = self.sequence()
        while self.word():  # a stray bracket, which is for the engine to report
            self.at += 1
            pieces += self.sequence()
        whole = self.piece(0, pieces).written if self.words else None
        return whole or Written(SQL, [], lambda _: self.text)

    def word(self, ahead: int = 0) -> str:
        return self.words[self.at + ahead] if self.at + ahead < len(self.words) else ""

    def take(self, *words: str) -> bool:
        found = self.word() in words
        self.at += found
        return found

    def source(self, first: int, end: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[end - 1].end]

    def piece(self, first: int, parts: list[_Piece], name: str = "", end: int = 0) -> _Piece:
        end = end or self.at
        edges = [self.tokens[first].start]
        for part in parts:
            edges += [self.tokens[part.first].start, self.tokens[part.end - 1].end]
        edges.append(self.tokens[end - 1].end)
        gaps = [self.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]

        def fill(codes: Sequence[str]) -> str:
            return gaps[0] + "".join(
                f"{code}{gap}" if code == part.written.label else f" {code} {gap}"
                for part, code, gap in zip(parts, codes, gaps[1:], strict=True)
            )

        written = Written(SQL, [part.written for part in parts], fill, name)
        written.label = self.source(first, end)
        if name:  # GROUP BY must find its expression again, however that is spelled
            written.key = self.scope, *filter(None, self.plain_words[first:end])
            written.label = self.labels.setdefault(written.key, written.label)
        return _Piece(first, end, written)

    def sequence(self, *until: str) -> list[_Piece]:
        """The expressions up to a closing bracket, or one of the words `until`."""
        pieces: list[_Piece] = []
        first, outer, selecting = self.at, self.scope, False
        is_window = self.word() in ("partition", "order") and self.word(-2) in ("over", "as")
        while (word := self.word()) not in ("", ")", "]", *until):
            before = self.words[self.at - 1] if self.at else ""
            if word == "select":
                self.scope, selecting = self.at, True
            selecting &= word != "from"
            if (found := self.expression()) is None:
                self.at += 1
                continue
            if is_window and before in ("by", ","):
                found = self.piece(found.first, [found], WINDOW_KEY)
                found.written.key = WINDOW_KEY, found.written.key
            is_item = before in ("select", "distinct", ",") and self.word() in _AFTER_ITEM
            pieces.append(self.named(found) if selecting and is_item else found)
        self.scope = outer
        if is_window and (frame := _RANGE.search(" ".join(self.words[first : self.at]))):
            for each in pieces:
                if each.written.name == WINDOW_KEY:
                    each.written.reach = "interval" if frame[1] else "number"
        return pieces

    def named(self, item: _Piece) -> _Piece:
        """A column with no alias is named after its expression, which must not show our changes."""
        inner, named = item.written, self.piece(item.first, [item])
        label = inner.parts[0].label if inner.to else inner.label
        original = self.source(item.first, item.end)
        alias = label.replace("`", "")
        named.written.fill = lambda c: c[0] if c[0] == original else f"{c[0]} AS `{alias}`"
        return named

    def expression(self, level: int = 0) -> _Piece | None:
        left = self.operand()
        while left:
            start, negated = self.at, self.word() == "not" and self.word(1) in ("rlike", "regexp")
            sign = self.word(negated)
            if _PRECEDENCE.get(sign, -1) < level:
                break
            self.at += 1 + negated
            if (right := self.expression(_PRECEDENCE[sign] + 1)) is None:
                self.at = start
                break
            left = self.piece(left.first, [left, right], "concat" if sign == "||" else sign)
        return left

    def operand(self) -> _Piece | None:
        first = self.at
        if self.take("-", "+", "~"):
            if (inner := self.operand()) is None:
                self.at = first
                return None
            number, minus = inner.written.constant, self.words[first] == "-"
            if minus and isinstance(number, int | float | Decimal):
                signed = self.piece(first, [])
                signed.written.constant = -number
                return signed
            return self.piece(first, [inner], "negative" * minus)
        found = self.primary()
        while found:
            if self.word() == "." and self.word(1):
                self.at += 2
                found = self.piece(first, [found, *self.bracketed("(")])
            elif self.word() == "[":
                found = self.piece(first, [found, *self.bracketed("[")])
            elif self.word() == "::" and self.word(1):
                self.at += 2
                start = self.at - 1
                self.bracketed("(")
                found = self.piece(first, [found], "cast")
                found.written.to = "".join(self.words[start : self.at])
            else:
                break
        return found

    def bracketed(self, opening: str) -> list[_Piece]:
        if not self.take(opening):
            return []
        pieces = self.sequence()
        self.take(")", "]")
        return pieces

    def primary(self) -> _Piece | None:
        first, word = self.at, self.word()
        if word == "(":
            inside = self.bracketed("(")
            group = self.piece(first, inside)
            if len(inside) == 1 and inside[0].end - inside[0].first == self.at - first - 2:
                group.written.constant = inside[0].written.constant
            return group
        if not re.match(r"""[\w'"`?]|[.:]\w""", word) or _KEYWORDS.fullmatch(word):
            return None
        if word == "values" and self.words[first - 1] == "from":
            return None
        self.at += 1
        if word == "case":
            return self.case(first)
        if word == "interval":
            self.interval()
        elif self.word() == "(" and word.isidentifier():
            return self.call(first)
        elif word.isidentifier() or word[-1] in "'\"":
            while self.word()[-1:] in ("'", '"'):  # as in DATE '2025-01-31' and 'it''s'
                self.at += 1
        found = self.piece(first, [])
        found.written.constant = self.constant(first) if self.at == first + 1 else None
        return found

    def constant(self, at: int) -> float | Decimal | str | None:
        string = self.tokens[at].string
        return _number(self.words[at]) if string is None else string

    def interval(self) -> None:
        while True:
            signed = self.word() in ("-", "+")
            has_unit = _UNIT.fullmatch(self.word(signed + 1))
            if has_unit and self.constant(self.at + signed) is not None:
                self.at += signed + 2
            elif _UNIT.fullmatch(self.word()) or self.word()[-1:] in ("'", '"'):
                self.at += 1
            else:
                return

    def part(self, *until: str) -> tuple[list[_Piece], bool]:
        """What stands before one of `until`, if anything does, and whether it is a value."""
        first = self.at
        pieces = self.sequence(*until)
        if self.at == first:
            return [], True
        if len(pieces) == 1 and (pieces[0].first, pieces[0].end) == (first, self.at):
            return pieces, True
        words = self.outer_words(first, self.at, pieces)
        is_value = not words & _NO_OPERAND and self.words[self.at - 1] not in _NO_OPERAND
        return [self.piece(first, pieces)], is_value or "is" in words

    def outer_words(self, first: int, end: int, pieces: list[_Piece]) -> set[str]:
        inside = {at for piece in pieces for at in range(piece.first, piece.end)}
        return {self.words[at] for at in range(first, end) if at not in inside}

    def ends_in_name(self, pieces: list[_Piece]) -> bool:
        return len(pieces) > 1 and pieces[-2].end == pieces[-1].first == len(self.words) - 1

    def case(self, first: int) -> _Piece:
        """Its operands are those of `when`, unless it has a subject, which then comes first."""
        name = "when" if self.word() == "when" else "case"
        parts = self.part("when", ",", "from")[0]
        while self.take("when", "then", "else"):
            parts += self.part("when", "then", "else", "end")[0]
        return self.piece(first, parts, name if self.take("end") else "")

    def call(self, first: int) -> _Piece:
        name, to, outer = self.words[first], "", self.scope
        self.at += 1
        distinct = "DISTINCT " * self.take("distinct")
        is_cast = name in ("cast", "try_cast")
        separators = ("as",) if is_cast else (",", "from") if name == "extract" else (",",)
        parts, is_plain = self.part(*separators)
        while self.take(*separators):
            start = self.at
            if parts and "->" in self.words[start : start + 8]:  # its variables are the array's
                self.scope = outer, *self.words[first:start]
            more, is_value = self.part() if is_cast else self.part(*separators)
            if is_cast:
                to = " ".join(self.words[start : self.at])
            else:
                parts, is_plain = parts + more, is_plain and is_value
        self.scope = outer
        self.take(")")
        if name == "percentile_cont" and self.words[self.at : self.at + 5] == _WITHIN_GROUP:
            self.at += 5
            parts += self.part("asc", "desc")[0]
            name += "_desc" * (self.word() == "desc")
            self.part()
            self.take(")")
        closed = self.at
        clauses = self.clauses()
        if name in _TYPE_FUNCTIONS and self.words[first - 1] != "as" and len(parts) == 1:
            name, to = "cast", name
        if not is_plain or "within" in self.words[closed : closed + 1]:
            return self.piece(first, parts + clauses)
        found = self.piece(first, parts, name)
        found.written.to, found.written.is_window = to, "over" in self.words[closed : self.at]
        found.written.is_distinct = bool(distinct)
        # A window that is only named is defined elsewhere in the text.
        frame = " ".join(self.words[closed : self.at] if clauses else self.words)
        found.written.slides = found.written.is_window and bool(_SLIDING.search(frame))
        rest = self.source(closed, self.at) if self.at > closed else ""
        found.written.renamed = lambda new, codes: f"{new}({distinct}{', '.join(codes)}) {rest}"
        return _around(self, found, clauses) if clauses else found

    def clauses(self) -> list[_Piece]:
        """The expressions in what may follow an aggregate."""
        pieces: list[_Piece] = []
        while True:
            if (self.word(), self.word(1)) in _CLAUSES:
                self.at += 1 if self.word(1) == "(" else 2
            elif self.word() == "over" and self.word(1):
                self.at += 2
            else:
                return pieces
            pieces += self.bracketed("(")


_CLAUSES = {
    *(("filter", "("), ("over", "("), ("within", "group")),
    *(("ignore", "nulls"), ("respect", "nulls")),
}


def _around(reader: _Reader, call: _Piece, clauses: list[_Piece]) -> _Piece:
    """The call's code repeats its clauses as they were written, so theirs is put in afterwards."""
    start = clauses[0].first
    while reader.words[start] != "(" or start == clauses[0].first:
        start -= 1
    tail = reader.piece(start, clauses).written
    piece = reader.piece(call.first, [call])
    piece.written.parts.append(tail)

    def fill(codes: Sequence[str]) -> str:
        code, new_tail = codes
        # By tokens, since the text of an error may quote the clauses too.
        starts = (each.start for each in tokens_of(code) if code.startswith(tail.label, each.start))
        return edited(code, ((at, at + len(tail.label), new_tail) for at in starts))

    piece.written.fill = fill
    return piece


def _number(word: str) -> float | Decimal | None:
    if re.fullmatch(r"\d+l?", word):
        return int(word.rstrip("l"))
    if re.fullmatch(r"\d+\.\d*|\.\d+", word):
        return Decimal(word)
    if re.fullmatch(r"[\d.]*\d\.?(e[+-]?\d+d?|d)", word):
        return float(word.rstrip("d"))
    return None


def _unqualified(words: list[str]) -> list[str]:
    """Blanks `t.` in `t.a`, where a query groups and no other table qualifies `a`."""
    dots = [at for at, word in enumerate(words[:-1]) if word == "."] if "group" in words else []
    tables = Counter(column for _, column in {(words[at - 1], words[at + 1]) for at in dots})
    blank = {each for at in dots if tables[words[at + 1]] == 1 for each in (at - 1, at)}
    return ["" if at in blank else word for at, word in enumerate(words)]


def with_named_parameters(text: str) -> str:
    """Each `?` as `:_0`, `:_1` and so on, since these can be repeated."""
    marks = (token for token in tokens_of(text) if token.text == "?")
    return edited(text, ((mark.start, mark.end, f":_{n}") for n, mark in enumerate(marks)))
