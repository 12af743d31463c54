"""The request of a Spark Connect client, from the message that it would send."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.connect.plan import CachedRelation

from medallion_assets.engine.plans.outline import Step, outline
from medallion_assets.engine.plans.request import (
    GENERATED_VIEW,
    Request,
    content,
    is_drawn_seed,
    is_input,
    sql_reads_clock,
)
from medallion_assets.engine.sql.tokens import bare_sql

_RANDOM = {"rand", "randn", "randstr", "shuffle", "uniform", "uuid", "count_min_sketch"}
_SQL_FIELDS = {("SQL", "query"), ("ExpressionString", "expression")}
_CREATE_VIEW = re.compile(r"(?i)^create [a-z ]*?view (?:if not exists )?`?(\w+)")
_READS_NOTHING = {"EmptyRelation", "Values", "Range", "OneRowRelation", "CTERelationRef"}


@dataclass(frozen=True, eq=False)
class _View:
    """`earlier` holds the views that it may name, as they were when it was made."""

    relation: Any
    earlier: dict[str, "_View"]


class _Registered:
    """The views and functions of a session. Plans only name them, and no server gives them back."""

    def __init__(self) -> None:
        self.views: dict[str, _View] = {}
        self.functions: dict[str, Any] = {}

    def on_execute_plan(self, request: Any) -> Any:
        command = request.plan.command
        if request.plan.HasField("compressed_operation"):  # it may replace any view
            self.views.clear()
        elif command.HasField("create_dataframe_view"):
            self._add_view(command.create_dataframe_view.name, command.create_dataframe_view.input)
        elif command.HasField("sql_command"):
            relation = command.sql_command.input
            sql = relation.sql.query or relation.with_relations.root.sql.query
            if created := _CREATE_VIEW.match(bare_sql(sql)):
                self._add_view(created[1], relation)
        for kind in ("register_function", "register_table_function"):
            if command.HasField(kind):
                function = getattr(command, kind)
                self.functions[function.function_name.casefold()] = function
        return request

    def _add_view(self, name: str, relation: Any) -> None:
        text = relation.SerializeToString().lower()
        earlier = {each: view for each, view in self.views.items() if each.encode() in text}
        self.views[name.casefold()] = _View(relation, earlier)


def watch(spark: Any) -> _Registered:
    """Notes what the session registers from now on."""
    hooks = spark.client._session_hooks
    if not any(isinstance(hook, _Registered) for hook in hooks):
        hooks.append(_Registered())
    return next(hook for hook in hooks if isinstance(hook, _Registered))


def read_connect_plan(frame: Any, request: Request) -> None:
    reader = _Reader(frame.sparkSession, request)
    request.add(reader.message(frame._plan.plan(frame.sparkSession.client)))
    if reader.has_query:
        request.complete &= _unnamed_reads(outline(frame), reader.views) <= reader.reads


def _unnamed_reads(plan: Step, views: set[str]) -> int:
    """If there are more than the message shows, SQL text names a file or a table."""

    def is_known(step: Step) -> bool:
        alias = (step.alias or "").casefold()
        return is_input(alias) or alias in views or bool(GENERATED_VIEW.fullmatch(alias))

    return sum(not step.inputs and step.kind not in _READS_NOTHING for step in plan.walk(is_known))


class _Reader:
    def __init__(self, spark: Any, request: Request) -> None:
        self.has_query = False
        self.views: set[str] = set()
        self.reads = 0
        self._spark = spark
        self._request = request
        self._functions = watch(spark).functions
        self._visible = watch(spark).views
        self._followed: set[_View] = set()

    def message(self, message: Any) -> object:
        kind, request = message.DESCRIPTOR.name, self._request
        match kind:
            case "LocalRelation" | "ChunkedCachedLocalRelation":
                self.reads += 1
            case "SubqueryAlias" if is_input(message.alias):
                return message.alias
            case "SubqueryAlias" if GENERATED_VIEW.fullmatch(message.alias):
                return request.with_views_numbered(message.alias), self._inside(
                    message.input, self._visible
                )
            case "Read" | "CachedRemoteRelation":
                return self._read(message)
            case "UnresolvedNamedLambdaVariable":
                return request.number("variable", tuple(message.name_parts))
            case "UnresolvedAttribute":
                request.reads_clock |= sql_reads_clock(message.unparsed_identifier)
            case "UnresolvedFunction" | "CallFunction":
                name, arguments = message.function_name, message.arguments
                request.reads_clock |= sql_reads_clock(f"{name}({'x' * len(arguments)})")
                self._follow_function(name)
                if name in _RANDOM and arguments and is_drawn_seed(arguments[-1].literal.long):
                    return name, [self.message(each) for each in arguments[:-1]]
        return [
            (field.name, self._value(kind, field.name, value))
            for field, value in message.ListFields()
            if field.name not in ("origin", "source_info", "python_ver")
            and (kind, field.name) != ("Expression", "common")
        ]

    def _value(self, kind: str, name: str, value: Any) -> object:
        request = self._request
        if name == "plan_id":
            return request.number("plan", value)
        if name == "seed" and is_drawn_seed(value):
            return None
        if isinstance(value, bytes):
            return request.udf(value) if name == "command" else hashlib.sha256(value).hexdigest()
        if (kind, name) in _SQL_FIELDS:
            return self._sql(value)
        if isinstance(value, str):
            return request.with_views_numbered(value)
        if isinstance(value, int | float):
            return value
        if hasattr(value, "ListFields"):
            return self.message(value)
        if hasattr(value, "keys"):
            return [(key, self._value(kind, "", value[key])) for key in sorted(value)]
        return [self._value(kind, "", each) for each in value]

    def _sql(self, text: str) -> str:
        sql = bare_sql(text)
        words = set(re.findall(r"\w+", _CREATE_VIEW.sub("", sql).casefold()))
        self._request.reads_clock |= sql_reads_clock(sql)
        if words & {"select", "from", "table"}:
            self.has_query = True
            for word in sorted(words):
                self._follow_view(word)
        for called in re.findall(r"(\w+)`? ?\(", sql):
            self._follow_function(called)
        return self._request.with_views_numbered(sql)

    def _read(self, message: Any) -> object:
        """The rows count, and not the path, which moves with the project."""
        if not isinstance(message, proto.Read):
            relation = proto.Relation(cached_remote_relation=message)
        elif self._follow_view(name := message.named_table.unparsed_identifier):
            return name
        else:
            relation = proto.Relation(read=message)
        self.reads += 1
        return content(ConnectFrame(CachedRelation(relation), self._spark))

    def _follow_function(self, name: str) -> None:
        if function := self._functions.get(name.casefold()):
            self._request.add(self.message(function))

    def _follow_view(self, name: str) -> bool:
        view = self._visible.get(name.casefold())
        if view and view not in self._followed:
            self._followed.add(view)
            self.views.add(name.casefold())
            self._request.names_views = True
            self._request.add(self._inside(view.relation, view.earlier))
        return view is not None

    def _inside(self, view: Any, visible: dict[str, _View]) -> object:
        outside = self.reads, self._visible
        self._visible = visible
        parts = self.message(view)
        self.reads, self._visible = outside
        return parts
