"""Streams the rows of JSON and JSON Lines. The first look reads it all, to find every key."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medallion_assets.declarations.tables import ReadOptions
from medallion_assets.errors import UnreadableFileError
from medallion_assets.sources.readers import json_document, json_flat, json_wrapper, limits
from medallion_assets.sources.readers.json_values import (
    DECODER,
    FRACTION,
    LITERAL,
    TEXT,
    NoObjectError,
    RowError,
    cells,
)
from medallion_assets.sources.readers.rows import Layout, Rows, Source
from medallion_assets.sources.readers.text import find_encoding, utf8_blocks, whole_lines

_BLOCK_BYTES = limits.MEGABYTE
_ROWS_PER_BATCH = 8_192
_LINES_EXAMINED = 100
_UNDECODED = object()


@dataclass
class _Batch:
    """Parsed rows by their number. A faulty row has its error and its text."""

    rows: dict[int, dict[str, str | None]] = field(default_factory=dict)
    faults: dict[int, tuple[RowError, str]] = field(default_factory=dict)

    def as_rows(self, header: list[str]) -> Iterator[Rows]:
        if rows := self.rows.values():
            values = [pa.array([row.get(key) for row in rows], pa.string()) for key in header]
            yield Rows(pa.array(list(self.rows)), values)
        if self.faults:
            reasons = [f"Row {number} {error}" for number, (error, _) in self.faults.items()]
            texts = [text for _, text in self.faults.values()]
            yield Rows(pa.array(list(self.faults)), [], pa.array(reasons), pa.array(texts))


def describe(source: Source, options: ReadOptions) -> Layout:
    encoding = options.encoding or find_encoding(source)
    head = next(utf8_blocks(source, encoding, _BLOCK_BYTES), b"")
    format = "jsonl" if _is_lines(head, named_so=options.format == "jsonl") else "json"
    details: dict[str, Any] = {"encoding": encoding, "wrapper": ()}
    kinds: dict[str, int] = {}
    with _within_depth():
        if format == "json" and options.format != "jsonl":
            key = options.sheet if isinstance(options.sheet, str) else None
            details["wrapper"] = json_wrapper.find_wrapper(_cursor(source, encoding), key)
        fault = None
        for part in _parts(source, Layout(format, [], details), kinds):
            if isinstance(part, _Batch):
                fault = fault or next(iter(part.faults.items()), None)
            else:
                part.note_kinds(kinds)
            limits.require_column_count(len(kinds))
    if fault and not kinds:
        number, (error, _) = fault
        way_out = f" {json_wrapper.AS_RECORDS}." if isinstance(error, NoObjectError) else ""
        raise UnreadableFileError(
            f"none of its rows is a usable JSON object. Row {number} {error}.{way_out}"
        )
    details["respelt"] = _respelt_keys(source, Layout(format, list(kinds), details))
    for key, first in details["respelt"].items():
        kinds[first] |= kinds.pop(key)
    # Whole numbers read the same under any decimal mark, so text beside them may settle its own.
    numeric = [
        position
        for position, kind in enumerate(kinds.values())
        if kind & FRACTION or kind == LITERAL
    ]
    details["empty_list"] = not kinds and re.search(rb"\[\s*\]", head) is not None
    mixed = [at for at, kind in enumerate(kinds.values()) if kind & FRACTION and kind & TEXT]
    return Layout(format, list(kinds), details, numeric, mixed=mixed)


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    respelt = layout.details.get("respelt", {})
    keys = [*layout.header, *respelt]
    for rows in _rows_by_key(source, replace(layout, header=keys)):
        if respelt and rows.values:
            values = dict(zip(keys, rows.values, strict=True))
            for key, first in respelt.items():
                values[first] = pc.coalesce(values[first], values.pop(key))
            yield replace(rows, values=list(values.values()))
        else:
            yield rows


def _respelt_keys(source: Source, layout: Layout) -> dict[str, str]:
    """Maps `order_id` to an earlier `orderId`, unless a row has a value under both."""
    alike: dict[str, list[int]] = {}
    for position, key in enumerate(layout.header):
        spelling = re.sub(r"(?<=[^\W_])[ _-]+(?=[^\W_])", "", key.casefold())
        alike.setdefault(spelling, []).append(position)
    groups = [group for group in alike.values() if len(group) > 1]
    for rows in _rows_by_key(source, layout) if groups else ():
        if rows.values:
            filled = [np.asarray(values.is_valid()) for values in rows.values]
            groups = [g for g in groups if (np.sum([filled[at] for at in g], axis=0) < 2).all()]
        if not groups:
            break
    return {layout.header[at]: layout.header[first] for first, *rest in groups for at in rest}


def _rows_by_key(source: Source, layout: Layout) -> Iterator[Rows]:
    with _within_depth():
        for part in _parts(source, layout, {}):
            yield from part.as_rows(layout.header)


def _is_lines(head: bytes, *, named_so: bool) -> bool:
    lines = [line for line in map(bytes.strip, head.splitlines()) if line][:_LINES_EXAMINED]
    if not lines or re.fullmatch(rb"\[.*[^\]]|[\[{]", lines[0]):
        return False
    objects = sum(line.startswith(b"{") and line.endswith(b"}") for line in lines)
    if named_so and not lines[0].startswith(b"["):
        return objects > 0
    return len(lines) > 1 and objects * 2 >= len(lines)


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        limits.require_json_depth(limits.JSON_DEPTH + 1)


def _cursor(source: Source, encoding: str) -> json_document.Cursor:
    return json_document.Cursor(utf8_blocks(source, encoding))


def _parts(
    source: Source, layout: Layout, kinds: dict[str, int]
) -> Iterator[_Batch | json_flat.FlatBlock]:
    encoding = layout.details["encoding"]
    if layout.format == "json":
        elements = json_document.elements(_cursor(source, encoding), layout.details["wrapper"])
        yield from _batches(enumerate(elements, 1), kinds)
        return
    number = 1
    for block in whole_lines(utf8_blocks(source, encoding, _BLOCK_BYTES)):
        if flat := json_flat.cut(block, number):
            count = block.count(b"\n")
            yield flat
        else:
            lines = block.splitlines()
            count = len(lines)
            filled = ((at, line) for at, line in enumerate(lines, number) if line.strip(b" \t\x1a"))
            # Files that were joined together may each have kept their byte-order mark.
            texts = ((at, (_UNDECODED, line.decode().lstrip("\ufeff"))) for at, line in filled)
            yield from _batches(texts, kinds)
        number += count


def _batches(
    elements: Iterable[tuple[int, tuple[Any, str]]], kinds: dict[str, int]
) -> Iterator[_Batch]:
    batch, size = _Batch(), 0
    for number, (value, text) in elements:
        try:
            decoded = DECODER.decode(text) if value is _UNDECODED else value
            batch.rows[number] = cells(decoded, text, kinds)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            batch.faults[number] = RowError(f"is not valid JSON ({cause})"), text
        except RowError as error:
            batch.faults[number] = error.with_traceback(None), text  # so as to hold no frames
        size += len(text)
        if size > _BLOCK_BYTES or len(batch.rows) == _ROWS_PER_BATCH:
            yield batch
            batch, size = _Batch(), 0
    yield batch
