"""The sheets of an xlsx workbook, streamed from its XML.

No library serves: openpyxl is slow and refuses odd archives. calamine holds a sheet whole, ends the
process when one cell lies far out, and takes a number that is shown as `0.00 EUR` for a date.
"""

import posixpath
import re
import zipfile
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import BinaryIO, cast
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations import names
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.arrow_text import byte_lengths, matching
from medallion_assets.sources.readers.cells import (
    BOOLEAN,
    DATE,
    NUMBER,
    WORDS,
    Book,
    Cells,
    Sheet,
    converted,
    number_kind,
)
from medallion_assets.sources.readers.rows import Source
from medallion_assets.sources.readers.text import utf8_blocks
from medallion_assets.sources.readers.xml_tags import Tags, damaged, tags_of_list
from medallion_assets.storage.sniffing import unicode_encoding

_TRUE = ("1", "true")
_ANY_ESCAPE = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")
_USUAL_ESCAPE = re.compile("(?:_x00(?:5[Ff]|0[9AaDd])_)+")  # an underscore, a tab or a line end


def open_book(file: BinaryIO, size: int) -> Book:
    return _Workbook(_Archive(file, size)).book()


class _Archive:
    """Parts name each other by links, and the case of their names does not count."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._zip = zipfile.ZipFile(file)
        self.parts = {
            part.filename.replace("\\", "/").lstrip("/").lower(): part
            for part in self._zip.infolist()
        }
        limits.require_expansion(sum(part.file_size for part in self.parts.values()), size)

    def tree(self, path: str) -> ElementTree.Element:
        if path not in self.parts:
            return ElementTree.Element("absent")
        limits.require_settings_size(self.parts[path].file_size)
        return ElementTree.fromstring(self._zip.read(self.parts[path]))

    def links(self, path: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one refers to, by the link's id."""
        folder, name = posixpath.split(path)
        found = {}
        for link in self.tree(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = unquote(link.get("Target", "")).replace("\\", "/").lower()
            target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            found[link.get("Id", "")] = posixpath.basename(link.get("Type", "")), target
        return found

    def tags(self, path: str, name: str, item: str) -> Iterator[Tags]:
        if path not in self.parts:
            raise damaged(f"its part {path} is missing")
        part = self.parts[path]
        source = Source(path, part.file_size, lambda: cast(BinaryIO, self._zip.open(part)))
        with source.open() as file:
            head = file.read(100)
        declared = re.match(rb"""<\?xml[^>]*encoding=["'](?!(?i:utf-16))([\w-]+)""", head)
        encoding = declared[1].decode() if declared else unicode_encoding(head)
        blocks = utf8_blocks(source, encoding, limits.MEGABYTE)
        yield from tags_of_list(blocks, name, item)
        deque(blocks, maxlen=0)  # the checksum is compared at the part's end


class _Workbook:
    def __init__(self, archive: _Archive) -> None:
        path = dict(archive.links("").values()).get("officeDocument", "xl/workbook.xml")
        self._root = archive.tree("" if path.endswith(".bin") else path)
        if not self._root.tag.endswith("workbook"):
            raise UnreadableFileError(
                "it is a zip archive, but no xlsx. Unpack it, or save it as xlsx."
            )
        self._archive, self._links = archive, archive.links(path)
        self._date_system = 1904 if self._setting("workbookPr", "date1904") in _TRUE else 1900
        # A program that cannot calculate says one of these, and stores 0 for each result.
        on_load, on_save = (
            self._setting("calcPr", each) for each in ("fullCalcOnLoad", "calcOnSave")
        )
        self._awaits_calculation = on_load in _TRUE or on_save in ("0", "false")
        # A spreadsheet application writes `fileVersion`, and escapes any text that looks like an
        # escape. Other programs may write `img_x0010_a` and mean it literally.
        from_spreadsheet = self._root.find("{*}fileVersion") is not None
        self._escapes = _ANY_ESCAPE if from_spreadsheet else _USUAL_ESCAPE

    def book(self) -> Book:
        sheets = {}
        for sheet in self._root.iterfind("{*}sheets/{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id") or key == "id")
            kind, path = self._links.get(link, ("", ""))
            if path and kind != "chartsheet":
                hidden = sheet.get("state", "visible") != "visible" or kind != "worksheet"
                sheets[sheet.get("name", "")] = Sheet(hidden, partial(self._cells, path))
        return Book(sheets, self._date_system)

    def _setting(self, element: str, attribute: str) -> str | None:
        found = self._root.find(f"{{*}}{element}")
        return None if found is None else found.get(attribute)

    def _part(self, kind: str) -> str:
        return dict(self._links.values()).get(kind, f"xl/{kind.lower()}.xml")

    @cached_property
    def _kind_of_style(self) -> dict[int, int]:
        styles = self._archive.tree(self._part("styles"))
        formats = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = {int(each.get("numFmtId", 0)): each.get("formatCode") for each in formats}
        ids = [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")]
        kinds = {each: number_kind(each, codes.get(each)) for each in set(ids)}
        return dict(enumerate(map(kinds.__getitem__, ids)))

    @cached_property
    def _shared_strings(self) -> pa.Array:
        path = self._part("sharedStrings")
        parts = [pa.array([], pa.string())]
        if path in self._archive.parts:
            limits.require_fit_in_memory(self._archive.parts[path].file_size)
            for tags in self._archive.tags(path, "sst", "si"):
                parts.append(self._unescaped(_joined_runs(tags, tags.named("si"))))
        return pa.concat_arrays(parts)

    def _cells(self, path: str) -> Iterator[Cells]:
        last_row = 0
        for tags in self._archive.tags(path, "sheetData", "row"):
            rows, cells = tags.named("row"), tags.named("c")
            numbers = _counted_on(tags.numbers(rows, "r"), last_row)
            if (np.diff(numbers, prepend=last_row) <= 0).any():
                raise damaged("its rows are out of order")
            last_row = numbers.max(initial=last_row)
            if not len(cells):
                continue
            row_of = _owners(rows, cells)
            shapes, shape_of = tags.attributes(cells, without_row=True)
            places = np.array([_column(each.get("r", "").rstrip("0123456789")) for each in shapes])
            starts_row = np.diff(row_of, prepend=-1) > 0
            columns = _counted_on(np.maximum(places[shape_of], starts_row), 0) - 1
            kinds = np.array([self._kind(each) for each in shapes], np.int8)[shape_of]
            types = np.array([each.get("t", "n") for each in shapes], object)
            shared, own_text, iso = ((types == each)[shape_of] for each in ("s", "str", "d"))

            texts = self._stored(tags, cells, (types == "inlineStr")[shape_of])
            filled = byte_lengths(texts) > 0
            if (shared := shared & filled).any():
                indices = pc.ascii_trim_whitespace(texts.filter(shared)).cast(pa.int64())
                # Many cells can share one long text.
                limits.require_expansion(self._shared_size(indices), limits.MEGABYTE)
                texts = pc.replace_with_mask(texts, shared, self._shared_strings.take(indices))
            texts = converted(texts, (kinds == BOOLEAN) & filled, _boolean)
            if (iso := iso & filled).any():
                texts = converted(texts, iso, self._serial)
                kinds[iso & ~matching(texts, r"^-?\d+\.\d+$")] = WORDS
            if (waiting := self._not_calculated(tags, cells, texts, own_text, shared)).any():
                texts, kinds[waiting] = pc.if_else(waiting, names.NOT_CALCULATED, texts), WORDS
            yield Cells(numbers[row_of], columns, kinds, texts)

    def _kind(self, cell: dict[str, str]) -> int:
        shown = self._kind_of_style.get(int(cell.get("s") or 0), NUMBER)
        kinds = {"n": shown, "d": max(shown, DATE), "b": BOOLEAN}
        return kinds.get(cell.get("t") or "n", WORDS)

    def _stored(self, tags: Tags, cells: np.ndarray, inline: np.ndarray) -> pa.Array:
        """What each cell holds by itself; NULL if nothing."""
        values = tags.named("v")
        places = np.full(len(cells), -1)
        places[_owners(cells, values)] = np.arange(len(values))
        texts = tags.texts(values).take(pa.array(places, mask=places < 0))
        if inline.any():
            runs = _joined_runs(tags, cells)
            texts = pc.if_else(inline & (np.asarray(pc.binary_length(runs)) > 0), runs, texts)
        return self._unescaped(texts)

    def _shared_size(self, indices: pa.Array) -> int:
        strings = self._shared_strings
        if pc.max(indices).as_py() >= len(strings):
            raise damaged("the text of its cells is missing")
        offsets, at = np.frombuffer(strings.buffers()[1], np.int32), np.asarray(indices)
        return int((offsets[at + 1] - offsets[at]).sum())

    def _not_calculated(
        self,
        tags: Tags,
        cells: np.ndarray,
        texts: pa.Array,
        own_text: np.ndarray,
        shared: np.ndarray,
    ) -> np.ndarray:
        formulas = tags.named("f")
        waiting = np.zeros(len(cells), bool)
        owners = _owners(cells, formulas)
        results, is_text = texts.take(owners), (own_text | shared)[owners]
        if self._awaits_calculation:
            lacking = matching(results.fill_null(""), r"^\s*(0(\.0*)?)?\s*$")
        else:
            lacking = np.asarray(results.is_null()) | (~is_text & matching(results, r"^\s*$"))
        waiting[owners[lacking]] = True
        for formula in tags.attributes(formulas[lacking])[0]:
            # Nothing marks the other cells of its range, which hold 0 or nothing.
            if formula.get("t") == "array" and len(set(formula.get("ref", "").split(":"))) > 1:
                raise UnreadableFileError(f"the formula in {formula['ref']} {names.CALCULATE_IT}.")
        return waiting

    def _unescaped(self, texts: pa.Array) -> pa.Array:
        def characters(found: re.Match[str]) -> str:
            units = bytes.fromhex(found[0].replace("_x", "").replace("_", ""))
            return units.decode("utf-16-be", "replace")

        return converted(texts, matching(texts, "_x"), partial(self._escapes.sub, characters))

    def _serial(self, iso: str) -> str:
        """Strict workbooks spell dates out, and a duration as if it were one."""
        zero = datetime.fromisoformat("1904-01-01" if self._date_system == 1904 else "1899-12-30")
        try:
            moment = datetime.fromisoformat(f"{zero.date()}T{iso}" if iso[2:3] == ":" else iso)
            days = (moment - zero) / timedelta(days=1)
        except (ValueError, TypeError):  # a duration in ISO's own form, or a time with an offset
            return iso
        return f"{days - (self._date_system == 1900 and 1 <= days < 61):.11f}"


def _joined_runs(tags: Tags, owners: np.ndarray) -> pa.Array:
    """The text inside each owner, without the hints at how to pronounce it."""
    runs = tags.named("t")
    runs = runs[~np.isin(runs - 1, tags.named("rPh"))]
    offsets = np.append(np.searchsorted(runs, owners), len(runs)).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, tags.texts(runs)), "")


def _owners(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """For each inner element, which of the outer ones holds it."""
    found = np.searchsorted(outer, inner) - 1
    if len(found) and found[0] < 0:
        raise damaged("a value is in no cell or row")
    return found


def _counted_on(stated: np.ndarray, before: int) -> np.ndarray:
    """A row or a cell that does not state its number, and so has 0, follows the one before."""
    if stated.all():
        return stated
    stated, positions = np.append(before, stated), np.arange(len(stated) + 1)
    latest = np.maximum.accumulate(np.where(stated > 0, positions, 0))
    return np.asarray(stated[latest] + positions - latest)[1:]


def _column(letters: str) -> int:
    """A is 1."""
    letters = letters.upper()[:4]
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _boolean(stored: str) -> str:
    return "true" if stored.strip().lower() in _TRUE else "false"
