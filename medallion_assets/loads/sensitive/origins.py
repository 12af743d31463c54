"""What the columns of a table are made from, found by calling its function on no rows."""

from collections.abc import Iterator
from contextlib import suppress
from types import CodeType

from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.muting import muted
from medallion_assets.engine.plans.lineage import UNKNOWN, Origin, followed, lineage
from medallion_assets.loads.compile import no_rows, no_typed_rows
from medallion_assets.loads.run import Run
from medallion_assets.quality.gold_rows import compute
from medallion_assets.quality.tracking.carrier import Journey
from medallion_assets.quality.tracking.frame_steps import ACTIONS
from medallion_assets.quality.tracking.overrides import overridden
from medallion_assets.quality.transform import fetches_rows, transform, value_columns


def origins_of(table: Silver | Gold, run: Run) -> dict[str, Origin]:
    """By name in lower case. A column that is not listed may take its name from a value."""
    with suppress(Exception), muted():  # a fault is for the table's own load to report
        found = _of_silver(table, run) if isinstance(table, Silver) else _of_gold(table, run)
        return {name.casefold(): origin for name, origin in found.items()}
    function = table.function if isinstance(table, Gold) else table.transform
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    return {text.casefold(): UNKNOWN for text in _texts(code)} if code else {}


def _of_silver(table: Silver, run: Run) -> dict[str, Origin]:
    blank = run.lakehouse.empty(no_typed_rows(table, run).schema)
    # A function that looks at rows may ask for another plan when there are some.
    fetches = fetches_rows(blank, table)
    rows = transform(followed(blank, 0), table)
    found = lineage(rows, [blank.columns])
    return {name: UNKNOWN if fetches else found[name] for name in value_columns(rows)}


def _of_gold(table: Gold, run: Run) -> dict[str, Origin]:
    blanks = [no_rows(each, run) for each in table.inputs]
    inputs = [followed(blank, position) for position, blank in enumerate(blanks)]
    with overridden({type(inputs[0]): ACTIONS}, journey := Journey()):
        result = compute(table, inputs)
    if journey.actions:
        return dict.fromkeys(result.columns, UNKNOWN)
    return lineage(result, [blank.columns for blank in blanks])


def _texts(code: CodeType) -> Iterator[str]:
    """A name that the code spells came from no row."""
    for constant in code.co_consts:
        for each in constant if isinstance(constant, tuple) else [constant]:
            if isinstance(each, CodeType):
                yield from _texts(each)
            elif isinstance(each, str):
                yield each
