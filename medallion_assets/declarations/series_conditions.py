"""Built-in conditions on how a table's values lie, and how they move from load to load."""

from dataclasses import dataclass

from medallion_assets.declarations.conditions import TableCondition, per
from medallion_assets.declarations.names import Names, as_tuple
from medallion_assets.declarations.values import require_count, require_number, require_text
from medallion_assets.errors import DeclarationError


@dataclass(frozen=True)
class NoOutliers(TableCondition):
    column: str
    deviations: float

    def __str__(self) -> str:
        return f"{self.column} is within {self.deviations:g} deviations of its median"


@dataclass(frozen=True)
class Fresh(TableCondition):
    column: str
    hours: float

    def __str__(self) -> str:
        return f"the newest {self.column} is at most {self.hours:g} hours old"


@dataclass(frozen=True)
class NoGaps(TableCondition):
    column: str
    step: int
    by: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} has no step over {self.step}{per(self.by)}"


@dataclass(frozen=True)
class Steady(TableCondition):
    measure: str
    within: float
    loads: int

    def __str__(self) -> str:
        earlier = "load" if self.loads == 1 else f"{self.loads} loads"
        return f"{self.measure} is within {self.within * 100:g}% of the last {earlier}"


def no_outliers(column: str, *, deviations: float = 3.5) -> NoOutliers:
    """No number of the load lies further from the table's median than `deviations`.

    The deviation is estimated from the median one, so that outliers do not hide each other.
    """
    limit = require_number(deviations, "deviations")
    if not limit:
        raise DeclarationError("deviations must be over 0. The usual limit is 3.5.")
    return NoOutliers(require_text(column, "column"), limit)


def fresh(column: str, *, days: float | None = None, hours: float | None = None) -> Fresh:
    """The table's newest date or timestamp is at most this old at the end of the load date."""
    if days is None and hours is None:
        raise DeclarationError("fresh needs the greatest age. Give days, hours or both.")
    age = 24 * require_number(days or 0, "days") + require_number(hours or 0, "hours")
    return Fresh(require_text(column, "column"), age)


def no_gaps(column: str, *, step: int = 1, by: Names | None = None) -> NoGaps:
    """Sorted whole numbers, or days, are at most `step` apart, within each group of `by`."""
    widest = require_count(step, "step", least=1)
    return NoGaps(require_text(column, "column"), widest, as_tuple(by))


def steady(measure: str = "count(*)", *, within: float = 0.5, loads: int = 1) -> Steady:
    """An aggregate of a load's rows stays near that of earlier loads.

    Args:
        measure: A numeric aggregate, such as `sum(amount)`. NULL counts as 0.
        within: The largest change that passes, as a share: 0.2 for 20% either way.
        loads: How many of the latest earlier loads to compare with, by their median.
    """
    return Steady(
        require_text(measure, "measure").strip(),
        require_number(within, "within"),
        require_count(loads, "loads", least=1),
    )
