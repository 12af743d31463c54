"""Jobs over the declared tables. A run loads one date, or those of a backfill."""

from typing import Any

from medallion_assets.declarations.project import Project, with_upstream
from medallion_assets.declarations.tables import Gold
from medallion_assets.orchestration.runtime import keys_of, our_asset_job


def load_all_job(project: Project) -> Any:
    return our_asset_job(
        "load_all", selection=keys_of(project.tables), description="Loads every table."
    )


def gold_jobs(project: Project) -> list[Any]:
    return [
        our_asset_job(
            f"{table.name}_job",
            selection=keys_of(with_upstream([table])),
            description=f"Loads {table.asset} and all that it is made from.",
        )
        for table in project.tables
        if isinstance(table, Gold)
    ]
