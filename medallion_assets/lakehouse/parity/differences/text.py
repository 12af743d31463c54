"""Text, and values as text."""

import re

from medallion_assets.lakehouse.parity.differences.entry import (
    UnobtainableError,
    difference,
    operands,
)
from medallion_assets.lakehouse.parity.differences.number_types import (
    FLOATING,
    decimal_of,
    spelled,
)
from medallion_assets.lakehouse.parity.differences.python_functions import (
    capitalised,
    java_digits,
    python,
)
from medallion_assets.lakehouse.parity.differences.rounding import half_even, rounded_double
from medallion_assets.lakehouse.parity.terms import Again, Cast, Operand, Site, Term, call, when

_CLASSES = {"d": "digit", "w": "word", "s": "space"}
_PLACEHOLDER = re.compile(r"%(?![%n])[-#+ 0,(]*\d*(?:\.(\d+))?(.)")


def _as_text(value: Operand) -> Term:
    """Spark's text of a value, or the value itself if Sail would write the same."""
    if value.type in FLOATING:
        return python(java_digits, Cast(value, "string"))
    return Cast(value, "string") if value.type.startswith("timestamp") else value


def _changed(site: Site, given: list[Term]) -> Term:
    return None if given == site.operands else Again(given)


@difference("cast try_cast", concerns=lambda written: spelled(written.to) == "string")
@difference("concat concat_ws")
def values_as_text(site: Site) -> Term:
    """Sail spells large and small doubles otherwise, and timestamps that it joins to text."""
    return _changed(site, [_as_text(each) for each in site.operands])


@difference("cast try_cast", concerns=lambda written: "string" in written.to.lower())
def collection_as_text(site: Site) -> Term:
    """Sail spells a NULL or a double inside one otherwise."""
    kind, is_text = site.operands[0].type, spelled(site.written.to) == "string"
    if "<" in kind and (is_text or any(name in kind for name in FLOATING)):
        if is_text and re.fullmatch(r"array<(string|\w*int|boolean|date)>", kind):
            texts = Cast(site.operands[0], "array<string>")
            return call("concat", "[", call("array_join", texts, ", ", "null"), "]")
        raise UnobtainableError("Cast each element or field by itself")
    return None


@difference("array_join", concerns=operands(2, 3))
@difference("to_json hash")
def spelled_otherwise(site: Site) -> Term:
    """Sail writes these types otherwise inside an array or JSON, and hashes decimals otherwise."""
    kinds = "decimal" if site.name == "hash" else "double|float|timestamp"
    kinds += "|decimal" * (site.name == "to_json")
    for each in site.operands:
        if found := re.search(rf"(?:^|[<:,] ?)({kinds})\b(?!:)", each.type):
            raise UnobtainableError(f"Cast each {found[1]} to a string first")
    return None


@difference("format_string printf", concerns=lambda written: len(written.parts) > 1)
def formatted_double(site: Site) -> Term:
    pattern, *values = site.operands
    if not any(each.type in FLOATING for each in values):
        return None
    places = _PLACEHOLDER.findall(str(pattern.constant).replace("%%", ""))
    if len(places) != len(values) or "$" in (kind for _, kind in places):
        raise UnobtainableError("Give a constant format, with one % for each value in turn")
    given: list[Term] = [pattern]
    for value, (digits, kind) in zip(values, places, strict=True):
        if value.type in FLOATING and kind == "f":
            given.append(rounded_double(value, int(digits or 6)))
        else:
            given.append(_as_text(value) if kind == "s" else value)
    return Again(given)


@difference("format_number", concerns=operands(2))
def formatted_decimal(site: Site) -> Term:
    value, places = site.operands
    if not (decimal_of(value.type) and isinstance(places.constant, int)):
        return None
    return Again([Cast(Cast(half_even(value, places.constant), "string"), "double"), places])


@difference("initcap", concerns=operands(1), needs_types=False)
def words_of_initcap(site: Site) -> Term:
    """For Spark, only a space ends a word."""
    return python(capitalised, Cast(site.operands[0], "string"))


@difference("left", concerns=operands(2), needs_types=False)
def left_of_negative_length(site: Site) -> Term:
    text, length = site.operands
    if isinstance(length.constant, int) and length.constant >= 0:
        return None
    return Again([text, when(call("<", length, 0), 0, length)])


@difference("substring substr", concerns=operands(3), needs_types=False)
def substring_before_start(site: Site) -> Term:
    """Spark counts the length from a position that lies before the text."""
    text, start, length = site.operands
    if isinstance(start.constant, int) and start.constant >= 0:
        return None
    before = call("least", call("+", call("length", text), start), 0)
    shorter = when(call("<", length, call("negative", before)), 0, call("+", length, before))
    return Again([text, start, shorter])


@difference(
    "rlike regexp regexp_like regexp_replace regexp_extract regexp_extract_all regexp_substr "
    "regexp_instr regexp_count split",
    concerns=lambda written: written.parts[1:] and isinstance(written.parts[1].constant, str),
    needs_types=False,
)
def java_patterns(site: Site) -> Term:
    r"""In Java \d, \w and \s are ASCII, `$1x` is a group and a letter, and `\$` is a dollar."""
    given: list[Term] = list(site.operands)
    pattern = given[1].constant
    if site.name == "split" and not pattern and (len(given) == 2 or given[2].constant == -1):
        return call("regexp_extract_all", given[0], "(?s)^$|.", 0)
    if "(?U" not in pattern and (plain := re.sub(r"\\(.)", _ascii_class, pattern)) != pattern:
        given[1] = plain
    if site.name == "regexp_replace" and given[2:] and re.search(r"[$\\]", given[2].constant or ""):
        given[2] = re.sub(r"\$(\d)|\\(.)", _replacement, given[2].constant)
    found = _changed(site, given)
    return Cast(found, "int") if found and site.name == "regexp_count" else found


def _ascii_class(escape: re.Match[str]) -> str:
    name = _CLASSES.get(escape[1].lower())
    return f"[[:{'^' * escape[1].isupper()}{name}:]]" if name else escape[0]


def _replacement(found: re.Match[str]) -> str:
    return f"${{{found[1]}}}" if found[1] else found[2].replace("$", "$$")


@difference("upper lower substring substr lpad rpad replace regexp_replace split md5 sha2")
def double_taken_as_text(site: Site) -> Term:
    value, *others = site.operands
    return Again([_as_text(value), *others]) if value.type in FLOATING else None
