"""What DataFrame methods do in a transform. On a frame with no carrier they do as they always do.

On Spark Connect each new frame's columns cost a round trip, so steps ask for them last.
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from medallion_assets.engine.expressions import col
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.tracking import causes
from medallion_assets.quality.tracking.carrier import (
    CARRIER,
    STAND_INS,
    Journey,
    carries,
    from_carrier,
    is_ours,
    is_reserved,
    referred_to,
    sets_ours,
    unasked,
)
from medallion_assets.quality.tracking.overrides import Step

# How a Column prints if it is a star, and if it gives a star to a function.
_STAR = re.compile(r"(?:.*\.)?\*|(?:un)?resolved(?:star|regex)\(.*\)", re.IGNORECASE)
_STAR_ARGUMENT = re.compile(
    r"\b(?:struct|array|hash|xxhash64)\(\*\)"
    r"|\b(?!count\()\w+\((?:[^()]*, )?(?:un)?resolvedstar\(\)",
    re.IGNORECASE,
)


def _columns(_: Journey, frame: DataFrame) -> list[str]:
    return [name for name in frame.columns if not (is_ours(name) and carries(frame))]


def _dtypes(journey: Journey, frame: DataFrame) -> list[tuple[str, str]]:
    return [(field.name, field.dataType.simpleString()) for field in _schema(journey, frame)]


def _schema(journey: Journey, frame: DataFrame) -> StructType:
    shown = _columns(journey, frame)
    return StructType([field for field in frame.schema if field.name in shown])


def _attribute(journey: Journey, frame: DataFrame, name: str) -> Any:
    # Unresolved, since naming a withheld column to drop it is no fault.
    if name.casefold() in journey.withheld and carries(frame):
        return F.col(name)
    return frame.__getattr__(name)


def _item(journey: Journey, frame: DataFrame, item: Any) -> Any:
    if isinstance(item, list | tuple):
        return _select(journey, frame, *item)
    if isinstance(item, int):
        return frame[_columns(journey, frame)[item]]
    if isinstance(item, str) and item.casefold() in journey.withheld:
        return _attribute(journey, frame, item)
    return frame[item]


def _select(journey: Journey, frame: DataFrame, *columns: Any) -> DataFrame:
    if not carries(frame):
        return frame.select(*columns)
    items = [_or_stand_in(journey, frame, each) for each in _listed(columns)]
    _require_no_star(frame, items)
    had = [name.casefold() for name in frame.columns]
    texts = [_text(each) for each in items]
    starred = any(map(_STAR.fullmatch, texts))
    passed_on = [name for text in texts if (name := referred_to(text))]

    def with_ours(present: Collection[str]) -> DataFrame:
        # The frame's own copy where there is one, so that `rows.load_date` still finds it.
        copies = journey.copies_missing_from(present)
        ours = [F.col(name) if had.count(name) == 1 else from_carrier(name) for name in copies]
        return frame.select(*items, *([] if CARRIER in present else [CARRIER]), *ours)

    try:
        result = frame.select(*items) if starred else with_ours(passed_on)
        made = [name.casefold() for name in result.columns]
    except PySparkException:  # an aggregate, or a mistake that the engine will name when it is used
        journey.losses.append(causes.GROUPING)
        return frame.select(*items)
    # Each column of ours must have been passed on, brought by a star, or added just now.
    added = [CARRIER, *journey.copies_missing_from(passed_on)]
    accounted_for = [*passed_on, *(had if starred else added)]
    for name in filter(is_reserved, made):
        if made.count(name) > accounted_for.count(name):
            raise sets_ours(name)
    return with_ours(made) if starred and CARRIER not in made else result


def _select_expressions(journey: Journey, frame: DataFrame, *expressions: Any) -> DataFrame:
    return _select(journey, frame, *map(F.expr, _listed(expressions)))


def _with_column(_: Journey, frame: DataFrame, colName: str, col: Any) -> DataFrame:  # noqa: N803
    _require_not_ours(frame, [colName])
    _require_no_star(frame, [col])
    return frame.withColumn(colName, col)


def _with_columns(_: Journey, frame: DataFrame, columns: dict[str, Any]) -> DataFrame:
    result = frame.withColumns(columns)
    _require_not_ours(frame, columns)
    _require_no_star(frame, columns.values())
    return result


def _rename(journey: Journey, frame: DataFrame, existing: str, new: str) -> DataFrame:
    return _rename_all(journey, frame, {existing: new})


def _rename_all(journey: Journey, frame: DataFrame, colsMap: dict[str, str]) -> DataFrame:  # noqa: N803
    _require_not_ours(frame, colsMap.values())
    if not any(map(is_ours, colsMap)) or not carries(frame):
        return frame.withColumnsRenamed(colsMap)
    # The embedded engine renames only what is spelled in the same case.
    spelling = {name.casefold(): name for name in frame.columns if is_ours(name)}
    renames = {spelling.get(old.casefold(), old): new for old, new in colsMap.items()}
    return journey.with_copies(frame.withColumnsRenamed(renames))


def _name_all(journey: Journey, frame: DataFrame, *given: str) -> DataFrame:
    if not carries(frame):
        return frame.toDF(*given)
    if len(given) != len(shown := _columns(journey, frame)):
        raise DeclarationError(f"toDF needs a name for each of: {', '.join(shown)}.")
    _require_not_ours(frame, given)
    new = iter(given)
    return frame.toDF(*(name if is_ours(name) else next(new) for name in frame.columns))


def _drop(journey: Journey, frame: DataFrame, *columns: Any) -> DataFrame:
    named = [referred_to(_text(each)) or "" for each in columns]
    kept = frame.drop(*(each for each, name in zip(columns, named, strict=True) if name != CARRIER))
    return journey.with_copies(kept) if any(map(is_ours, named)) else kept


def _on_values(method: str, journey: Journey, frame: DataFrame, *args: Any, **kwargs: Any) -> Any:
    """For methods that work on every column unless they are given a `subset`."""
    call = inspect.signature(getattr(frame, method)).bind(*args, **kwargs)
    if not call.arguments.get("subset") and carries(frame):
        call.arguments["subset"] = _columns(journey, frame)
    return getattr(frame, method)(*call.args, **call.kwargs)


def _join(
    _: Journey, frame: DataFrame, other: DataFrame, on: Any = None, how: str | None = None
) -> DataFrame:
    """In a join of the rows with themselves, the side that is kept whole gives the identity."""
    if carries(other) and carries(frame):
        joined_on = str(on).casefold()

        def as_lookup(side: DataFrame) -> DataFrame:
            return side.drop(*(name for name in unasked(side) if name not in joined_on))

        if str(how).casefold().startswith("right"):
            return as_lookup(frame).join(other, on, how)
        return frame.join(as_lookup(other), on, how)
    return frame.join(other, on, how)


def _cross_join(_: Journey, frame: DataFrame, other: DataFrame) -> DataFrame:
    return frame.crossJoin(other.drop(*unasked(other)) if carries(frame) else other)


def _union(
    method: str, journey: Journey, frame: DataFrame, other: DataFrame, *args: Any, **kwargs: Any
) -> Any:
    """Parts of the rows may be put together again."""
    if not (carries(frame) and carries(other)):
        return _leaving(method, causes.combining, journey, frame, other, *args, **kwargs)
    left, right = (  # with our columns in the same places
        _select(journey, side, *(col(name) for name in side.columns if name not in unasked(side)))
        for side in (frame, other)
    )
    return getattr(left, method)(right, *args, **kwargs)


def _drop_duplicates(journey: Journey, frame: DataFrame, subset: Any = None) -> Any:
    if subset is None:
        return _leaving("dropDuplicates", causes.deduplicating, journey, frame)
    return frame.dropDuplicates(subset)


def _grouping(method: str, journey: Journey, frame: DataFrame, *args: Any) -> Any:
    if carries(frame):
        journey.losses.append(causes.GROUPING)
    return getattr(frame, method)(*args)


def _leaving(
    method: str,
    cause: Callable[[str], str] | None,
    journey: Journey,
    frame: DataFrame,
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """For methods that take in whole rows. They get the user's columns alone, and so no carrier."""

    def bare(value: Any) -> Any:
        if not isinstance(value, DataFrame) or not carries(value):
            return value
        if set(value.columns) & set(STAND_INS.values()):
            raise DeclarationError(f"{method}() reads a column that is withheld.")
        if cause:
            journey.losses.append(cause(f"{method}()"))
        return value.drop(*unasked(value))

    named = {name: bare(value) for name, value in kwargs.items()}
    return getattr(bare(frame), method)(*map(bare, args), **named)


