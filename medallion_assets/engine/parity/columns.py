"""Finds the calls in the messages that Columns are sent as."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.expressions import LiteralExpression
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type

from medallion_assets.engine.parity.authorship import MARK
from medallion_assets.engine.parity.sql_text import read_sql
from medallion_assets.engine.parity.terms import WINDOW_KEY, Written

_MARK = MARK.encode()
_WITHOUT_EXPRESSIONS = {"LocalRelation", "RelationCommon", "ExpressionCommon", "DataType"}


class _Messages:
    def call(self, name: str, arguments: Sequence[Any], distinct: bool = False) -> Any:
        message = proto.Expression()
        function = message.unresolved_function
        function.function_name, function.is_distinct = name, distinct
        for argument in arguments:  # `extend` refuses deep messages
            function.arguments.add().CopyFrom(argument)
        return message

    def cast(self, value: Any, to: str, or_null: bool) -> Any:
        message = proto.Expression()
        message.cast.expr.CopyFrom(value)
        message.cast.type_str = to
        if or_null:
            message.cast.eval_mode = proto.Expression.Cast.EVAL_MODE_TRY
        return message

    def constant(self, value: str | float | None) -> Any:
        return LiteralExpression._from_value(value).to_plan(None)  # type: ignore[arg-type]

    def sql(self, text: str) -> Any:
        return proto.Expression(
            expression_string=proto.Expression.ExpressionString(expression=text)
        )


MESSAGES = _Messages()


def is_users(message: Any) -> bool:
    """Whether a user wrote any part of it."""
    return _MARK in message.SerializeToString()


def within(message: Any, *kinds: str) -> Iterator[Any]:
    """The outermost messages of these kinds inside `message`."""
    for field, value in message.ListFields():
        kind = field.message_type
        if kind and kind.name not in _WITHOUT_EXPRESSIONS and not kind.GetOptions().map_entry:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from [each] if kind.name in kinds else within(each, *kinds)


def copy_of(message: Any) -> Any:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def read_column(message: Any) -> Written:
    kind = message.WhichOneof("expr_type")
    if kind == "literal":
        return _literal(message)
    if not is_users(message):
        label = message.unresolved_attribute.unparsed_identifier or "..."
        if kind == "unresolved_named_lambda_variable":
            label = "element"
        return Written(MESSAGES, [], lambda _: message, label=label)
    if kind == "expression_string":
        sql = read_sql(message.expression_string.expression)
        return Written(
            MESSAGES,
            [sql],
            lambda codes: MESSAGES.sql(*codes),
            label=sql.label,
            constant=sql.constant,
        )
    if kind == "window":
        return _window(message)

    def fill(codes: Sequence[Any]) -> Any:
        filled = copy_of(message)
        for place, code in zip(list(within(filled, "Expression")), codes, strict=True):
            place.CopyFrom(code)
        return filled

    parts = [read_column(each) for each in within(message, "Expression")]
    written = Written(MESSAGES, parts, fill, label=parts[0].label if parts else "...")
    if message.common.origin.python_origin.fragment == MARK:
        _name(written, message, getattr(message, kind))
    return written


def _name(written: Written, message: Any, call: Any) -> None:
    written.key = message.SerializeToString(deterministic=True)
    labels = [part.label for part in written.parts]
    if message.HasField("cast"):
        written.name = "try_cast" if call.eval_mode == call.EVAL_MODE_TRY else "cast"
        written.to = call.type_str or proto_schema_to_pyspark_data_type(call.type).simpleString()
        written.label = f"{written.name}({labels[0]} as {written.to})"
        return
    written.name, distinct = call.function_name.lower(), getattr(call, "is_distinct", False)
    written.renamed = lambda name, codes: MESSAGES.call(name, codes, distinct)
    written.is_distinct = distinct
    is_sign = not written.name.isidentifier()
    written.label = (
        f"({f' {written.name} '.join(labels)})"
        if is_sign
        else f"{written.name}({', '.join(labels)})"
    )
    if any(each.HasField("unresolved_star") for each in call.arguments) and not is_sign:
        written.name = ""


def _window(message: Any) -> Written:
    """Each aggregate that takes the place of the window's function gets the window."""
    first, *others = within(message, "Expression")
    function, rest = read_column(first), list(map(_window_key, others))
    window = [message]

    def over(code: Any) -> Any:
        filled = copy_of(window[0])
        filled.window.window_function.CopyFrom(code)
        return filled

    def set_window(codes: Sequence[Any]) -> Any:
        window[0] = copy_of(message)
        for place, code in zip(list(within(window[0], "Expression"))[1:], codes, strict=True):
            place.CopyFrom(code)

    fill, renamed = function.fill, function.renamed
    function.is_window, function.key = True, message.SerializeToString(deterministic=True)
    frame = message.window.frame_spec
    if frame.frame_type == frame.FRAME_TYPE_RANGE:
        for key in rest:
            key.reach = "number"
    function.slides = frame.HasField("lower") and not frame.lower.unbounded
    function.fill = lambda codes: over(fill(codes))
    if renamed:
        function.renamed = lambda name, codes: over(renamed(name, codes))
    # Parts are rewritten in order, so the window is ready before the function needs it.
    parts = [Written(MESSAGES, rest, set_window), function]
    return Written(MESSAGES, parts, lambda codes: codes[1], label=function.label)


def _window_key(message: Any) -> Written:
    part = read_column(message)
    key = WINDOW_KEY, message.SerializeToString(deterministic=True)
    return Written(MESSAGES, [part], lambda codes: codes[0], WINDOW_KEY, part.label, key)


def _literal(message: Any) -> Written:
    kind = message.literal.WhichOneof("literal_type")
    value = getattr(message.literal, kind)
    value = Decimal(value.value) if kind == "decimal" else value
    known = kind in ("decimal", "integer", "long", "double", "string")
    written = Written(MESSAGES, [], lambda _: message, label="...")
    if known:
        written.constant, written.label = value, repr(value) if kind == "string" else str(value)
    return written
