"""Checks declarations against the engine, on no rows, before anything is written."""

import inspect
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from datetime import UTC, datetime

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, StructType

from medallion_assets.declarations import names
from medallion_assets.declarations.conditions import Aggregate, Predicate, References
from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.patterns import portable
from medallion_assets.declarations.project import with_upstream
from medallion_assets.declarations.rules import Rule
from medallion_assets.declarations.series_conditions import Steady
from medallion_assets.declarations.tables import Gold, Silver, Table
from medallion_assets.declarations.value_conditions import Matches
from medallion_assets.engine.errors import ENGINE_ERRORS, explain
from medallion_assets.errors import DeclarationError
from medallion_assets.loads.gold.per_load import MixedDatesError, Trial
from medallion_assets.loads.pinned import BlankTables
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly
from medallion_assets.loads.sensitive.grading import require_harmless_shown
from medallion_assets.loads.silver.arrivals import no_arrivals
from medallion_assets.quality import silver_rows
from medallion_assets.quality.frames import col
from medallion_assets.quality.gold_rows import compute, require_storable, stamped
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.predicates import to_column
from medallion_assets.quality.references import find_parents, parent_keys
from medallion_assets.quality.steady import measuring
from medallion_assets.quality.table_rules import Reader, findings
from medallion_assets.quality.transform import transform, value_columns


def validate(tables: Iterable[Table], run: Run) -> None:
    """Notes in `run.schemas` what each table, and each one upstream, would hold."""
    for table in with_upstream(tables):
        if table not in run.schemas and isinstance(table, Silver | Gold):
            with declaring(table.asset, table.origin):
                with discreetly(table, run, DeclarationError):
                    schema = _silver(table, run) if isinstance(table, Silver) else _gold(table, run)
                if schema:
                    names.resolve(table.shown, schema.names, role="shown=")
                # First, since this may validate the tables below.
                run.schemas[table] = schema and schema.toNullable()
                try:
                    require_harmless_shown(table, run)
                except DeclarationError:
                    del run.schemas[table]
                    raise


def _silver(table: Silver, run: Run) -> StructType:
    with _blaming("columns="):
        typed = parse_columns(no_arrivals(table, run.lakehouse.spark), table, InferredFormats())
    with _blaming("transform=", [column.name for column in table.columns]):
        rows = transform(typed, table)
        values = value_columns(rows)
    require_storable(rows)
    key = names.resolve(table.key, values, role="key=")
    names.resolve(table.sequence_by, values, role="sequence_by=")
    # A bare frame, or the engine would analyse all the typing again for each rule.
    fields = [rows.schema[name] for name in (*values, names.ROW_ID, names.LOAD_DATE)]
    visible = run.lakehouse.empty(StructType(fields))
    for rule in table.rules:
        check_rule(rule, visible, BlankTables(run).read, key)
    unjudged = silver_rows.judge_rows(rows, replace(table, rules=()), {}, datetime.now(UTC))
    return silver_rows.as_published(unjudged, table).schema


def _gold(table: Gold, run: Run) -> StructType | None:
    """None for a function whose columns cannot be known without data."""
    sources = BlankTables(run)
    if table.per_load and all(run.schemas[each] for each in table.inputs):
        _try_per_load(table, run)
    code = getattr(inspect.unwrap(table.function), "__code__", None)
    if any(run.schemas[each] is None for each in table.upstream) or (
        code and "pivot" in code.co_names
    ):
        return None
    inputs = [sources.read(each) for each in table.inputs]
    with _blaming("the function", [name for frame in inputs for name in frame.columns]):
        try:
            result = stamped(compute(table, inputs), run.project.start)
        except (TypeError, IndexError):  # as from `first()[0]`; a real fault shows in the load
            return None
        except (*ENGINE_ERRORS, DeclarationError):
            raise
        except (ZeroDivisionError, ValueError, KeyError, StopIteration):  # as from `1 / count()`
            return None
        except AttributeError as error:
            if error.name is None or error.obj is not None:
                raise
            return None  # as from `first().total`
    visible = run.lakehouse.empty(result.schema)
    for rule in table.rules:
        check_rule(rule, visible, sources.read, ())
    return result.schema


def _try_per_load(table: Gold, run: Run) -> None:
    """On one row of NULLs for each input. The load tries again, on the real rows."""
    one_row = run.lakehouse.spark.range(1)
    inputs = [
        one_row.select(*(F.lit(None).cast(f.dataType).alias(f.name) for f in schema))
        for each in table.inputs
        if (schema := run.schemas[each])
    ]
    try:
        with redirect_stdout(io.StringIO()):
            Trial(table, inputs).require_dates_apart()
    except MixedDatesError:
        raise
    except Exception:  # the function need not cope with such a row
        return


def check_rule(rule: Rule, frame: DataFrame, read: Reader, key: Sequence[str]) -> None:
    condition = rule.condition
    with _blaming(f"{rule.label} ({rule.text})", frame.columns):
        for predicate in (condition, rule.where):
            if isinstance(predicate, Matches) and not predicate.meaning:
                _require_compiled(predicate.pattern, frame)
            if isinstance(predicate, Predicate):
                column = to_column(predicate, frame)
                _require_boolean(frame.select(column))
                _require_one_per_row(frame, column)
        if isinstance(condition, References):
            if isinstance(condition.parent, str):
                if not key:
                    raise DeclarationError('"self" needs a silver table with a key.')
                keys = frame.select(*map(col, key))
            else:
                keys = parent_keys(condition, read(condition.parent))
            columns = names.resolve(condition.columns, frame.columns, role="references")
            find_parents(frame, rule.name, columns, keys)
        elif isinstance(condition, Steady):
            measuring(frame, rule)
        elif not rule.on_rows:
            if isinstance(condition, Aggregate):
                _require_boolean(frame.groupBy(*map(col, condition.by)).agg(F.expr(condition.sql)))
            _ = findings(frame, rule, read, datetime.now(UTC).date()).schema


def _require_compiled(pattern: str, frame: DataFrame) -> None:
    """An engine compiles a pattern only when it meets a row."""
    text = F.col("id").cast("string")
    try:
        frame.sparkSession.range(1).select(text.rlike(portable(pattern))).collect()
    except ENGINE_ERRORS:
        raise DeclarationError(
            "the engine cannot compile the pattern. Shorten its repeats, and bound the size with "
            "length instead."
        ) from None


def _require_boolean(frame: DataFrame) -> None:
    found = frame.schema.fields[-1].dataType
    if not isinstance(found, BooleanType):
        raise DeclarationError(
            f"it gives {found.simpleString()}. Compare it, to give true or false."
        )


def _require_one_per_row(frame: DataFrame, column: Column) -> None:
    try:
        _ = frame.select(names.LOAD_DATE, column).schema
    except ENGINE_ERRORS:
        raise DeclarationError("it aggregates rows. Wrap it in ma.aggregate(...).") from None


@contextmanager
def _blaming(part: str, columns: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise DeclarationError(f"{part}: {explain(error, columns)}") from None
    except DeclarationError as error:
        raise DeclarationError(f"{part}: {error}") from None
