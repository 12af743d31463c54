"""Whether a function may be given several load dates at once, one at a time, or not at all."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from functools import cached_property

from pyspark.sql import DataFrame

from medallion_assets.declarations.python_logic import python_logic
from medallion_assets.declarations.tables import Gold
from medallion_assets.engine.plans.dates import date_use, traced
from medallion_assets.engine.plans.digest import request_of
from medallion_assets.engine.plans.request import Request, as_input
from medallion_assets.errors import DeclarationError
from medallion_assets.quality.gold_rows import compute, has_load_date


class MixedDatesError(DeclarationError):
    def __init__(self, how: str) -> None:
        super().__init__(
            "under per_load=True the answer for a load date must come from that date's rows "
            f"alone, but {how}. Drop per_load, and the table is computed whole."
        )


def marked_result(table: Gold, inputs: Sequence[DataFrame]) -> DataFrame:
    """The function's result, with its inputs marked so that its plan can be read."""
    return compute(table, [as_input(each, position) for position, each in enumerate(inputs)])


class Trial:
    """A `per_load` function, called on the rows of one load date to see what it does."""

    def __init__(self, table: Gold, inputs: Sequence[DataFrame]) -> None:
        self._table = table
        self._first, *self._others = inputs
        self.result = marked_result(table, [traced(self._first), *self._others])

    @cached_property
    def request(self) -> Request:
        return request_of(self.result)

    @cached_property
    def reads_rows(self) -> bool:
        """A function that looks at its first input's rows asks for another plan if it has none."""
        return self._asked_of_no_rows() != self.request.digest

    def require_dates_apart(self) -> bool:
        """Refuses a function that mixes load dates. True if it may be given several at once."""
        if not has_load_date(self.result):  # it is the answer for whichever date it is given
            return False
        use = date_use(self.result)
        if use.mixes:
            raise MixedDatesError(use.mixes)
        if not use.apart and self._gives_rows_for_none():
            raise MixedDatesError(
                "it gives rows that come from no row of its first input, as an outer join does"
            )
        if not use.apart or not self.reads_rows:
            return use.apart
        if "isEmpty" in self._names:  # a guard, which one date at a time never meets
            return False
        self._refuse_reading_rows()
        return True

    def require_same_plan(self, result: DataFrame) -> None:
        """`result` is the `marked_result` of other load dates."""
        if request_of(result).digest != self.request.digest:
            self._refuse_reading_rows()

    def _refuse_reading_rows(self) -> None:
        # A pivot's new columns make all dates stale, and so does a plan that is never the same.
        steady = self.request.complete and self._asked_of_no_rows() == self._asked_of_no_rows()
        if steady and "pivot" not in self._names:
            raise MixedDatesError("it reads a value from its first input, as first() or count() do")

    @cached_property
    def _names(self) -> frozenset[str]:
        return python_logic(self._table.function, surroundings=False).names

    # The function need not work on no rows, so in these two a fault is an answer like any other.

    def _asked_of_no_rows(self) -> str | None:
        with suppress(Exception):
            return request_of(self._on_no_rows()).digest
        return None

    def _gives_rows_for_none(self) -> bool:
        with suppress(Exception):
            return not self._on_no_rows().isEmpty()
        return False

    def _on_no_rows(self) -> DataFrame:
        with redirect_stdout(io.StringIO()):
            return marked_result(self._table, [self._first.limit(0), *self._others])
