"""The fast way through JSON Lines: a block of flat objects is cut up, and never parsed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.json_values import FRACTION, LITERAL, TEXT
from medallion_assets.sources.readers.rows import Rows

_ESCAPE = (
    r'\\(?:["\\/bfnrt]|u(?:[0-9a-cefA-CEF][[:xdigit:]]{3}|[dD][0-7][[:xdigit:]]{2}'
    r"|[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}))"
)
_STRING = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'
_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?"
_PAIR = rf" *{_STRING} *: *(?:{_STRING}|{_NUMBER}|true|false|null) *"
_BLOCK = rf"\A(?:\{{{_PAIR}(?:,{_PAIR})*\}} *\r?\n)+\z"


@dataclass(frozen=True)
class FlatBlock:
    """Lines that are each one object of plain values. Build it with `cut`."""

    numbers: pa.Array
    pieces: pa.Array
    places: dict[str, np.ndarray]  # for each key, the piece that is each row's value, or -1

    def note_kinds(self, kinds: dict[str, int]) -> None:
        for key in self.places:
            tokens = self._tokens(key)
            bare = tokens.filter(pc.invert(pc.starts_with(tokens, '"')))
            kind = TEXT if len(bare) + tokens.null_count < len(tokens) else 0
            if pc.any(pc.not_equal(bare, "null")).as_py():
                kind |= FRACTION if pc.any(pc.match_substring(bare, ".")).as_py() else LITERAL
            kinds[key] = kinds.get(key, 0) | kind

    def as_rows(self, header: list[str]) -> Iterator[Rows]:
        absent = pa.nulls(len(self.numbers), pa.string())
        yield Rows(
            self.numbers, [self._column(key) if key in self.places else absent for key in header]
        )

    def _column(self, key: str) -> pa.Array:
        tokens = self._tokens(key)
        values = pc.if_else(pc.equal(tokens, "null"), None, pc.ascii_trim(tokens, '"'))
        escaped = pc.fill_null(pc.match_substring(tokens, "\\"), False)
        if escaped.true_count:
            decoded = json.loads(f"[{','.join(tokens.filter(escaped).to_pylist())}]")
            values = pc.replace_with_mask(values, escaped, pa.array(decoded, pa.string()))
        return values

    def _tokens(self, key: str) -> pa.Array:
        places = self.places[key]
        return pc.ascii_trim(self.pieces.take(pa.array(places, mask=places < 0)), ": ")


def cut(block: bytes, first_number: int) -> FlatBlock | None:
    """None unless every line is a valid flat object with no key twice."""
    if not pc.match_substring_regex(pa.scalar(block, pa.binary()), _BLOCK).as_py():
        return None
    masked = block.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in block else block
    data = np.frombuffer(masked, np.uint8)
    is_mark = (data == ord(":")) | (data == ord(",")) | (data == ord("{")) | (data == ord("}"))
    marks = np.flatnonzero(is_mark & ~np.logical_xor.accumulate(data == ord('"')))
    # Each piece runs from one mark to the next: a key after `{` or `,`, a value after `:`.
    offsets = pa.py_buffer(marks.astype(np.int32))
    pieces = pa.StringArray.from_buffers(len(marks) - 1, offsets, pa.py_buffer(block))
    punctuation = data[marks]
    values = np.flatnonzero(punctuation == ord(":"))
    rows = np.cumsum(punctuation[values - 1] == ord("{")) - 1

    spellings = pieces.take(values - 1).dictionary_encode()
    names = [json.loads(each[1:]) for each in spellings.dictionary.to_pylist()]
    positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
    limits.require_column_count(len(positions))
    columns = np.array([positions[name] for name in names])[spellings.indices.to_numpy()]
    places = np.full((len(positions), rows[-1] + 1), -1, np.int32)
    places[columns, rows] = values
    if np.count_nonzero(places >= 0) < len(values):
        return None
    numbers = pa.array(first_number + np.arange(places.shape[1]))
    return FlatBlock(numbers, pieces, dict(zip(positions, places, strict=True)))
