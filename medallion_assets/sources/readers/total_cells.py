"""The labels and amounts by which a totals row is known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.sources.readers.arrow_text import byte_lengths, matching
from medallion_assets.sources.readers.rows import Rows

_WORDS = (
    "(?:sub|sous|grand|del)?-?tota(?:ls?|le[sn]?|is|li|lt|ux|al)|subtotaal|eindtotaal|sum|summ[ae]"
    "|suma|somm[ae]|soma|[a-z]*summe|insgesamt|gesamt[a-z]*|endbetrag"
    "|ergebnis|razem|ogółem|celkem|spolu|összesen|yhteensä|i alt|toplam|ukupno|jumlah"
    "|итого|всего|разом|σύνολο|المجموع|الإجمالي"
)
_UNSPACED = "合計|合计|小計|小计|総計|總計|总计|합계|소계|총계"
_LABEL = rf"(?i)(?:^|[\s(*:_-])(?:{_WORDS})(?:$|[\s):*._-])|{_UNSPACED}|^all$"
_ANYWHERE = f"(?i){_WORDS}|{_UNSPACED}|(?-i:All)"
_QUALIFIER = r"grand|sub|overall|net|gran|genel|geral|general|général|generale|complessivo"
_ONLY_LABEL = re.compile(
    rf"(?i)\W*(?:(?:{_QUALIFIER}) )?(?:{_WORDS}|{_UNSPACED})(?: (?:{_QUALIFIER}))?\W*"
)
_ENDS_AS_LABEL = re.compile(rf"(?i).+(?:{_WORDS}|{_UNSPACED})\W*")
_LONGEST_LABEL = 80
_SIGNS = r"(?:[-+−()$€£¥₹% \xa0" "\u202f" r"]|R\$|US\$|[A-Z]{3} |kr\.?|zł)*"
_DIGITS = r"(?:\d{1,3}(?:,\d\d)*(?:[.,'’ \xa0" "\u202f" r"]\d{3})+|\d+)(?:[.,]\d+)?|[.,]\d+"
_AMOUNT = rf"^{_SIGNS}(?:{_DIGITS}){_SIGNS}(?:[A-Z]{{3}})?$|^PT[\d.]+S$"
_IDENTIFIER = re.compile(r"(?i:(?:^|[\W_])(?:id|no|nr|pos|rank|#)\.?$)|[a-z]I[dD]$")
_ROWS_SAMPLED = 200
_MANY_TEXTS = 3


@dataclass(frozen=True)
class Columns:
    """By position: those with amounts, those with other values, and those seldom empty."""

    summed: list[int]
    texts: list[int]
    filled: list[int]

    @classmethod
    def of(cls, rows: Rows, header: Sequence[str]) -> Self:
        found = cls([], [], [])
        for at, values in enumerate(rows.values):
            sample = values.slice(0, _ROWS_SAMPLED)
            present = np.count_nonzero(byte_lengths(sample))
            amounts = np.count_nonzero(matching(sample, _AMOUNT))
            # A column that is empty so far may yet hold amounts.
            is_summed = amounts * 2 >= present and not _IDENTIFIER.search(header[at].strip())
            (found.summed if is_summed else found.texts).append(at)
            if present * 2 > len(sample):
                found.filled.append(at)
        return found

    def worth_searching(self, rows: Rows) -> Rows:
        """With many columns of text, a total leaves one of them empty or is among the last rows."""
        texts = [rows.values[at] for at in self.texts if at in self.filled]
        if len(texts) < _MANY_TEXTS:
            return rows
        kept = np.any([byte_lengths(values) == 0 for values in texts], axis=0)
        kept[-_ROWS_SAMPLED:] = True
        return rows.filter(kept)

    def candidates(self, rows: Rows) -> np.ndarray:
        """The positions of the rows with a label of a total, or with nothing but amounts."""
        if not self.summed or len(rows.values) < 2:
            return np.array([], int)
        found = np.full(len(rows.numbers), not self.texts or bool({*self.texts} & {*self.filled}))
        for at in self.texts or [0]:
            if found.any():
                found &= byte_lengths(rows.values[at]) == 0
        for values in filter(_may_hold_label, rows.values):
            found |= matching(values, _LABEL) & (byte_lengths(values) <= _LONGEST_LABEL)
        return np.flatnonzero(found | self.closes_group(rows))

    def closes_group(self, rows: Rows) -> np.ndarray:
        """The rows that leave a column of text empty and repeat the others, as in a ROLLUP."""
        texts = [rows.values[at] for at in self.texts if at in self.filled]
        found = np.zeros(len(rows.numbers), bool)
        at = np.flatnonzero(np.any([byte_lengths(values)[1:] == 0 for values in texts], axis=0))
        if len(texts) > 1 and len(at):
            own, above = ([pc.fill_null(v.take(at + step), "") for v in texts] for step in (1, 0))
            empty = np.array([byte_lengths(each) == 0 for each in own])
            same = np.array([pc.equal(*pair) for pair in zip(own, above, strict=True)])
            found[at + 1] = (empty | same).all(axis=0) & (empty & ~same).any(axis=0)
        return found

    def amounts(self, rows: Rows) -> tuple[np.ndarray, bool]:
        """For each row: 1 if it has an amount, then each amount by a decimal point and by a comma.

        Also whether some cell of those columns holds something else.
        """
        found = np.zeros((len(rows.numbers), 1 + 2 * len(self.summed)))
        has_gaps = False
        for index, at in enumerate(self.summed):
            encoded = pc.fill_null(rows.values[at], "").dictionary_encode()
            texts, places = encoded.dictionary, encoded.indices.to_numpy()
            is_amount = matching(texts, _AMOUNT)
            others = texts.filter(~is_amount & (byte_lengths(texts) > 0))
            has_gaps |= not matching(others, _LABEL).all()
            signs = np.where(matching(texts, "[-−(]"), -1, 1) * is_amount
            found[is_amount[places], 0] = 1
            for offset, mark in enumerate(".,", start=1):
                digits = pc.replace_substring_regex(texts, rf"kr\.|[^\d{mark}]", "")
                digits = pc.replace_substring(digits, ",", ".")
                numbers = pc.if_else(matching(digits, r"^\d{0,30}\.?\d{1,30}$"), digits, "0")
                found[:, 2 * index + offset] = (numbers.cast("double").to_numpy() * signs)[places]
        return found, has_gaps

    def label(self, cells: Sequence[str]) -> str | None:
        return next((cell for cell in cells if re.search(_LABEL, cell)), None)

    def is_bare(self, cells: Sequence[str]) -> bool:
        """It has nothing but amounts, and perhaps a label."""
        return not any(cells[at] and not re.search(_LABEL, cells[at]) for at in self.texts)

    def has_own_text(self, cells: Sequence[str], above: Sequence[str]) -> bool:
        """It has an id, a date or a name that is no label, and not that of the row above."""
        return not self.is_bare(
            [cell * (cell != was) for cell, was in zip(cells, above, strict=True)]
        )

    def is_sparse(self, cells: Sequence[str]) -> bool:
        """It is bare, and leaves empty what other rows fill."""
        return self.is_bare(cells) and not all(cells[at] for at in self.filled)


def is_only_a_total(label: str) -> bool:
    """As "Grand Total:" is, and "Total Wine" is not."""
    return _ONLY_LABEL.fullmatch(label) is not None


def names_a_group(label: str) -> bool:
    """As "North Total" and "Subtotal" do."""
    return _ENDS_AS_LABEL.fullmatch(label) is not None


def _may_hold_label(values: pa.Array) -> bool:
    """One search of all of a column's bytes is far quicker than one of each value."""
    data = values.buffers()[2]
    if not data or np.frombuffer(data, np.uint8).max() < ord("A"):
        return False
    whole = pa.Array.from_buffers(
        pa.large_string(), 1, [None, pa.py_buffer(np.array([0, data.size], np.int64)), data]
    )
    return bool(matching(whole, _ANYWHERE)[0])
