"""Streams the elements of JSON that is not one object to a line.

ijson does not serve: it respells numbers such as `1e3`, refuses `NaN`, turns half of a surrogate
pair into `?`, and ends the process on an integer of thousands of digits.
"""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.json_values import DECODER

_SPACE = re.compile(r"[ \t\r\n]*")
_LONGEST_TOKEN = 32  # what can be cut short by the end of a block, strings aside


class Cursor:
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._text, self._at, self._lines = blocks, "", 0, 0

    def peek(self) -> str:
        """The next character that is not a space; none at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def value(self) -> tuple[Any, str]:
        """The next value, and its text."""
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                place = error.pos - self._at
                cut = error.msg.startswith("Unterminated") or self._near_end(error.pos)
                if not (cut and self._extend()):
                    raise self._broken(error.msg, self._at + place) from None
            else:
                limits.require_row_size(end - self._at)
                if not (self._near_end(end) and self._extend()):
                    start, self._at = self._at, end
                    return value, self._text[start:end]

    def items(self, brackets: str) -> Iterator[None]:
        """Stops before each item of an array or object, which the caller must consume."""
        self._take(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self._take(",")
        self._take(brackets[1])

    def members(self) -> Iterator[str]:
        for _ in self.items("{}"):
            key, _text = self.value()
            self._take(":")
            yield str(key)

    def spread(self) -> Iterator[tuple[Any, str]]:
        """The elements of the next value if it is an array, or else that value."""
        for _ in self.items("[]") if self.peek() == "[" else [None]:
            yield self.value()

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._broken(f"Expecting '{character}'", self._at)
        self._at += 1

    def _near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _extend(self) -> bool:
        limits.require_row_size(len(self._text) - self._at)
        if block := next(self._blocks, b""):
            self._lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + block.decode(), 0
        return bool(block)

    def _broken(self, cause: str, position: int) -> UnreadableFileError:
        line = self._lines + self._text.count("\n", 0, position) + 1
        return UnreadableFileError(
            f"its JSON is cut short or broken on line {line:,} ({cause.removesuffix(' at')})."
        )


def elements(cursor: Cursor, wrapper: Sequence[str]) -> Iterator[tuple[Any, str]]:
    """`wrapper` holds the keys that lead to them, if any."""
    while cursor.peek():
        yield from _below(cursor, wrapper)


def _below(cursor: Cursor, keys: Sequence[str]) -> Iterator[tuple[Any, str]]:
    if not keys:
        yield from cursor.spread()
        return
    for key in cursor.members():
        if key == keys[0]:
            yield from _below(cursor, keys[1:])
        else:
            deque(cursor.spread(), maxlen=0)