def _action(
    method: str, step: Step | None, journey: Journey, frame: DataFrame, /, *args: Any, **kwargs: Any
) -> Any:
    journey.actions.append(method)
    if step:
        return step(journey, frame, *args, **kwargs)
    return getattr(frame, method)(*args, **kwargs)


def _listed(given: tuple[Any, ...]) -> Iterable[Any]:
    return given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given


def _text(column: object) -> str:
    return str(column).removeprefix("Column<'").removesuffix("'>")


def _or_stand_in(journey: Journey, frame: DataFrame, column: Any) -> Any:
    name = referred_to(_text(column))
    if name in journey.withheld and name not in map(str.casefold, frame.columns):
        return F.lit(0).alias(STAND_INS[name])
    return column


def _require_not_ours(frame: DataFrame, written: Iterable[str]) -> None:
    for name in written:
        if is_ours(name) and carries(frame):
            raise sets_ours(name)


def _require_no_star(frame: DataFrame, expressions: Iterable[Any]) -> None:
    """The engine would expand it to our columns too, so equal rows would hash apart."""
    if any(_STAR_ARGUMENT.search(str(each)) for each in expressions) and carries(frame):
        raise DeclarationError(
            '"*" inside a function takes in our own columns too. Pass *df.columns instead.'
        )


