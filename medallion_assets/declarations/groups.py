"""The group in which Dagster draws each asset."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from medallion_assets.declarations.dashboard import QUALITY_REPORT
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Gold, Silver, Table


def asset_groups(project: Project) -> dict[str, str]:
    """By asset key. A quarantine and a dashboard follow their table, and the quality report all
    the tables. An asset that is left with no group is in its layer's."""
    of_table = _table_groups(project.tables)
    groups = {
        asset: of_table.get(table)
        for table in project.tables
        for asset in filter(None, (table.asset, table.quarantine))
    }
    shared = set(groups.values())
    groups[QUALITY_REPORT] = shared.pop() if len(shared) == 1 else None
    groups |= {each.asset: of_table.get(each.table) for each in project.dashboards}
    return {asset: group or asset.split("/")[0] for asset, group in groups.items()}


def _table_groups(tables: Sequence[Table]) -> dict[Table, str]:
    """A table that names none follows those it is made from, or else those it feeds."""
    groups = {table: table.group for table in tables if table.group}
    made_from = {table: _made_from(table) for table in tables}
    feeds = defaultdict(list)
    for table in tables:
        for parent in table.upstream:
            feeds[parent].append(table)

    def follow(order: Sequence[Table], neighbours: Mapping[Table, Sequence[Table]]) -> None:
        for table in order:
            around = {groups[each] for each in neighbours[table] if each in groups}
            if len(around) == 1:
                groups.setdefault(table, *around)

    follow(tables, made_from)
    follow(tables[::-1], feeds)
    follow(tables, made_from)  # the other readers of what has just joined a group
    return groups


def _made_from(table: Table) -> Sequence[Table]:
    """Its inputs, without the tables that its rules consult: those are often another pipeline's."""
    if isinstance(table, Silver):
        return [table.source]
    return table.inputs if isinstance(table, Gold) else []
