"""Tells an ordinary value of a column from one that slipped there, by the rows that have it too."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, DateType, NumericType, StringType

from medallion_assets.declarations import names
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.lakehouse.logs import scan
from medallion_assets.layers.run import Run
from medallion_assets.layers.sensitive.grading import Grading
from medallion_assets.quality.frames import col, union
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
        clean = f"{names.QUALITY_STATUS} = 'PASS'"
        for batch in scan(stored.delta, columns=columns, predicate=clean):
            for name, column in pairs:
                texts = batch[column].cast(pa.string())
                found = texts.filter(pc.is_in(texts, pa.array(list(wanted[name]), pa.string())))
                counts.update((name, text) for text in found.to_pylist())
            if (read := read + batch.num_rows) >= _MOST_ROWS_READ:
                break
    return {each for each, count in counts.items() if count >= _FEWEST_ROWS}


def with_labels(
    rows: DataFrame, table: Silver | Gold, labels: Mapping[str, str], run: Run
) -> DataFrame:
    """Adds a text column for each of `labels`: the value, or the mask if only warned rows have it.

    `rows` are the table's published ones, and `labels` gives each column's new name.
    """
    grading = Grading.of(run)
    visibility = grading.stored(table)
    for name, label in labels.items():
        text = col(name).cast("string")
        shown = visibility.quote(name, text, attested=True)
        if visibility.grade(name) == Grade.DOUBTFUL:
            clean = [
                stored.read().where(col(names.QUALITY_STATUS) == "PASS").select(_as(column, label))
                for silver, column in grading.witnesses(table, name)
                if (stored := run.lakehouse.open(silver.asset)).exists
            ]
            known = union(clean).distinct() if clean else rows.limit(0).select(_as(name, label))
            rows = rows.join(known, text == col(label), "left")
            shown = F.when(col(label).isNotNull(), shown).otherwise(visibility.quote(name, text))
        rows = rows.withColumn(label, shown)
    return rows


def _as(name: str, label: str) -> Column:
    return col(name).cast("string").alias(label)
