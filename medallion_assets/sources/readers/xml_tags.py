"""Finds the elements of a long XML list a block at a time, with no Python for each element.

In XML every `<` starts a tag, once comments and CDATA are gone, so a block can be cut up at those.
"""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits

_ASIDE = re.compile(rb"(?s)<!\[CDATA\[(.*?)(\]\]>|\Z)|<!--.*?(-->|\Z)")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]+)\s*=\s*["']([^"']*)""")
_ENDS_A_NAME = np.isin(np.arange(256), list(b" \t\r\n/>"))
_PADDING = b" " * 16  # so that a look past the last tag stays inside the block


class Tags:
    """The tags of one block. An element is named by the position of its opening tag among them."""

    def __init__(self, block: bytes) -> None:
        self._data = np.frombuffer(block + b"<" + _PADDING, np.uint8)
        self._starts = np.flatnonzero(self._data == ord("<"))
        self._initials = self._data[self._starts + 1]

    def named(self, name: str) -> np.ndarray:
        found = np.flatnonzero(self._initials == ord(name[0]))
        for offset, letter in enumerate(name[1:], 2):
            found = found[self._data[self._starts[found] + offset] == ord(letter)]
        return found[_ENDS_A_NAME[self._data[self._starts[found] + len(name) + 1]]]

    def attributes(
        self, elements: np.ndarray, *, without_row: bool = False
    ) -> tuple[list[dict[str, str]], np.ndarray]:
        """Each distinct set of attributes, and which of them each element has.

        Cells differ by their row, as in `<c r="B12"`. With zeros for its digits, few sets remain.
        """
        data, starts = self._data, self._starts[elements]
        if without_row:
            data, at = data.copy(), starts
            for offset, letter in enumerate(b'<c r="'):
                at = at[data[at + offset] == letter]
            for offset in range(6, 16):
                at = at[data[at + offset] != ord('"')]
                data[at[data[at + offset] <= ord("9")] + offset] = ord("0")
        distinct = _between(data, starts, self._starts[elements + 1]).dictionary_encode()
        found = [dict(_ATTRIBUTE.findall(tag)) for tag in distinct.dictionary.to_pylist()]
        return found, np.asarray(distinct.indices)

    def numbers(self, elements: np.ndarray, attribute: str) -> np.ndarray:
        """An attribute that is a whole number; 0 where it is absent."""
        tags = _between(self._data, self._starts[elements], self._starts[elements + 1])
        found = pc.extract_regex(tags, rf"""\s{attribute}\s*=\s*["'](?P<n>\d+)""")
        return np.asarray(pc.struct_field(found, 0).cast(pa.int64()).fill_null(0))

    def texts(self, elements: np.ndarray) -> pa.Array:
        """What each element holds before any inner tag."""
        closes = self._starts[elements] + 2
        if (self._data[closes] != ord(">")).any():
            every = np.flatnonzero(self._data == ord(">"))
            closes = every[np.searchsorted(every, closes)]
        ends = np.where(self._data[closes - 1] == ord("/"), closes + 1, self._starts[elements + 1])
        texts = _between(self._data, closes + 1, ends)
        coded = pc.match_substring_regex(texts, "[&\r]")
        if not coded.true_count:
            return texts
        parsed = ElementTree.fromstring(
            f"<a><t>{'</t><t>'.join(texts.filter(coded).tolist())}</t></a>"
        )
        return pc.replace_with_mask(texts, coded, pa.array([each.text for each in parsed]))


def tags_of_list(blocks: Iterable[bytes], name: str, item: str) -> Iterator[Tags]:
    """The element `name`, in parts that hold whole `item`s. `blocks` are UTF-8."""
    text, prefix = b"", None
    checker = expat.ParserCreate("utf-8")  # it builds nothing, and raises for broken XML
    for block in blocks:
        limits.require_row_size(len(text))
        checker.Parse(block)
        text += block
        aside = re.search(b"<!", text)
        if aside:
            text = _ASIDE.sub(_without_aside, text)
            aside = re.search(b"<!(--|\\[)", text)  # one that the next block ends
        end = aside.start() if aside else len(text)
        if prefix is None:
            opening = re.search(rb"<([\w.-]+:|)%b(?:\s[^<>]*)?/?>" % name.encode(), text[:end])
            if not opening:
                continue
            if opening[0].endswith(b"/>"):
                return
            prefix, text, end = opening[1], text[opening.end() :], end - opening.end()
        last = text.find(b"</" + prefix + name.encode(), 0, end)
        cut = last if last >= 0 else text.rfind(b"<" + prefix + item.encode(), 0, end)
        if cut > 0:
            whole, text = text[:cut], text[cut:]
            if prefix:
                whole = whole.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
            yield Tags(whole)
        if last >= 0:
            return
    raise damaged(f"its <{name}> is missing or cut short")


def damaged(cause: str) -> UnreadableFileError:
    return UnreadableFileError(f"it is damaged: {cause}. Save it again.")


def _without_aside(found: re.Match[bytes]) -> bytes:
    if not (found[2] or found[3]):
        return found[0]
    return escape((found[1] or b"").decode()).encode()


def _between(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    offsets = np.append(np.column_stack([starts, ends]), len(data)).astype(np.int32)
    pieces = pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
    )
    return pieces.take(np.arange(0, len(pieces), 2))
