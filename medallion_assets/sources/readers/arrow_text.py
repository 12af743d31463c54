"""Arrow values of any type as text that loses nothing."""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import islice
from json.encoder import encode_basestring

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from medallion_assets.sources.readers.zoned_times import as_local

_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_NO_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\udc80-\udcff]")


def is_number(type_: pa.DataType) -> bool:
    return bool(types.is_integer(type_) or types.is_floating(type_) or types.is_decimal(type_))


def is_binary(type_: pa.DataType) -> bool:
    return not types.is_nested(type_) and "binary" in str(type_)


def is_text(value: bytes) -> bool:
    """Older writers store text as bytes."""
    return not _NO_TEXT.search(value.decode(errors="surrogateescape"))


def as_hex(value: bytes) -> str:
    return f"\\x{value.hex()}"


def from_bytes(values: pa.Array, spell: Callable[[bytes], str]) -> pa.Array:
    return _strings([each if each is None else spell(each) for each in values.to_pylist()])


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    """False for NULL."""
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def byte_lengths(texts: pa.Array) -> np.ndarray:
    """0 for NULL."""
    return np.asarray(pc.binary_length(texts).fill_null(0))


def as_text(values: pa.Array) -> pa.Array:
    type_ = values.type
    if types.is_dictionary(type_):
        return as_text(values.dictionary_decode())
    if isinstance(type_, pa.UuidType):
        return _strings([each and str(each) for each in values.to_pylist()])
    if isinstance(type_, pa.BaseExtensionType):
        return as_text(values.storage)
    if types.is_nested(type_):
        return pc.if_else(values.is_valid(), _strings(_as_json(values)), None)
    if types.is_timestamp(type_):
        moments = values.cast(pa.timestamp(type_.unit)).cast(pa.string())
        iso = pc.replace_substring(moments, " ", "T")
        return as_local(values, iso) if type_.tz else iso
    if types.is_duration(type_):
        counts, digits = values.cast(pa.int64()).to_pylist(), _DIGITS[type_.unit]
        return _strings([n if n is None else f"PT{Decimal(n).scaleb(-digits):f}S" for n in counts])
    if is_binary(type_):
        return from_bytes(values, lambda each: each.decode() if is_text(each) else as_hex(each))
    text = values.cast(pa.string())
    if is_number(type_) and not types.is_integer(type_):
        return _without_exponents(text)
    text.validate(full=True)
    return text


def text_size(values: pa.Array) -> int:
    """Roughly what `as_text` would take, found without unpacking dictionaries."""
    type_ = values.type
    if isinstance(type_, pa.BaseExtensionType):
        return text_size(values.storage)
    if types.is_dictionary(type_) and str(type_.value_type).endswith(("string", "binary")):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if types.is_struct(type_):
        return sum(map(text_size, values.flatten()))
    if types.is_nested(type_):
        return text_size(_as_lists(values).flatten())
    return int(values.nbytes)


def _strings(values: list[str | None] | list[str]) -> pa.Array:
    return pa.array(values, pa.string())


def _without_exponents(text: pa.Array) -> pa.Array:
    marked = pc.fill_null(pc.match_substring_regex(text, r"[eE][-+]?[0-3]?\d$"), False)
    if not marked.true_count:
        return text
    plain = [f"{Decimal(each):f}" for each in text.filter(marked).to_pylist()]
    return pc.replace_with_mask(text, marked, _strings(plain))


def _as_lists(values: pa.Array) -> pa.Array:
    if not types.is_map(values.type):
        return values
    return values.cast(pa.list_(pa.struct([values.type.key_field, values.type.item_field])))


def _as_json(values: pa.Array) -> list[str]:
    type_ = values.type
    if types.is_struct(type_):
        keys = [encode_basestring(field.name) + ":" for field in type_]
        rows = zip(*map(_as_json, values.flatten()), strict=True)
        texts = ["{" + ",".join(map(str.__add__, keys, row)) + "}" for row in rows]
    elif types.is_nested(type_):
        lists = _as_lists(values)
        if types.is_map(type_):
            names, items = lists.flatten().flatten()
            pairs = zip(as_text(names).to_pylist(), _as_json(items), strict=True)
            inner, form = (f"{encode_basestring(name)}:{item}" for name, item in pairs), "{%s}"
        else:
            inner, form = (item for item in _as_json(lists.flatten())), "[%s]"
        lengths = pc.list_value_length(lists).to_pylist()
        texts = [form % ",".join(islice(inner, length or 0)) for length in lengths]
    else:
        bare = is_number(type_) or types.is_boolean(type_)
        texts = [
            each if bare and each not in ("nan", "inf", "-inf") else encode_basestring(each)
            for each in as_text(values).fill_null("").to_pylist()
        ]
    valid = values.is_valid().to_pylist()
    return [text if present else "null" for text, present in zip(texts, valid, strict=True)]
