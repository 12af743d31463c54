"""Text, and values as text."""

import re
from collections.abc import Callable

from medallion_assets.engine.parity import WAY_OUT
from medallion_assets.engine.parity.differences.entry import (
    UnobtainableError,
    difference,
    failure,
    message,
    operands,
)
from medallion_assets.engine.parity.differences.json_text import found_json, written_json
from medallion_assets.engine.parity.differences.number_types import (
    FLOATING,
    decimal_of,
    spelled,
)
from medallion_assets.engine.parity.differences.python_functions import (
    PREFIX,
    capitalised,
    in_base,
    java_digits,
    python,
    rust_pattern,
    rust_patterns,
    rust_replacement,
    rust_replacements,
)
from medallion_assets.engine.parity.differences.rounding import half_even, rounded_double
from medallion_assets.engine.parity.terms import (
    Again,
    Cast,
    Operand,
    Site,
    Sql,
    Term,
    call,
    when,
)

_SPELLED_OTHERWISE = "double|float|timestamp|timestamp_ntz"
_PLACEHOLDER = re.compile(r"%(?![%n])[-#+ 0,(]*\d*(?:\.(\d+))?(.)")


def _as_text(value: Operand) -> Term:
    """Spark's text of a value, or the value itself if Sail would write the same."""
    if value.type in FLOATING:
        return python(java_digits, Cast(value, "string"))
    return Cast(value, "string") if value.type.startswith("timestamp") else value


def _as_texts(array: Operand) -> Term:
    text = "cast(element as string)"
    if array.type[len("array<") : -1] in FLOATING:
        text = f"{PREFIX}{java_digits.__name__}({text})"
    return call("transform", array, Sql(f"element -> {text}"))


def _holds(value: Operand, kinds: str) -> bool:
    return bool(re.search(rf"(?:^|[<:,] ?)({kinds})\b(?!:)", value.type))


@difference("cast try_cast", concerns=lambda written: spelled(written.to) == "string")
@difference("concat concat_ws")
def values_as_text(site: Site) -> Term:
    """Sail spells large and small doubles otherwise, and timestamps that it joins to text."""
    return site.with_operands([_as_text(each) for each in site.operands])


@difference("cast try_cast", concerns=lambda written: "string" in written.to.lower())
def collection_as_text(site: Site) -> Term:
    """Sail spells a NULL or a double inside one otherwise."""
    kind, is_text = site.operands[0].type, spelled(site.written.to) == "string"
    if "<" in kind and (is_text or any(name in kind for name in FLOATING)):
        if is_text and re.fullmatch(r"array<(string|\w*int|boolean|date|double|float)>", kind):
            texts = _as_texts(site.operands[0])
            return call("concat", "[", call("array_join", texts, ", ", "null"), "]")
        raise UnobtainableError("Cast each element or field by itself")
    return None


@difference("array_join", concerns=operands(2, 3))
def joined_doubles(site: Site) -> Term:
    array, *others = site.operands
    return Again([_as_texts(array), *others]) if _holds(array, _SPELLED_OTHERWISE) else None


@difference("hash")
def hash_of_decimal(site: Site) -> Term:
    """Spark hashes the digits as a whole number."""

    def hashed(value: Operand) -> Term:
        if not _holds(value, "decimal"):
            return value
        if not (given := decimal_of(value.type)) or given.precision > 18:
            raise UnobtainableError("Cast each decimal to a string first")
        return Cast(call("*", value, Cast(str(10**given.scale), "decimal(19,0)")), "bigint")

    return site.with_operands(list(map(hashed, site.operands)))


@difference("to_json")
def numbers_in_json(site: Site) -> Term:
    """Sail spells these otherwise, and drops the sign of -0.25."""
    value, *options = site.operands
    if not _holds(value, f"decimal|{_SPELLED_OTHERWISE}"):
        return None
    if options or re.search(r"map<(?!string|\w*int,)|interval|variant", value.type):
        raise UnobtainableError("Cast each decimal, double and timestamp to a string first")
    return python(written_json, value)


