"""The tokens of Spark SQL text, each with its position."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

_LONG_OPERATORS = ("<=>", "<=", ">=", "<>", "!=", "==", "<<", ">>", ">>>", "||", "->", "=>", "::")
# sqlglot splits these: a number such as `.5`, a `:parameter`, and PySpark's `{frame}`.
_ONE_TOKEN = re.compile(r"(?i)\.\d+(e[+-]?\d+)?(bd|[df])?(?!\w)|:\w+|\{[^{}]*\}")


@dataclass(frozen=True)
class Token:
    """A word, a literal or an operator, as it was written.

    Attributes:
        string: The value of a string literal, without its quotes and escapes.
        is_field: It follows a dot.
        is_unreadable: It is all the rest of the text, as from a quote that is never closed.
        inside: In `nested`, the tokens between this parenthesis and its match.
    """

    text: str
    start: int
    end: int
    string: str | None = None
    is_field: bool = False
    is_unreadable: bool = False
    inside: tuple["Token", ...] = ()

    @property
    def word(self) -> str:
        """In lower case, to compare with keywords. Empty for a field, which is never a keyword."""
        return "" if self.is_field else self.text.lower()


@functools.lru_cache(256)
def tokens_of(text: str) -> tuple[Token, ...]:
    """Without spaces and comments."""
    if not text:
        return ()
    # Here, since it takes a twentieth of a second that a load with no SQL need not pay.
    from sqlglot import TokenError, TokenType

    tokenizer, is_unreadable = _tokenizer_class()("spark"), False
    try:
        tokenizer.tokenize(text)
    except TokenError:
        is_unreadable = True
    tokens: list[Token] = []
    end = 0
    for found in tokenizer.tokens:
        if found.start >= end:
            whole = _ONE_TOKEN.match(text, found.start)
            end = whole.end() if whole else found.end + 1
            is_string = found.token_type in (TokenType.STRING, TokenType.RAW_STRING)
            string = found.text if is_string else None
            is_field = bool(tokens) and tokens[-1].text == "."
            tokens.append(Token(text[found.start : end], found.start, end, string, is_field))
    if is_unreadable:
        tokens.append(Token(text[end:], end, len(text), is_unreadable=True))
    return tuple(tokens)


@functools.cache
def _tokenizer_class() -> Any:
    from sqlglot import TokenType
    from sqlglot.dialects.spark import Spark

    class Tokenizer(Spark.Tokenizer):
        # With its own keywords it takes all that follows a column named `call` for one string,
        # joins `GROUP BY` into one token, and knows the operators of other dialects.
        KEYWORDS = dict.fromkeys(_LONG_OPERATORS, TokenType.OPERATOR)

    return Tokenizer


def nested(text: str) -> list[Token]:
    """Each pair of parentheses as one token, with the rest `inside`. Empty if they do not match."""
    levels: list[list[Token]] = [[]]
    for token in tokens_of(text):
        if token.text != ")":
            levels[-1].append(token)
            if token.text == "(":
                levels.append([])
        elif len(levels) == 1:
            return []
        else:
            inside = tuple(levels.pop())
            levels[-1][-1] = replace(levels[-1][-1], end=token.end, inside=inside)
    return levels[0] if len(levels) == 1 else []


def words_of(text: str) -> list[str]:
    return [token.word for token in tokens_of(text)]


def names_in(text: str) -> list[str]:
    """All that may name a column: whatever is not a string or a comment, without backticks."""
    names = (token.text for token in tokens_of(text) if token.string is None)
    return [name[1:-1].replace("``", "`") if name.startswith("`") else name for name in names]


def bare_sql(text: str) -> str:
    """With one space in place of each run of spaces and comments."""
    bare, end = "", 0
    for token in tokens_of(text):
        bare += f" {token.text}" if token.start > end else token.text
        end = token.end
    return bare.strip()


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Each edit is a start, an end and what goes between them."""
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
