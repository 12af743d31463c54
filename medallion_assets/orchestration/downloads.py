"""The job and the schedule of each declared download."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
from pydantic import Field

from medallion_assets.declarations.origin import declaring
from medallion_assets.declarations.project import Project
from medallion_assets.errors import DeclarationError, LoadError
from medallion_assets.loads.run import Run
from medallion_assets.operations import bad_downloads
from medallion_assets.operations.downloads import clear_earlier, land
from medallion_assets.orchestration.loader import Loader
from medallion_assets.orchestration.runtime import RESOURCES, our_job, plain_failures
from medallion_assets.sources.downloads.declaration import Download, host_of


class DownloadConfig(dg.Config):
    # The declared URL is no default here, because Dagster stores and shows defaults.
    url: str | None = Field(None, description="Stored with the run, so not for a secret URL.")
    url_env: str | None = Field(None, description="An environment variable that holds the URL.")


def download_definitions(
    downloads: Sequence[Download], project: Project
) -> tuple[list[dg.JobDefinition], list[dg.ScheduleDefinition]]:
    _check(downloads, project)
    jobs = [_job(download, project) for download in downloads]
    schedules = [
        dg.ScheduleDefinition(
            name=f"{job.name}_schedule",
            job=job,
            cron_schedule=download.schedule,
            execution_timezone=project.timezone,
            default_status=dg.DefaultScheduleStatus.STOPPED,
        )
        for download, job in zip(downloads, jobs, strict=True)
        if download.schedule is not None
    ]
    return jobs, schedules


def _check(downloads: Sequence[Download], project: Project) -> None:
    names = set()
    for download in downloads:
        if not isinstance(download, Download):
            raise DeclarationError("downloads= is a list of what ma.download returns.")
        with declaring(download.job_name, download.origin):
            if download.table not in project.tables:
                raise DeclarationError(
                    f"its {download.table.asset} is not among the tables. Add it to them."
                )
            if download.name in names:
                raise DeclarationError("two downloads have this name. Give one of them a name=.")
        names.add(download.name)


def _job(download: Download, project: Project) -> dg.JobDefinition:
    @dg.op(name=f"fetch_{download.name}", required_resource_keys=RESOURCES)
    def fetch_and_load(context: dg.OpExecutionContext, config: DownloadConfig) -> None:
        # httpx is slow to import, and no other job needs it.
        from medallion_assets.sources.downloads.fetch import fetch

        run = Run(project, id=context.run.run_id)
        with plain_failures(), TemporaryDirectory() as folder:
            if project.today() < project.start:
                raise LoadError(f"Today is before start={project.start}. Move start= back.")
            url, file = _url(download, config), Path(folder, f"download{download.suffix}")
            fetch(url, file, download.limits, context.log.warning)
            size, path = file.stat().st_size, _land(download, file, run, context.log.warning)
        context.log.info(f"Landed {path}." if path else "The file equals the last download.")
        with Loader.in_job(context) as loader:
            loader.catch_up(loader.graph.downstream([download.table]))
        with plain_failures():
            # To a load, a file that holds no table may be one of no rows.
            if faults := bad_downloads.unusable_downloads(download, run):
                raise LoadError("\n".join(faults.values()))
            cleared = clear_earlier(download, run)
        context.add_output_metadata(
            {"host": host_of(url), "bytes": size, "landed": path, "cleared": cleared}
        )

    @our_job(
        name=download.job_name,
        description=f"Downloads a file for {download.table.asset}, and loads it.",
    )
    def job() -> None:
        fetch_and_load()

    return job


def _land(download: Download, file: Path, run: Run, warn: Callable[[str], None]) -> str | None:
    """Bad downloads stay until a good one comes, since the declaration may be what is at fault."""
    bad_downloads.refuse_error_report(download, file, run)
    if usable := bad_downloads.looks_usable(download, file, run):
        for delivery, fault in bad_downloads.unusable_downloads(download, run).items():
            aside = bad_downloads.set_aside(download, delivery, run)
            warn(f"An earlier download was moved to {aside}. To load it, move it back. {fault}")
    return land(download, file, run, usable=usable)


def _url(download: Download, config: DownloadConfig) -> str:
    if config.url is not None:
        return config.url
    if config.url_env is not None:
        if url := os.environ.get(config.url_env, "").strip():
            return url
        # Not quoted, in case it is the URL itself.
        raise LoadError("The variable that url_env names in the run config is not set. Set it.")
    if chosen := os.environ.get(download.url_env or "", "").strip() or download.url:
        return chosen
    variable = f"Set {download.url_env}, or give" if download.url_env else "Give"
    raise LoadError(f"{download.job_name} has no URL. {variable} url in the run config.")
