"""The expressions that users wrote, and those that we put in their place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

# A `Call`, `Cast`, `Sql`, `Again` or `Operand`, or a Python constant.
Term = Any
# An expression as the engine takes it: SQL text, or a Spark Connect message.
Code = Any
# The name of a piece whose one part is what a window is partitioned or ordered by.
WINDOW_KEY = "window_key"


class Language(Protocol):
    def call(self, name: str, arguments: Sequence[Code]) -> Code: ...
    def cast(self, value: Code, to: str, or_null: bool) -> Code: ...
    def constant(self, value: str | float | None) -> Code: ...
    def sql(self, text: str) -> Code: ...


@dataclass(eq=False)
class Written:
    """A piece of a user's expression.

    Attributes:
        fill: Gives the piece as it was written, around other code for its `parts`.
        name: The function or operator, if the piece is a call and `parts` are its operands.
        label: How an error names it.
        key: The same for pieces of one relation that mean the same.
        constant: Its value, if it is a number or a string.
        to: The type that it casts to.
        slides: Rows may leave its window.
        reach: For a window's key, whether its RANGE is given as a "number" or an "interval".
        renamed: Gives a call of another function, with the same DISTINCT, FILTER and OVER.
    """

    language: Language
    parts: list["Written"]
    fill: Callable[[Sequence[Code]], Code]
    name: str = ""
    label: str = ""
    key: object = None
    constant: Any = None
    to: str = ""
    is_distinct: bool = False
    is_window: bool = False
    slides: bool = False
    reach: str = ""
    renamed: Callable[[str, Sequence[Code]], Code] | None = None


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class Cast:
    value: Term
    to: str
    or_null: bool = False


@dataclass(frozen=True)
class Sql:
    text: str


@dataclass(frozen=True)
class Again:
    """The user's call on other operands, and perhaps of another aggregate function."""

    arguments: Sequence[Term]
    name: str = ""


@dataclass(frozen=True, eq=False)
class Operand:
    """`type` is as SQL spells it, and empty where no entry asked for it."""

    written: Written
    code: Code
    type: str = ""

    @property
    def constant(self) -> Any:
        return self.written.constant


@dataclass(frozen=True)
class Site:
    """One call in a user's expression, as an entry sees it."""

    written: Written
    operands: list[Operand]

    @property
    def name(self) -> str:
        """Without any `try_`."""
        return self.written.name.removeprefix("try_")

    @property
    def tries(self) -> bool:
        """It gives NULL in place of an error."""
        return self.written.name.startswith("try_")

    def with_operands(self, operands: list[Term]) -> Again | None:
        """The user's call on these operands, or None if they are its own."""
        return None if operands == self.operands else Again(operands)


def call(name: str, *arguments: Term) -> Call:
    return Call(name, arguments)


def when(*conditions_and_values: Term) -> Call:
    return Call("when", conditions_and_values)


def code_of(term: Term, written: Written) -> Code:
    language = written.language
    match term:
        case Operand():
            return term.code
        case Sql():
            return language.sql(term.text)
        case Cast():
            return language.cast(code_of(term.value, written), term.to, term.or_null)
        case Call() | Again():
            arguments = [code_of(each, written) for each in term.arguments]
            if isinstance(term, Call):
                return language.call(term.name, arguments)
            if term.name and written.renamed:
                return written.renamed(term.name, arguments)
            return written.fill(arguments)
    return language.constant(term)
