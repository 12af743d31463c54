"""Declares a dashboard over one table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from medallion_assets.declarations.names import require_identifier
from medallion_assets.declarations.origin import caller, declaring
from medallion_assets.declarations.tables import Gold, Silver, Table
from medallion_assets.errors import DeclarationError

QUALITY_REPORT = "report/quality"


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    sum: str
    by: str | None
    per: str | None


@dataclass(frozen=True, kw_only=True)
class Dashboard:
    """`cards` holds each card's title and the column that it counts."""

    name: str
    table: Silver | Gold
    title: str
    date: str
    cards: tuple[tuple[str, str], ...]
    charts: tuple[Chart, ...]
    origin: str

    @property
    def asset(self) -> str:
        return f"report/{self.name}"


def chart(title: str, *, sum: str, by: str | None = None, per: str | None = None) -> Chart:
    """A line over the dashboard's dates, or with `by`, bars.

    Args:
        title: Its heading.
        sum: The numeric column to add up.
        by: The column with a bar for each value, largest first.
        per: Divides each point of a line by the number of this column's distinct values.
    """
    with declaring(f'chart "{title}"', caller()):
        _require_text(title, sum, *(each for each in (by, per) if each is not None))
        if by and per:
            raise DeclarationError("by= makes bars, and per= is for a line. Give one of them.")
    return Chart(title=title, sum=sum, by=by, per=per)


def dashboard(
    name: str,
    table: Silver | Gold,
    *,
    date: str,
    cards: Mapping[str, str] | None = None,
    charts: Sequence[Chart] = (),
    title: str | None = None,
) -> Dashboard:
    """Declares the page `report/NAME`, for `build_definitions(dashboards=[...])`.

    Args:
        name: The name of the asset and of its file.
        table: The silver or gold table to show.
        date: The date or timestamp column that the page filters by. A timestamp belongs to its
            day in the project's `timezone`.
        cards: Each card's title, and the column whose distinct values it counts.
        charts: What `ma.chart` returns.
        title: The page's heading, if not its name.
    """
    origin, cards = caller(), cards or {}
    with declaring(f"report/{name}", origin):
        require_identifier(name, role="dashboard")
        if not isinstance(table, Silver | Gold):
            raise DeclarationError("its table is a value that ma.silver or @ma.gold gave.")
        if not isinstance(cards, Mapping):
            raise DeclarationError('cards= maps titles to columns, as in {"Orders": "order_id"}.')
        if not isinstance(charts, Sequence) or not all(isinstance(c, Chart) for c in charts):
            raise DeclarationError("charts= is a list of what ma.chart returns.")
        if not cards and not charts:
            raise DeclarationError("it shows nothing. Give cards= or charts=.")
        _require_text(date, *cards, *cards.values())
    return Dashboard(
        name=name,
        table=table,
        title=title or name.replace("_", " ").capitalize(),
        date=date,
        cards=tuple(cards.items()),
        charts=tuple(charts),
        origin=origin,
    )


def dashboards_of(tables: Sequence[Table], given: Iterable[Dashboard]) -> list[Dashboard]:
    """The dashboards, if each has a name of its own and a table of the project."""
    dashboards: list[Dashboard] = [given] if isinstance(given, Dashboard) else list(given)
    taken = {QUALITY_REPORT}
    for each in dashboards:
        if not isinstance(each, Dashboard):
            raise DeclarationError("dashboards= is a list of what ma.dashboard returns.")
        with declaring(each.asset, each.origin):
            if each.asset.lower() in taken:
                raise DeclarationError("another report has this name. Rename the dashboard.")
            if each.table not in tables:
                raise DeclarationError(f"add {each.table.asset} to build_definitions' tables.")
        taken.add(each.asset.lower())
    return dashboards


def _require_text(*values: object) -> None:
    for value in values:
        if not isinstance(value, str) or not value:
            raise DeclarationError(f"titles and column names are text, and {value!r} is neither.")
