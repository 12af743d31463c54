"""The quality report and each dashboard as a Dagster asset. No load builds them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from medallion_assets.declarations.dashboard import QUALITY_REPORT, Dashboard
from medallion_assets.declarations.project import Project
from medallion_assets.loads.run import Run
from medallion_assets.operations.pages import write_page
from medallion_assets.orchestration.runtime import (
    RESOURCE,
    RESOURCES,
    Runtime,
    asset_key,
    keys_of,
    our_asset_job,
    plain_failures,
)

REPORTS_JOB = "build_reports"
_TAG = "medallion/report"
REPORTS = dg.AssetSelection.tag(_TAG, "")


def report_assets(project: Project, groups: Mapping[str, str]) -> list[dg.AssetsDefinition]:
    about = "Whether the data is fine now, and if not, where."
    return [
        _report_asset(QUALITY_REPORT, groups, about, keys_of(project.tables), _quality_page),
        *(
            _report_asset(
                each.asset,
                groups,
                f"A dashboard of {each.table.asset}.",
                [asset_key(each.table.asset)],
                partial(_dashboard_page, each),
            )
            for each in project.dashboards
        ),
    ]


def reports_job() -> Any:
    return our_asset_job(
        REPORTS_JOB, selection=REPORTS, description="Builds the quality report and the dashboards."
    )


def _report_asset(
    asset: str,
    groups: Mapping[str, str],
    description: str,
    deps: list[dg.AssetKey],
    page: Callable[[Run], str],
) -> dg.AssetsDefinition:
    @dg.asset(
        key=asset_key(asset),
        deps=deps,
        description=description,
        group_name=groups[asset],
        kinds={"html"},
        tags={_TAG: ""},
        required_resource_keys=RESOURCES,
        backfill_policy=dg.BackfillPolicy.single_run(),  # or a range could not select all assets
    )
    def build(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
        runtime: Runtime = getattr(context.resources, RESOURCE)
        with plain_failures():
            run, path = runtime.run_of(context.run), f"{asset}.html"
            root = run.lakehouse.root
            size = write_page(asset, page, run)
        place = root.url(path)
        return dg.MaterializeResult(
            metadata={
                "path": dg.MetadataValue.path(place),
                "url": dg.MetadataValue.url(Path(place).as_uri() if root.is_local else place),
                "bytes": size,
            }
        )

    return build


# These two import late, so that loads never pay for the templates.
def _quality_page(run: Run) -> str:
    from medallion_assets.report.quality import quality_report

    return quality_report(run)


def _dashboard_page(dashboard: Dashboard, run: Run) -> str:
    from medallion_assets.report.dashboard import dashboard_page

    return dashboard_page(dashboard, run)
