"""Splits delimited text that breaks the quoting rules, or has ragged rows, one record at a time.

A well-formed record may span lines. Anything else is judged as a single line, so a stray quote
costs its own row and never the rows after it.
"""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from medallion_assets.declarations.wording import counted
from medallion_assets.sources.readers import limits
from medallion_assets.sources.readers.rows import Dialect
from medallion_assets.sources.readers.stray_quotes import WAY_OUT, encloses_rows

EXCEL_TEXT = r'^="([^"]*)"$'  # how exporters keep Excel from dropping the zeros of 00123
# Groups are atomic, and not possessive, which Python matches wrongly before 3.11.5.
_INSIDE_QUOTES = rb'[^"]*+(?>(?:""[^"]*+)*)'
_END = rb"(?:\r\n|\n|\r)"
_LINES_OF_A_NOTE = 10


@dataclass(frozen=True)
class Mended:
    """Well-formed text, in which an empty line stands for each record in `faults`, by position.

    `rest` is the start of a record that the next block may complete.
    """

    text: bytes
    faults: dict[int, tuple[str, str]]
    rest: bytes


def mend(block: bytes, dialect: Dialect, *, final: bool) -> Mended:
    """`block` ends with a line end. Each fault is the record's text and what is wrong with it."""
    unfinished, records = _patterns(dialect.delimiter).unfinished, _exact_records(dialect)
    parts: list[bytes] = []
    faults = {}
    start = 0
    for record, short, line in records.findall(block):
        may_go_on = not final and b'"' in line and len(block) - start <= limits.ROW_BYTES
        if may_go_on and unfinished.fullmatch(block, start):
            break
        start += len(record or short or line)
        lines = [] if line else _enclosed_lines(record or short, dialect)
        if record and not lines:
            parts.append(record)
            continue
        for text, doubt in lines or [((short or line).rstrip(b"\r\n"), None)]:
            cells, fault = ([], doubt) if doubt else _fit(text, dialect)
            if fault:
                faults[len(parts)] = (text.decode(), fault)
            fields = (b'"%b"' % cell.replace(b'"', b'""') for cell in cells)
            # After a CR, a bare LF would not be a line of its own.
            parts.append(dialect.delimiter.join(fields) + b"\r\n")
    return Mended(b"".join(parts), faults, block[start:])


def _enclosed_lines(record: bytes, dialect: Dialect) -> list[tuple[bytes, str | None]]:
    """The lines of a record whose quotes seem stray, each with its fault. Else an empty list."""
    if b'"' not in record or len(lines := record.splitlines()) < 2:
        return []
    cells = next(_readings(record.rstrip(b"\r\n"), dialect.delimiter)) or []
    if not encloses_rows([cell.decode() for cell in cells], dialect):
        return []
    doubt = f"is one of {len(lines):,} lines between two quotes that look like rows. {WAY_OUT}"
    # A few lines may well be one value, so none of them is let through as a row.
    doubted = range(len(lines)) if len(lines) <= _LINES_OF_A_NOTE else (0, len(lines) - 1)
    return [(line, doubt if at in doubted and line else None) for at, line in enumerate(lines)]


def first_records(head: bytes, delimiter: bytes, count: int) -> list[tuple[list[str], int]]:
    """The cells of each of the first records, and the offset at which it ends."""
    found = []
    for match in itertools.islice(_patterns(delimiter).any_record.finditer(head), count):
        text = match[0].rstrip(b"\r\n")
        cells = next(filter(None, _readings(text, delimiter)), None) or text.split(delimiter)
        found.append(([cell.decode() for cell in cells], match.end()))
    return found


def _fit(line: bytes, dialect: Dialect) -> tuple[list[bytes], str | None]:
    """The line's cells, padded to the width. An empty or a faulty line gives no cells."""
    if not line.translate(None, dialect.delimiter + b" \t\x1a"):
        return [], None
    count = None
    for cells in filter(None, _readings(line, dialect.delimiter)):
        # Empty cells past the usual width may be values that an unquoted delimiter shifted.
        fewest = 1 if dialect.pads else dialect.named
        if fewest <= len(cells) <= dialect.width and not b"".join(cells[dialect.named :]).strip():
            named = cells[: dialect.named]
            return named + [b""] * (dialect.width - len(named)), None
        count = len(cells)
    if count is None or line.count(b'"') % 2:
        return [], "has a quote that is never closed"
    fault = f"has {counted(count, 'field')}, but the header has {dialect.named}"
    if count < dialect.named:
        fault += ". If rows leave off their empty last fields, declare pad_short_rows=True"
    return [], fault


def _readings(record: bytes, delimiter: bytes) -> Iterator[list[bytes] | None]:
    """The ways to split a record, strictest first."""
    if b'"' not in record:
        yield record.split(delimiter, 2 * limits.COLUMNS)
        return
    for pattern in _patterns(delimiter).fields:
        yield _split(record + delimiter, pattern)


def _split(record: bytes, field: re.Pattern[bytes]) -> list[bytes] | None:
    cells: list[bytes] = []
    position = 0
    while position < len(record) and len(cells) <= 2 * limits.COLUMNS:
        if not (match := field.match(record, position)):
            return None
        quoted, bare = match.groups()
        cells.append(bare if quoted is None else _unescaped(quoted))
        position = match.end()
    return cells


def _unescaped(quoted: bytes) -> bytes:
    if b'"' in quoted.replace(b'""', b""):
        quoted = quoted.replace(b'\\"', b'""')
    return quoted.replace(b'""', b'"')


@dataclass(frozen=True)
class _Patterns:
    field: bytes
    any_record: re.Pattern[bytes]
    unfinished: re.Pattern[bytes]
    fields: tuple[re.Pattern[bytes], ...]


@functools.cache
def _patterns(delimiter: bytes) -> _Patterns:
    mark = re.escape(delimiter)
    space = b"" if delimiter == b" " else b" *+"
    bare = rb'(?!%b")[^%b\r\n]*+' % (space, mark)
    field = rb'(?:"%b"|%b)' % (_INSIDE_QUOTES, bare)
    return _Patterns(
        field=field,
        any_record=re.compile(rb"%b(?>(?:%b%b)*)%b|[^\r\n]*+%b" % (field, mark, field, _END, _END)),
        unfinished=re.compile(rb'(?>(?:%b%b)*)"%b' % (field, mark, _INSIDE_QUOTES)),
        fields=tuple(
            re.compile(
                rb'(?:%b"(%b)"%b|(%b))%b' % (space, inside, space, unquoted, mark), re.DOTALL
            )
            for inside, unquoted in [
                (_INSIDE_QUOTES, bare),
                (rb".*?(?<!\\)", bare),  # "He said "hi" to her"
                (_INSIDE_QUOTES, rb'(?>(?:%b"[^"%b]*+")?)%b' % (space, mark, bare)),  # "Big" Joe
            ]
        ),
    )


@functools.lru_cache(maxsize=64)
def _exact_records(dialect: Dialect) -> re.Pattern[bytes]:
    """Its groups: a well-formed record of the right width, a shorter one to pad, or one line."""
    mark, field = re.escape(dialect.delimiter), _patterns(dialect.delimiter).field
    named, unnamed = dialect.named - 1, dialect.width - dialect.named
    record = rb"%b(?:%b%b){%d}%b{%d}%b" % (field, mark, field, named, mark, unnamed, _END)
    short = rb"%b(?:%b%b){0,%d}%b" % (field, mark, field, named, _END) if dialect.pads else b"(?!)"
    return re.compile(rb"(%b)|(%b)|([^\r\n]*+%b)" % (record, short, _END))
