"""Calls that choose among values, or look into an array."""

from medallion_assets.engine.parity.differences.entry import difference, operands
from medallion_assets.engine.parity.differences.number_types import wider_type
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


def _outcomes(site: Site) -> list[Operand]:
    given = site.operands
    if site.name in ("when", "case"):
        branches = given[site.name == "case" :]
        return branches[1::2] + branches[len(branches) // 2 * 2 :]
    return given[1:] if site.name in ("if", "nvl2") else given


@difference("when case if nvl2 nvl ifnull coalesce greatest least", retypes=True)
def type_of_choice(site: Site) -> Term:
    """Sail reports the first outcome's type, so that 0 ELSE 3.5 is stored as 3."""
    outcomes = _outcomes(site)
    kinds = {each.type for each in outcomes} - {"void"}
    takes_text = site.name not in ("greatest", "least") or "string" not in kinds
    kind = wider_type(kinds) if len(kinds) > 1 and takes_text else None
    given = [Cast(each, kind) if kind and each in outcomes else each for each in site.operands]
    if site.name in ("nvl", "ifnull"):  # these would make a double of a decimal, and text of a date
        return call("coalesce", *given)
    return Again(given) if kind else None


@difference("nullif", concerns=operands(2))
def nullif_of_negative_zero(site: Site) -> Term:
    value = site.operands[0]
    if value.type != "double":
        return None
    return when(call("=", *site.operands), Cast(None, "double"), value)


def without_nulls(array: Term) -> Term:
    return call("filter", array, Sql("element -> element IS NOT NULL"))


@difference("array_contains", concerns=operands(2), needs_types=False)
def contains_beside_null(site: Site) -> Term:
    """Where the value is not found, a NULL element makes the answer NULL."""
    found, array = Again(site.operands), site.operands[0]
    is_full = call("=", call("size", array), call("size", without_nulls(array)))
    return when(call("or", found, is_full), found)


@difference(
    "uuid shuffle",
    concerns=lambda written: len(written.parts) > (written.name != "uuid"),
    needs_types=False,
)
def seed_of_random(site: Site) -> Term:
    """PySpark always sends a seed, which Sail does not take."""
    return call(site.name, *site.operands[:-1])


@difference("typeof", concerns=lambda call: call.parts and call.parts[0].parts, needs_types=False)
def typeof_mended_call(site: Site) -> Term:
    """The engine would drop the operand while planning, and with it our questions about it."""
    return when(call("isnull", *site.operands), Again(site.operands), Again(site.operands))