@difference("get_json_object", concerns=operands(2), needs_types=False)
def part_of_json(site: Site) -> Term:
    path = site.operands[1]
    if "[*]" in str(path.constant):
        raise UnobtainableError("Read the list with from_json")
    found = _of_json(site, python(found_json, Again(site.operands), *site.operands))
    if path.constant is not None:
        return found
    is_deep = call("rlike", path, r"\[|\..*\.")  # Sail would take all of it for one name
    return _unless(site, is_deep, "its path has several steps. Give it as a constant", found)


@difference("from_json", needs_types=False)
def blank_json(site: Site) -> Term:
    """Sail gives a struct of NULLs."""
    return when(
        call("rlike", site.operands[0], r"[^ \t\r\n]"), _of_json(site, Again(site.operands))
    )


def _of_json(site: Site, result: Term) -> Term:
    """Spark reads names in single quotes, where Sail gives NULL."""
    is_quoted = call("rlike", site.operands[0], r"^[\s\[]*\{\s*\x27")
    return _unless(site, is_quoted, "it has JSON in single quotes. Replace them", result)


def _unless(site: Site, differs: Term, cause: str, result: Term) -> Term:
    error = failure(message(site, f"{cause}, {WAY_OUT}"), "int")
    return when(call("isnull", when(differs, error)), result)


@difference("conv", concerns=operands(3), needs_types=False)
def other_base(site: Site) -> Term:
    """Sail writes a sign, and gives NULL for all but plain digits."""
    return python(in_base, *map(Cast, site.operands, ("string", "int", "int")))


@difference("format_string printf", concerns=lambda written: len(written.parts) > 1)
def formatted_double(site: Site) -> Term:
    """Sail rounds a double in binary, and as text leaves out a decimal's point."""
    pattern, *values = site.operands
    if not any(each.type in (*FLOATING, "boolean") or decimal_of(each.type) for each in values):
        return None
    places = _PLACEHOLDER.findall(str(pattern.constant).replace("%%", ""))
    if len(places) != len(values) or "$" in (kind for _, kind in places):
        raise UnobtainableError("Give a constant format, with one % for each value in turn")
    given: list[Term] = [pattern]
    for value, (digits, kind) in zip(values, places, strict=True):
        if value.type in FLOATING and kind == "f":
            given.append(rounded_double(value, int(digits or 6)))
        else:
            given.append(Cast(_as_text(value), "string") if kind == "s" else value)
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
    concerns=lambda written: written.parts[1:],
    needs_types=False,
)
def java_patterns(site: Site) -> Term:
    """Sail reads patterns and replacements as Rust does."""
    given: list[Term] = list(site.operands)
    text, pattern = site.operands[:2]
    given[1] = _translated(given[1], rust_pattern, rust_patterns)
    if site.name == "regexp_replace" and given[2:]:
        given[2] = _translated(given[2], rust_replacement, rust_replacements)
    found = site.with_operands(given)
    if site.name == "split" and not pattern.constant and (not given[2:] or given[2].constant == -1):
        letters = call("regexp_extract_all", text, "(?s)^$|.", 0)
        return when(call("=", pattern, ""), letters, Again(given))
    return Cast(found, "int") if found and site.name == "regexp_count" else found


def _translated(text: Operand, one: Callable[[str], str], column: Callable[..., object]) -> Term:
    if not isinstance(text.constant, str):
        return python(column, Cast(text, "string"))
    return text if one(text.constant) == text.constant else one(text.constant)


@difference("upper lower substring substr lpad rpad replace regexp_replace split md5 sha2")
def double_taken_as_text(site: Site) -> Term:
    value, *others = site.operands
    return Again([_as_text(value), *others]) if value.type in FLOATING else None
