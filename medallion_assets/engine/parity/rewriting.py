"""Applies the table of differences to a plan.

Entries need their operands' types, which only the engine knows. So it is first asked to explain a
copy of the plan in which each call also holds `typeof` of its operands, which it prints as
constants. That works in any scope: a join, a correlated subquery, a lambda. A mended call may have
another type, so this repeats until no type changes. They are then remembered.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect import proto

from medallion_assets.engine.parity import SIGNATURE, WAY_OUT
from medallion_assets.engine.parity.columns import copy_of, is_users, read_column, within
from medallion_assets.engine.parity.differences import entries_for, mended, stand_in
from medallion_assets.engine.parity.differences.entry import UnobtainableError, message
from medallion_assets.engine.parity.differences.number_types import type_of
from medallion_assets.engine.parity.hidden_aggregates import select_hidden_aggregates
from medallion_assets.engine.parity.sql_text import has_alias, read_sql
from medallion_assets.engine.parity.terms import (
    Again,
    Cast,
    Code,
    Operand,
    Site,
    Term,
    Written,
    call,
    code_of,
    when,
)
from medallion_assets.engine.sql.outline import is_query

_ANSWER = re.compile(r'Utf8\("typeof:(\w+)"\)((?:, ?Utf8\("(?:[^"\\]|\\.)*"\))+)')
_MOST_ROUNDS = 200
_MOST_REMEMBERED = 50_000


def sql_of(relation: Any) -> Any:
    """With the frames that it names in braces, SQL comes wrapped. Its query is "" if it is none."""
    return relation.with_relations.root.sql if relation.HasField("with_relations") else relation.sql


class Rewriter:
    """`explain` and `names` ask the engine about a relation, and give None if it refuses."""

    def __init__(
        self, explain: Callable[[Any], str | None], names: Callable[[Any], list[str] | None]
    ) -> None:
        self._explain, self._ask_names = explain, names
        self.forget()

    def forget(self) -> None:
        """A view or a function was defined, so the same plan may now have other types."""
        self._types: dict[str, list[str]] = {}
        self._names: dict[object, list[str] | None] = {}

    def rewritten(self, relation: Any) -> Any:
        if len(self._types) > _MOST_REMEMBERED:
            self.forget()
        known = _Pass(self, self._types)
        result = known.over(relation)
        if not known.unknown:
            return known.accepted(result)
        types, retyped = dict(self._types), known.retyped
        for round_ in range(_MOST_ROUNDS):
            asking = _Pass(self, types, settled=self._types)
            if (answers := _answers(self._explain(asking.over(relation)))) is None:
                break
            if round_ == 0 and known.unknown.keys() - answers.keys():
                # A step that the engine runs while planning is printed without its input.
                for each in _inputs(relation):
                    self.rewritten(each)
            types |= {name: [] for name in known.unknown} | answers | self._types
            checking = _Pass(self, types)
            result = checking.over(relation)
            if checking.retyped == retyped:
                self._types = types
                return checking.accepted(result)
            retyped = checking.retyped
        return self._unexplained(relation, known.unknown)

    def _unexplained(self, relation: Any, labels: dict[str, str]) -> Any:
        if self._ask_names(relation) is None:
            return relation  # it fails as it stands, and in the engine's own words
        listed = ", ".join(list(dict.fromkeys(labels.values()))[:5])
        raise AnalysisException(
            f"{SIGNATURE}{listed}: in that place the embedded engine cannot be sure of Spark's "
            f"value. Compute it as a column in an earlier step, {WAY_OUT}"
        )

    def names(self, key: object, relation: Callable[[], Any]) -> list[str] | None:
        if key not in self._names:
            self._names[key] = self._ask_names(relation())
        return self._names[key]


def _answers(printed: str | None) -> dict[str, list[str]] | None:
    """None if there are none, or if calls that we took for the same have different types."""
    if printed is None:
        return None
    found = _ANSWER.findall(printed.partition("== Analyzed Logical Plan ==")[0])
    pairs = {(site, *re.findall(r'Utf8\("((?:[^"\\]|\\.)*)"\)', types)) for site, types in found}
    answers = {site: types for site, *types in pairs}
    return answers if len(answers) == len(pairs) else None


class _Pass:
    """One rewriting of a plan. Given `settled`, it asks for the types of all other calls."""

    def __init__(
        self,
        rewriter: Rewriter,
        types: dict[str, list[str]],
        settled: dict[str, list[str]] | None = None,
    ) -> None:
        self.unknown: dict[str, str] = {}
        self.retyped: dict[str, list[str]] = {}
        self._rewriter, self._types, self._settled = rewriter, types, settled
        self._plain: dict[tuple[object, Written], Code] = {}
        self._refusals: list[str] = []
        self._gives: dict[tuple[object, Written], str] = {}

    def over(self, relation: Any) -> Any:
        copy = copy_of(relation)
        for each in _relations(copy):
            if each.HasField("common"):  # the query of a command must stay SQL
                select_hidden_aggregates(each, sql_of(each))
        for each, place in reversed([(each, _place(each)) for each in _relations(copy)]):
            self._relation(each, place)
        return copy

    def accepted(self, result: Any) -> Any:
        """A refusal counts only once no type changes any more."""
        if self._refusals:
            raise AnalysisException(self._refusals[0])
        return result

    def _mended(self, site: Site) -> tuple[Term, bool]:
        try:
            return mended(site)
        except UnobtainableError as advice:
            cause = f"the embedded engine would not give Spark's value. {advice}, {WAY_OUT}"
            self._refusals.append(message(site, cause))
            return stand_in(site), False

    def _relation(self, relation: Any, place: object) -> None:
        if sql_of(relation).query:
            self._query(relation, place)
            return
        groups = relation.aggregate
        items = [*relation.project.expressions, *groups.grouping_expressions]
        if len(groups.aggregate_expressions) > 1 or not groups.HasField("pivot"):
            items += groups.aggregate_expressions
        changes = []
        for given in within(relation, "Expression", "Relation"):
            if isinstance(given, proto.Expression) and is_users(given):
                code = self._code(read_column(given), place, asks=self._settled is not None)
                if code != given and not _is_same_text(code, given):
                    is_item = any(given is each for each in items)
                    changes.append((given, self._named(relation, given, code, is_item)))
        for given, code in changes:
            given.CopyFrom(code)

    def _query(self, relation: Any, place: object) -> None:
        sql = sql_of(relation)
        if not is_query(sql.query):
            return
        code = self._code(read_sql(sql.query), place, asks=self._settled is not None)
        is_changed = code != read_sql(sql.query).label
        names = self._rewriter.names(place, lambda: relation) if is_changed else None
        has_new_alias = code.count(" AS `") > sql.query.count(" AS `")
        sql.query = code if is_changed else sql.query
        if names and (has_new_alias or not all(map(str.isidentifier, names))):
            query = copy_of(relation)
            query.ClearField("common")
            relation.to_df.input.CopyFrom(query)
            relation.to_df.column_names.extend(names)

    def _named(self, relation: Any, original: Any, code: Any, is_item: bool) -> Any:
        """A column with no alias is named after its expression, which must not show our changes."""
        text = original.expression_string.expression
        if not is_item or original.HasField("alias") or (text and has_alias(text)):
            return code

        def alone() -> Any:
            single = proto.Relation()
            source = relation.aggregate if relation.HasField("aggregate") else relation.project
            if source.HasField("input"):
                single.project.input.CopyFrom(source.input)
            single.project.expressions.add().CopyFrom(original)
            return single

        key = _place(relation), original.SerializeToString()
        named = proto.Expression()
        named.alias.expr.CopyFrom(code)
        named.alias.name.extend(self._rewriter.names(key, alone) or [read_column(original).label])
        return named

    def _code(self, written: Written, place: object, *, asks: bool) -> Code:
        if not asks and (place, written) in self._plain:
            return self._plain[place, written]
        codes = [self._code(part, place, asks=asks) for part in written.parts]
        entries = entries_for(written)
        if not any(entry.needs_types for entry in entries):
            site = Site(written, list(map(Operand, written.parts, codes)))
            code = code_of(self._mended(site)[0], written) if entries else written.fill(codes)
        else:
            code = self._typed(written, codes, place, asks=asks)
        if not asks:
            self._plain[place, written] = code
        return code

    def _typed(self, written: Written, codes: list[Code], place: object, *, asks: bool) -> Code:
        name = hashlib.md5(repr((place, written.key)).encode(), usedforsecurity=False).hexdigest()
        types = self._types.get(name)
        # We know the type of a call that we mended, which saves a round for each link of a chain.
        mine = [self._gives.get((place, part)) for part in written.parts]
        if types:
            types = [own or answered for own, answered in zip(mine, types, strict=True)]
        elif types is not None:  # the engine prints no more than the first rows of VALUES
            types = [o or type_of(p.constant) for o, p in zip(mine, written.parts, strict=True)]
        site = Site(written, list(map(Operand, written.parts, codes, types or [""] * len(codes))))
        if types is None:
            self.unknown[name] = written.label
            term = stand_in(site)
        elif all(types):
            term, retypes = self._mended(site)
            if retypes:
                self.retyped[name] = types
            if isinstance(term, Cast):
                self._gives[place, written] = term.to
        else:  # the engine worked it out while planning, as it does the constant of a LIMIT
            term = Again(site.operands)
        if asks and name not in (self._settled or ()):
            answers = (
                own or call("typeof", Operand(part, self._code(part, place, asks=False)))
                for own, part in zip(mine, written.parts, strict=True)
            )
            term = when(call("=", call("concat", f"typeof:{name}", *answers), ""), None, term)
        return code_of(term, written)


def _relations(relation: Any) -> Iterator[Any]:
    """Each before those that it reads."""
    waiting = [relation]
    while waiting:
        yield (each := waiting.pop())
        waiting += _inputs(each)


def _inputs(relation: Any) -> list[Any]:
    if sql_of(relation).query:
        return list(relation.with_relations.references)
    inside = within(relation, "Relation", "Expression")
    return [each for each in inside if isinstance(each, proto.Relation)]


def _place(relation: Any) -> object:
    """What its calls are remembered under. A DataFrame's plan never changes, and has a number."""
    # A sort or a filter may repeat an aggregate of its input, and must then match it.
    source = relation.sort.input if relation.HasField("sort") else relation.filter.input
    if source.HasField("aggregate"):
        return _place(source)
    if relation.common.HasField("plan_id"):
        return relation.common.plan_id
    return hashlib.sha256(relation.SerializeToString()).hexdigest()


def _is_same_text(code: Any, given: Any) -> bool:
    text = given.expression_string.expression
    return bool(text) and code.expression_string.expression == read_sql(text).label
