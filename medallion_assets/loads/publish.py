"""The last step of a load: to commit a unit, or to block the dates at fault."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from types import TracebackType
from typing import Any, Self

from medallion_assets.declarations.names import SOURCE_FILE
from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.results import LoadResult
from medallion_assets.declarations.tables import Table
from medallion_assets.errors import ConflictError, HeldBackError
from medallion_assets.lakehouse.results_log import record_results
from medallion_assets.loads.audit import Audit
from medallion_assets.loads.blocks import Block, BlockKind
from medallion_assets.loads.failures import cause_of, stopped_by
from medallion_assets.loads.plan import Blame, Request, Unit, blame
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import discreetly, masked, sensitivity_version
from medallion_assets.loads.steps import CompiledTable, Merged


@dataclass(frozen=True)
class Outcome:
    """The results of the dates that are settled, and the requests for those that are not."""

    results: Sequence[LoadResult] = ()
    again: Sequence[Request] = ()


@contextmanager
def explained(table: Table, run: Run) -> Iterator[None]:
    """Errors leave it in plain words, and with no sensitive value."""
    with run.lakehouse.explained(), declaring(table.asset, table.origin), discreetly(table, run):
        yield


def stopped(table: Table, dates: Sequence[date], error: BaseException) -> list[LoadResult]:
    above = error.table if isinstance(error, HeldBackError) else None
    result = LoadResult(
        asset=table.asset, load_date=date.min, error=cause_of(error), held_back_by=above
    )
    return [replace(result, load_date=day, repeats=day != dates[-1]) for day in dates]


class Attempt:
    """One try at one request. Its last date is blocked from the start, in case of a kill.

    An error ends the try with an `outcome` too, unless another try might do better.
    """

    def __init__(self, table: CompiledTable[Any], request: Request) -> None:
        self._table, self._request, self._run = table, request, table.run
        self._sensitivity = sensitivity_version(table.table, table.run)
        self._unfinished = set(request.dates[-1:])
        self.unit: Unit | None = None
        self.outcome = Outcome()

    def __enter__(self) -> Self:
        for day in self._unfinished:
            versions = self._table.versions(day, {*self._request.dates})
            self._table.blocks.set(day, Block.unfinished(**versions))
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if error and (isinstance(error, ConflictError) or not isinstance(error, Exception)):
            return False
        with suppress(*([OSError] if error else [])):  # the disk may be full
            if error:
                self._block_for(error)
            for day in self._unfinished:  # its turn is still to come
                self._table.blocks.restore(day, self._table.blocked.get(day))
        return True

    def publish_or_block(self, unit: Unit, merged: Merged, audit: Audit) -> None:
        table = self._table
        audit.results = {day: masked(r, table.table, self._run) for day, r in audit.results.items()}
        if audit.failing:
            blocked, again = blame(unit, table.input.sizes(), audit.faulty)
            results = [self._block(day, blocked, unit, audit) for day in sorted(blocked)]
            table.show_rejected(merged, audit, blocked)
            record_results(self._run.lakehouse, self._run.id, results)
        else:
            table.commit(unit, merged)
            # A date that is blocked may yet be judged again, on the input that it had before.
            still_blocked = table.blocked.keys() - unit.taking
            results = [r for day, r in audit.results.items() if day not in still_blocked]
            record_results(self._run.lakehouse, self._run.id, results)
            for day in unit.taking & {*table.blocked, *self._unfinished}:
                table.blocks.lift(day)
            self._unfinished, again = set(), []
        self.outcome = Outcome([_public(each, unit) for each in results], again)

    def _block(self, day: date, blocked: Set[date], unit: Unit, audit: Audit) -> LoadResult:
        """`day` is at fault, or waits behind those that are, or shares a fault of the table."""
        faulty = audit.faulty
        together = () if faulty else sorted(blocked)
        at_fault = [day] if day in faulty else sorted(faulty) or [unit.lead]
        failing = [audit.results[each] for each in at_fault]
        failures = [result for each in failing for result in each.failures]
        paths = (sample.get(SOURCE_FILE) for result in failures for sample in result.samples)
        block = Block(
            cause=stopped_by(failing, together),
            kind=BlockKind.CHECK,
            sensitivity=self._sensitivity,
            checks=tuple(dict.fromkeys(result.check.name for result in failures)),
            files=tuple(dict.fromkeys(filter(None, paths))),
            behind=() if day in faulty else tuple(sorted(faulty)),
            together=tuple(together),
        )
        facts = self._table.explain(unit, audit, day, block)
        self._set(day, block.model_copy(update=facts | self._table.versions(day, unit.taking)))
        return replace(audit.results[day], error=block.cause)

    def _block_for(self, error: BaseException) -> None:
        table = self._table
        blocked, again = Blame(set(self._request.dates))
        if self.unit:
            blocked, again = blame(self.unit, table.input.sizes(), set(), raised=True)
        try:
            with explained(table.table, self._run):
                raise error
        except Exception as plain:
            self.outcome = Outcome(stopped(table.table, sorted(blocked), plain), again)
        for each in self.outcome.results:
            facts = {
                "cause": each.error,
                "sensitivity": self._sensitivity,
                "together": sorted(blocked),
            }
            versions = table.versions(each.load_date, blocked)
            self._set(each.load_date, Block.model_validate(facts | versions))

    def _set(self, day: date, block: Block) -> None:
        self._table.blocks.set(day, block)
        self._unfinished.discard(day)


def _public(load: LoadResult, unit: Unit) -> LoadResult:
    """Without the measurements that only a private log may hold."""
    results = (replace(each, measured=None) if each.private else each for each in load.results)
    return replace(load, results=tuple(results), repeats=load.load_date != unit.lead)
