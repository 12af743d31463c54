"""Stands between the embedded session and its engine, and rewrites the plans that pass.

It comes after the session's hooks, and leaves `explain` alone: fingerprints, and the tracing of
load dates, see a plan as the user wrote it.
"""

import threading
from collections.abc import Iterator
from typing import Any

import grpc
from pyspark.sql.connect import proto

from medallion_assets.engine.parity.authorship import mark_users_expressions
from medallion_assets.engine.parity.columns import copy_of, is_users, within
from medallion_assets.engine.parity.differences.python_functions import PREFIX, register
from medallion_assets.engine.parity.frame_methods import replace_methods
from medallion_assets.engine.parity.rewriting import Rewriter, sql_of
from medallion_assets.engine.sql.outline import is_query, start_of_stored_query


def match_spark(spark: Any) -> None:
    mark_users_expressions()
    replace_methods()
    spark.client._stub = _Stub(spark)


class _Stub:
    def __init__(self, spark: Any) -> None:
        self.engine = spark.client._stub
        self._spark = spark
        self._rewriter = Rewriter(self._explain, self._names)
        self._lock = threading.RLock()
        self._has_run_sql = self._has_functions = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.engine, name)

    def AnalyzePlan(self, request: Any, **options: Any) -> Any:  # noqa: N802
        if request.WhichOneof("analyze") in ("schema", "tree_string"):
            request = self._rewritten(request)
        return self.engine.AnalyzePlan(request, **options)

    def ExecutePlan(self, request: Any, **options: Any) -> Iterator[Any]:  # noqa: N802
        command = request.plan.command
        kind = command.WhichOneof("command_type")
        if kind == "sql_command":
            self._has_run_sql = True
            given = command.sql_command.input
            # The engine only hands a query back, and it is rewritten when it is run.
            if not is_query(sql_of(given).query):
                request = copy_of(request)
                with self._lock:
                    self._rewrite_command(request.plan.command.sql_command.input)
                    self._rewriter.forget()
        else:
            request = self._rewritten(request)
        defined = command.register_function.function_name
        if kind == "create_dataframe_view" or (defined and not defined.startswith(PREFIX)):
            with self._lock:
                self._rewriter.forget()
        return self.engine.ExecutePlan(request, **options)  # type: ignore[no-any-return]

    def _rewritten(self, request: Any) -> Any:
        if not (self._has_run_sql or is_users(request)):
            return request
        request = copy_of(request)
        with self._lock:
            for relation in list(within(request, "Relation")):
                # To explain a `show`, the engine would run it.
                rows = relation.show_string.input if relation.HasField("show_string") else relation
                rows.CopyFrom(self._ready(self._rewriter.rewritten(rows)))
        return request

    def _rewrite_command(self, relation: Any) -> None:
        sql = sql_of(relation)
        if start := start_of_stored_query(sql.query):
            command = sql.query[:start]
            query = copy_of(relation)
            query.ClearField("common")
            sql_of(query).query = sql.query[start:]
            query = self._ready(self._rewriter.rewritten(query))
            relation.CopyFrom(query.to_df.input if query.HasField("to_df") else query)
            sql_of(relation).query = f"{command} {sql_of(relation).query}"

    def _ready(self, relation: Any) -> Any:
        """Registers our Python functions when a plan first calls one."""
        if not self._has_functions and PREFIX.encode() in relation.SerializeToString():
            self._has_functions = True
            register(self._spark)
        return relation

    def _explain(self, relation: Any) -> str | None:
        request = self._spark.client._analyze_plan_request_with_metadata()
        request.explain.explain_mode = proto.AnalyzePlanRequest.Explain.EXPLAIN_MODE_EXTENDED
        # With no rows wanted, the engine spares itself the planning of their reading.
        request.explain.plan.root.limit.input.CopyFrom(self._ready(relation))
        answer = self._ask(request)
        return answer and answer.explain.explain_string  # type: ignore[no-any-return]

    def _names(self, relation: Any) -> list[str] | None:
        request = self._spark.client._analyze_plan_request_with_metadata()
        request.schema.plan.root.CopyFrom(self._ready(relation))
        answer = self._ask(request)
        return answer and [each.name for each in answer.schema.schema.struct.fields]

    def _ask(self, request: Any) -> Any:
        try:
            return self.engine.AnalyzePlan(request, metadata=self._spark.client._builder.metadata())
        except grpc.RpcError:
            return None
