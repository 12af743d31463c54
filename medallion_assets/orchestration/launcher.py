"""Gives a command's work a Dagster run, in the command's own process."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import dagster as dg

from medallion_assets.declarations.names import suggestion
from medallion_assets.declarations.tables import Gold
from medallion_assets.errors import MedallionError
from medallion_assets.loads.run import Run
from medallion_assets.orchestration.graph import Graph
from medallion_assets.orchestration.liveness import clear_dead_runs, heartbeat
from medallion_assets.orchestration.loader import Loader, Progress
from medallion_assets.orchestration.reports import REPORTS_JOB
from medallion_assets.orchestration.runtime import (
    ACCEPT_LOSS_TAG,
    CATCH_UP_TAG,
    HEARTBEAT,
    QUIET,
    RESOURCE,
    RESOURCES,
    Runtime,
    errors_of,
    plain_failures,
)

Outcome = TypeVar("Outcome")


class Launcher:
    def __init__(self, definitions: dg.Definitions, instance: dg.DagsterInstance) -> None:
        self._runtime: Runtime = (definitions.resources or {})[RESOURCE]
        if "io_manager" not in (definitions.resources or {}):
            # In process, Dagster would otherwise keep the outputs of users' own assets in memory.
            on_disk = dg.Definitions(resources={"io_manager": dg.FilesystemIOManager()})
            definitions = dg.Definitions.merge(definitions, on_disk)
        self._definitions = definitions
        self._instance = instance
        self._tags = {CATCH_UP_TAG: "true"}
        self.run = Run(self._runtime.project, schemas=self._runtime.schemas)
        repository = definitions.get_repository_def()
        self.graph = Graph(self.run.project, repository, with_users_assets=True)

    def accept_losses(self, names: Iterable[str]) -> None:
        """Each of these tables may lose rows in one of the loads to come."""
        tables = [table for table in self.run.project.tables if not isinstance(table, Gold)]
        accepted = set()
        for name in names:
            if not (named := {each.asset for each in tables if name in (each.name, each.asset)}):
                hint = suggestion(name, [table.asset for table in tables])
                raise MedallionError(
                    f'--accept-loss names no silver or bronze table "{name}". {hint}'
                )
            accepted |= named
        if accepted:
            self._tags[ACCEPT_LOSS_TAG] = ",".join(sorted(accepted))

    def launch(self, name: str, work: Callable[[Loader], Outcome], progress: Progress) -> Outcome:
        """A load that fails fails the run of the job `name`, but only an error is raised here."""
        outcomes: list[Outcome] = []
        errors: list[BaseException] = []

        @dg.op(name=f"{name}_command", required_resource_keys=RESOURCES)
        def command(context: dg.OpExecutionContext) -> None:
            with plain_failures():
                try:
                    loader = Loader(context, self.graph, progress)
                    outcomes.append(work(loader))
                    loader.conclude()
                except BaseException as error:
                    errors.extend([] if isinstance(error, dg.Failure) else [error])
                    raise

        @dg.job(name=name, resource_defs={RESOURCE: self._runtime, HEARTBEAT: heartbeat})
        def job() -> None:
            command()

        clear_dead_runs(self._instance)
        result = job.execute_in_process(
            QUIET, instance=self._instance, tags=self._tags, raise_on_error=False
        )
        if errors or not outcomes:
            raise errors[0] if errors else MedallionError("\n".join(errors_of(result)))
        return outcomes[0]

    def build_reports(self) -> tuple[dict[str, str], list[str]]:
        """The path of each report that was built, by name, and the errors of the others."""
        job = self._definitions.resolve_job_def(REPORTS_JOB)
        result = job.execute_in_process(QUIET, instance=self._instance, raise_on_error=False)
        built = (event.materialization for event in result.get_asset_materialization_events())
        paths = {each.asset_key.path[-1]: str(each.metadata["path"].value) for each in built}
        return dict(sorted(paths.items())), errors_of(result)