_CAUSES = {
    causes.deduplicating: "distinct",
    causes.combining: "intersect intersectAll subtract exceptAll",
    causes.remaking: "mapInPandas mapInArrow unpivot melt transpose to describe summary collect "
    "toPandas toArrow toLocalIterator toJSON",
    None: "first head take tail show printSchema",
}
FRAME_STEPS: dict[str, Step] = {
    "columns": _columns,
    "dtypes": _dtypes,
    "schema": _schema,
    "__getattr__": _attribute,
    "__getitem__": _item,
    "select": _select,
    "selectExpr": _select_expressions,
    "withColumn": _with_column,
    "withColumns": _with_columns,
    "withColumnRenamed": _rename,
    "withColumnsRenamed": _rename_all,
    "toDF": _name_all,
    "drop": _drop,
    "join": _join,
    "crossJoin": _cross_join,
    "dropDuplicates": _drop_duplicates,
    "drop_duplicates": _drop_duplicates,
    **{name: partial(_on_values, name) for name in ("fillna", "dropna", "replace")},
    **{name: partial(_union, name) for name in ("union", "unionAll", "unionByName")},
    **{
        name: partial(_grouping, name)
        for name in ("groupBy", "groupby", "rollup", "cube", "groupingSets", "agg")
    },
    **{
        name: partial(_leaving, name, cause)
        for cause, methods in _CAUSES.items()
        for name in methods.split()
    },
}
_ACTIONS = (
    "collect toPandas toArrow toLocalIterator first head take tail count isEmpty approxQuantile "
    "corr cov"
)
ACTIONS = {name: partial(_action, name, None) for name in _ACTIONS.split()}
FRAME_STEPS |= {name: partial(_action, name, FRAME_STEPS.get(name)) for name in ACTIONS}
