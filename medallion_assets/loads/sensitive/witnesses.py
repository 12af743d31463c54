"""Tells an ordinary value of a column from one that slipped there, by the rows that have it too."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, DateType, NumericType, StringType, StructType

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.expressions import col, union
from medallion_assets.lakehouse.logs import scan
from medallion_assets.loads.pinned import PinnedTables
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive.grading import Grading
from medallion_assets.loads.sensitive_cells import places_behind
from medallion_assets.quality.judge import judge
from medallion_assets.quality.silver_rows import PASS
from medallion_assets.quality.visibility import Grade

_FEWEST_ROWS = 2  # one of them may be the very row that is shown
_MOST_ROWS_READ = 200_000
_PLAIN = (StringType, NumericType, DateType, BooleanType)


def attested(
    table: Silver | Gold, wanted: Mapping[str, Collection[str]], run: Run
) -> set[tuple[str, str]]:
    """Of the `wanted` texts of each column, those that several rows of silver have unwarned."""
    askers: defaultdict[Silver, list[tuple[str, str]]] = defaultdict(list)
    for name in wanted:
        for silver, column in Grading.of(run).witnesses(table, name):
            askers[silver].append((name, column.casefold()))
    counts: Counter[tuple[str, str]] = Counter()
    for silver, asked in askers.items():
        stored = run.lakehouse.open(silver.asset, rebuilding=run.full_refresh)
        plain = {f.name.casefold(): f.name for f in stored.schema if isinstance(f.dataType, _PLAIN)}
        pairs = [(name, plain[column]) for name, column in asked if column in plain]
        if not pairs or not stored.delta or stored.damage:
            continue
        read, columns = 0, list({column for _, column in pairs})
        clean = f"{names.QUALITY_STATUS} = '{PASS}'"
        for batch in scan(stored.delta, columns=columns, predicate=clean):
            for name, column in pairs:
                texts = batch[column].cast(pa.string())
                found = texts.filter(pc.is_in(texts, pa.array(list(wanted[name]), pa.string())))
                counts.update((name, text) for text in found.to_pylist())
            if (read := read + batch.num_rows) >= _MOST_ROWS_READ:
                break
    return {each for each, count in counts.items() if count >= _FEWEST_ROWS}


def with_shown_text(
    rows: DataFrame, table: Silver | Gold, name: str, alias: str, run: Run
) -> DataFrame:
    """Adds the column `name` as text, with the mask for a value that only warned rows have.

    `rows` are the table's published ones.
    """
    visibility, text = Grading.of(run).stored(table), col(name).cast("string")
    shown = visibility.quote(name, text, attested=True)
    if visibility.grade(name) == Grade.DOUBTFUL:
        rows = rows.join(_unwarned(table, name, alias, run).distinct(), text == col(alias), "left")
        shown = F.when(col(alias).isNotNull(), shown).otherwise(visibility.quote(name, text))
    return rows.withColumn(alias, shown)


def _unwarned(table: Silver | Gold, name: str, alias: str, run: Run) -> DataFrame:
    """The texts of a column that have come from silver to here with no warning on the way."""
    pinned, grading = PinnedTables(run), Grading.of(run)
    stored, text = pinned.stored(table), col(name).cast("string").alias(alias)
    if not stored.exists or not grading.witnesses(table, name):
        return run.lakehouse.empty(StructType().add(alias, "string"))
    if isinstance(table, Silver):
        return stored.read().where(col(names.QUALITY_STATUS) == PASS).select(text)
    places = places_behind(table, grading.origin(table, name))
    above = union(_unwarned(*place, alias, run) for place in places)
    if not (warnings := [rule for rule in table.rules if rule.on_rows and not rule.rejects]):
        return above
    judged = judge(stored.read(), warnings, pinned.parents(table))
    return judged.where(F.size(names.RULES) == 0).select(text).join(above, alias, "left_semi")
