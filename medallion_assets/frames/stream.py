"""`ma.write_stream`: the same rules on each micro-batch, written exactly once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pydantic import BaseModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.streaming.query import StreamingQuery

from medallion_assets.declarations import names
from medallion_assets.declarations.rules import Rule, RulesLike, flatten
from medallion_assets.declarations.series_conditions import Steady
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.engine.session import configure, require_streams
from medallion_assets.errors import DeclarationError, LoadError
from medallion_assets.frames.check import judge_frame, split
from medallion_assets.frames.sensitive import frame_errors, frame_visibility, masked_frame
from medallion_assets.lakehouse import publish
from medallion_assets.lakehouse.lakehouse import Lakehouse
from medallion_assets.lakehouse.results_log import record_results
from medallion_assets.lakehouse.store import private_folder
from medallion_assets.lakehouse.stored_table import StoredTable
from medallion_assets.loads.audit import audit_rules
from medallion_assets.loads.failures import stopped_by
from medallion_assets.quality.gold_rows import require_storable
from medallion_assets.quality.visibility import EVERYTHING
from medallion_assets.settings import Settings


class StreamState(BaseModel, frozen=True):
    """The query that writes the table, and the last micro-batch that it committed there."""

    stream: str
    batch: int


def write_stream(
    frame: DataFrame, name: str, rules: RulesLike, *, trigger: dict[str, Any] | None = None
) -> StreamingQuery:
    """Starts a query that appends to `silver/NAME`, `quarantine/NAME` and `quality/results`.

    A broken fail rule stops the query with nothing of that micro-batch in silver. The checkpoint
    is kept in the lakehouse, so the same call resumes it.

    Args:
        frame: A streaming DataFrame, on Apache Spark.
        name: A name that no declared table has.
        rules: As for `ma.check`. Tables that they name are read from the lakehouse.
        trigger: The arguments of Spark's `trigger`, such as `{"availableNow": True}`.
    """
    names.require_identifier(name, role="table")
    if not frame.isStreaming:
        raise DeclarationError("ma.write_stream takes a stream. For a batch, use ma.check.")
    listed = flatten(rules)
    if any(isinstance(rule.condition, Steady) for rule in listed):
        raise DeclarationError("ma.steady compares whole loads, and a stream has none. Remove it.")
    require_streams(frame.sparkSession)
    settings = replace(Settings.from_environment(), engine="spark")
    lakehouse = Lakehouse(settings, frame.sparkSession)
    configure(frame.sparkSession, settings.engine)
    writer = _BatchWriter(name, listed, replace(settings, lakehouse=lakehouse.root.url()))
    blank = writer.stamped(lakehouse.empty(frame.schema))
    read = partial(_rows_of, lakehouse=lakehouse)
    require_storable(judge_frame(blank, writer.rules, read, EVERYTHING))

    query = frame.writeStream.foreachBatch(writer.write).queryName(writer.asset)
    query = query.option("checkpointLocation", lakehouse.engine_url(writer.checkpoint))
    return (query.trigger(**trigger) if trigger else query).start()


@dataclass(frozen=True)
class _BatchWriter:
    name: str
    rules: Sequence[Rule]
    settings: Settings

    @property
    def asset(self) -> str:
        return f"silver/{self.name}"

    @property
    def checkpoint(self) -> str:
        return f"{private_folder(self.asset)}/checkpoint"

    def stamped(self, batch: DataFrame) -> DataFrame:
        now = datetime.now(UTC)
        return batch.withColumns(
            {names.PROCESSED_AT: F.lit(now), names.LOAD_DATE: F.lit(now.date())}
        )

    def write(self, batch: DataFrame, number: int) -> None:
        """Silver commits last. A micro-batch that it lacks is written anew everywhere."""
        lakehouse = Lakehouse(self.settings, batch.sparkSession)
        query = json.loads(lakehouse.root.read(f"{self.checkpoint}/metadata"))["id"]
        state = StreamState(stream=query, batch=number)
        withheld = frame_errors(self.rules, batch.columns)
        with lakehouse.explained(), withheld, lakehouse.writing(self.asset) as stage:
            silver, quarantine = map(lakehouse.open, (self.asset, f"quarantine/{self.name}"))
            if _last_batch(silver, query) >= number:
                batch.write.format("noop").mode("overwrite").save()  # stateful operators must run
                return

            rows, read = self.stamped(batch), partial(_rows_of, lakehouse=lakehouse)
            visibility = frame_visibility(rows.columns, self.rules)
            judged = stage.write(judge_frame(rows, self.rules, read, visibility))
            kept, rejected = (stage.write(each, on=judged.rows) for each in split(judged.frame))
            whole = publish.Change(silver, kept, kept.rows.keys()).result()
            day = max(judged.rows, default=datetime.now(UTC).date())
            audit = audit_rules(
                self.asset, judged.frame, self.rules, dates=[day], whole=whole, read=read
            )
            load = masked_frame(audit.results[day], self.rules, visibility)

            again = _last_batch(quarantine, query) == number
            publish.append(quarantine, rejected, state, instead_of_last=again)
            run_id = f"{query}/{number}"
            if load.failures:
                record_results(lakehouse, run_id, [load])
                raise LoadError(f"{self.asset} stopped at batch {number}. {stopped_by([load])}")
            record_results(lakehouse, run_id, [load], once=(f"medallion.stream.{query}", number))
            publish.append(silver, kept, state)


def _last_batch(table: StoredTable, query: str) -> int:
    if not table.state:
        return -1
    if table.state.get("stream") != query:
        raise LoadError(
            f"{table.asset} was written by a declared table, or under a checkpoint that is gone, "
            "so rows could be doubled. Choose another name, or delete it and its quarantine."
        )
    return StreamState.model_validate(table.state).batch


def _rows_of(table: Silver | Gold, lakehouse: Lakehouse) -> DataFrame:
    stored = lakehouse.open(table.asset)
    if not stored.exists:
        raise LoadError(f"{table.asset} has not been loaded yet. Materialise it first.")
    return stored.read()
