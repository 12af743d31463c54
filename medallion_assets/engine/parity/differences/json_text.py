"""JSON as Spark writes it. These work on Arrow arrays."""

import base64
import json
import math
import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_STEP = re.compile(r"\.([^.\[]+)|\['([^']+)'\]|\[(\d+)\]")
_READER = json.JSONDecoder(strict=False)


def scientific(number: str) -> str:
    digits, exponent = f"{Decimal(number).normalize():E}".split("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def written_json(values: pa.Array) -> pa.Array:
    texts = (None if each is None else _json(each, values.type) for each in values.to_pylist())
    return pa.array(texts, pa.string())


def found_json(found: pa.Array, documents: pa.Array, paths: pa.Array) -> pa.Array:
    """Sail copies a fraction, a list or an object as it stands, and Spark writes it anew."""

    def anew(text: str, document: str, path: str) -> str:
        value = _READER.raw_decode(document.lstrip())[0]
        for name, quoted, position in _STEP.findall(path):
            value = value[name or quoted or int(position)]
        return text if isinstance(value, str) else _json(value, None)

    found = found.cast(pa.string())
    chosen = pc.match_substring_regex(found, r"^([\[{]|-?\d+[.eE]|-0$)").fill_null(False)
    rows = (each.filter(chosen).to_pylist() for each in (found, documents, paths))
    return pc.replace_with_mask(found, chosen, pa.array(map(anew, *rows), pa.string()))


def _json(value: Any, kind: Any) -> str:
    """`kind` is the Arrow type, or None for what was read from JSON."""
    match value:
        case dict():
            pairs = [(k, v, None if kind is None else kind[k].type) for k, v in value.items()]
            return _object([pair for pair in pairs if kind is None or pair[1] is not None])
        case list() if isinstance(kind, pa.MapType):
            return _object([(str(k), v, kind.item_type) for k, v in value])
        case list():
            inner = None if kind is None else kind.value_type
            return f"[{','.join(_json(each, inner) for each in value)}]"
        case float() if math.isfinite(value):
            text = str(np.float32(value)) if kind == pa.float32() else repr(value)
            return repr(float(text)) if not value or 1e-3 <= abs(value) < 1e7 else scientific(text)
        case float():
            return f'"{json.dumps(value)}"'
        case Decimal():
            return str(value)
        case datetime():
            return f'"{value.isoformat(timespec="milliseconds").replace("+00:00", "Z")}"'
        case date():
            return f'"{value}"'
        case bytes():
            return f'"{base64.b64encode(value).decode()}"'
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(r"\\(?:u(....)|.)", lambda m: f"\\u{m[1].upper()}" if m[1] else m[0], text)


def _object(fields: list[tuple[str, Any, Any]]) -> str:
    return "{" + ",".join(f"{_json(k, None)}:{_json(v, kind)}" for k, v, kind in fields) + "}"
