"""Runs a declaration on no rows, to learn its schema and to find its mistakes."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from medallion_assets.declarations import names
from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.errors import ENGINE_ERRORS
from medallion_assets.errors import DeclarationError, LoadError
from medallion_assets.loads.discretion import discreetly
from medallion_assets.loads.per_load import MixedDatesError, Trial
from medallion_assets.loads.rule_checks import blaming, check_rule
from medallion_assets.loads.run import Run
from medallion_assets.quality import silver_rows
from medallion_assets.quality.gold_rows import compute, require_storable, stamped
from medallion_assets.quality.parsing.inferred_formats import InferredFormats
from medallion_assets.quality.parsing.parse_columns import parse_columns
from medallion_assets.quality.silver_rows import no_arrivals
from medallion_assets.quality.transform import transform, value_columns


def schema_of(table: Silver | Gold, run: Run) -> StructType | None:
    """What the table would hold, or None if only data can tell. A mistake in it is raised."""
    if table not in run.schemas:
        for each in table.upstream:  # first, so that a mistake is blamed on its own table
            if isinstance(each, Silver | Gold):
                schema_of(each, run)
        with declaring(table.asset, table.origin):
            with discreetly(table, run, DeclarationError):
                schema = _silver(table, run) if isinstance(table, Silver) else _gold(table, run)
            if schema:
                names.resolve(table.shown, schema.names, role="shown=")
        run.schemas[table] = schema and schema.toNullable()
    return run.schemas[table]


def no_rows(table: Silver | Gold, run: Run) -> DataFrame:
    if (schema := schema_of(table, run)) is None:
        raise LoadError(f"{table.asset} has not been loaded yet. Materialise it first.")
    return run.lakehouse.empty(schema)


def no_typed_rows(table: Silver, run: Run) -> DataFrame:
    """What the table's transform is given."""
    return parse_columns(no_arrivals(table, run.lakehouse.spark), table, InferredFormats())


def _silver(table: Silver, run: Run) -> StructType:
    with blaming("columns="):
        typed = no_typed_rows(table, run)
    with blaming("transform=", [column.name for column in table.columns]):
        rows = transform(typed, table)
        values = value_columns(rows)
    require_storable(rows)
    key = names.resolve(table.key, values, role="key=")
    names.resolve(table.sequence_by, values, role="sequence_by=")
    # A bare frame, or the engine would analyse all the typing again for each rule.
    fields = [rows.schema[name] for name in (*values, names.ROW_ID, names.LOAD_DATE)]
    visible = run.lakehouse.empty(StructType(fields))
    for rule in table.rules:
        check_rule(rule, visible, partial(no_rows, run=run), key)
    unjudged = silver_rows.judge_rows(rows, replace(table, rules=()), {}, datetime.now(UTC))
    return silver_rows.as_stored(unjudged, table).schema


def _gold(table: Gold, run: Run) -> StructType | None:
    """None for a function whose columns cannot be known without data."""
    if table.per_load and all(schema_of(each, run) for each in table.inputs):
        _try_per_load(table, run)
    pivots = "pivot" in python_logic(table.function, surroundings=False).names
    if pivots or any(schema_of(each, run) is None for each in table.upstream):
        return None
    inputs = [no_rows(each, run) for each in table.inputs]
    with blaming("the function", [name for frame in inputs for name in frame.columns]):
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
        check_rule(rule, visible, partial(no_rows, run=run), ())
    return result.schema


def _try_per_load(table: Gold, run: Run) -> None:
    """On one row of NULLs for each input. The load tries again, on the real rows."""
    one_row = run.lakehouse.spark.range(1)
    inputs = [
        one_row.select(*(F.lit(None).cast(f.dataType).alias(f.name) for f in schema))
        for each in table.inputs
        if (schema := schema_of(each, run))
    ]
    try:
        with redirect_stdout(io.StringIO()):
            Trial(table, inputs).require_dates_apart()
    except MixedDatesError:
        raise
    except Exception:  # the function need not cope with such a row
        return
