"""Our tables among the assets of their code location."""

from collections.abc import Collection

import dagster as dg

from medallion_assets.declarations.checks import checks_of
from medallion_assets.declarations.names import suggestion
from medallion_assets.declarations.project import Project
from medallion_assets.declarations.tables import Table
from medallion_assets.errors import MedallionError
from medallion_assets.orchestration.reports import REPORTS
from medallion_assets.orchestration.runtime import keys_of

Keys = set[dg.AssetKey]


class Graph:
    """Unless it is `with_users_assets`, nothing of the user's lies below a table."""

    def __init__(
        self, project: Project, repository: dg.RepositoryDefinition, *, with_users_assets: bool
    ) -> None:
        self.repository = repository
        self.ours = set(keys_of(project.tables))
        self._project = project
        self._assets = repository.asset_graph
        self._with_users_assets = with_users_assets

    def select(self, selection: str | None) -> Keys:
        """Dagster's selection syntax. With none, all declared tables. Never a report."""
        if selection is None:
            return self.ours
        try:
            keys = set(dg.AssetSelection.from_coercible(selection.split(",")).resolve(self._assets))
        except Exception:  # Dagster's parsers raise several unrelated types
            keys = set()
        if not keys:
            hint = suggestion(selection, [table.asset for table in self._project.tables])
            raise MedallionError(f'--select "{selection}" matches no asset. {hint}')
        if not (keys := keys - self._reports()):
            raise MedallionError(
                f'"{selection}" loads nothing. Build reports with `medallion report`.'
            )
        return keys

    def tables_among(self, keys: Collection[dg.AssetKey]) -> list[Table]:
        return [t for t in self._project.tables if any(key in keys for key in keys_of([t]))]

    def downstream(self, tables: Collection[Table]) -> Keys:
        selection = dg.AssetSelection.assets(*keys_of(tables)).downstream()
        keys = set(selection.resolve(self._assets)) - self._reports()
        return keys if self._with_users_assets else keys & self.ours

    def users_checks(self, keys: Collection[dg.AssetKey]) -> set[dg.AssetCheckKey]:
        ours = {(t.asset, check.name) for t in self._project.tables for check in checks_of(t)}
        return {
            check
            for check in self._assets.asset_check_keys
            if check.asset_key in keys
            and (check.asset_key.to_user_string(), check.name) not in ours
        }

    def is_blocking(self, check: dg.AssetCheckKey) -> bool:
        return bool(self._assets.get_check_spec(check).blocking)

    def _reports(self) -> Keys:
        """With users' assets that are made from them."""
        return set(REPORTS.downstream().resolve(self._assets))
