"""Launches Dagster runs in this process, so that many load dates share one start-up."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date

import dagster as dg
from dagster_shared.error import SerializableErrorInfo

from medallion_assets.declarations.names import suggestion
from medallion_assets.declarations.results import LoadReport
from medallion_assets.declarations.tables import Gold, Table
from medallion_assets.errors import MedallionError
from medallion_assets.layers.run import Run
from medallion_assets.orchestration.reports import REPORTS, REPORTS_JOB
from medallion_assets.orchestration.runtime import ACCEPT_LOSS_TAG, RESOURCE, Runtime, keys_of

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Finished:
    """`crashes` are the errors that no report explains, such as those of users' own code."""

    run_id: str
    load_date: date
    succeeded: bool
    reports: list[LoadReport]
    crashes: list[str]


def latest_reports(runs: Iterable[Finished]) -> list[LoadReport]:
    """Each load once, as it was last judged. A bronze load and its files check count apart."""
    latest: dict[tuple[str, date, bool], LoadReport] = {}
    for report in (report for finished in runs for report in finished.reports):
        latest[report.asset, report.load_date, _is_files_check(report)] = report
        for day, shift in () if report.error else report.shifts.items():
            if earlier := latest.get((report.asset, day, False)):
                latest[report.asset, day, False] = replace(earlier, counts=earlier.counts + shift)
    return list(latest.values())


def _is_files_check(report: LoadReport) -> bool:
    return report.asset.startswith("bronze/") and bool(report.results)


class Launcher:
    def __init__(self, definitions: dg.Definitions, instance: dg.DagsterInstance) -> None:
        self._runtime: Runtime = (definitions.resources or {})[RESOURCE]
        if "io_manager" not in (definitions.resources or {}):
            # In process, Dagster would otherwise keep the outputs of users' own assets in memory.
            on_disk = dg.Definitions(resources={"io_manager": dg.FilesystemIOManager()})
            definitions = dg.Definitions.merge(definitions, on_disk)
        self._definitions = definitions
        self._instance = instance
        self.run = Run(self._runtime.project, schemas=self._runtime.schemas)
        self._accepted_losses: set[str] = set()

    def accept_losses(self, names: Iterable[str]) -> None:
        """Each of these tables may lose rows in one of the runs to come."""
        tables = [table for table in self.run.project.tables if not isinstance(table, Gold)]
        for name in names:
            if not (named := {each.asset for each in tables if name in (each.name, each.asset)}):
                hint = suggestion(name, [table.asset for table in tables])
                raise MedallionError(
                    f'--accept-loss names no silver or bronze table "{name}". {hint}'
                )
            self._accepted_losses |= named
        self.run = replace(self.run, accepted_losses=frozenset(self._accepted_losses))

    def select(self, selection: str | None) -> set[dg.AssetKey]:
        """Dagster's selection syntax. With none, all declared tables. Never a report."""
        if selection is None:
            return set(keys_of(self.run.project.tables))
        try:
            chosen = dg.AssetSelection.from_coercible(selection.split(","))
            keys = set(chosen.resolve(self._definitions.resolve_asset_graph()))
        except Exception:  # Dagster's parsers raise several unrelated types
            keys = set()
        if not keys:
            assets = [table.asset for table in self.run.project.tables]
            hint = suggestion(selection, assets)
            raise MedallionError(f'--select "{selection}" matches no asset. {hint}')
        if not (keys := keys - self._reports()):
            raise MedallionError(
                f'"{selection}" loads nothing. Build reports with `medallion report`.'
            )
        return keys

    def tables_among(self, keys: Collection[dg.AssetKey]) -> list[Table]:
        return [t for t in self.run.project.tables if any(key in keys for key in keys_of([t]))]

    def downstream(self, tables: Collection[Table]) -> set[dg.AssetKey]:
        selection = dg.AssetSelection.assets(*keys_of(tables)).downstream()
        return set(selection.resolve(self._definitions.resolve_asset_graph())) - self._reports()

    def _reports(self) -> set[dg.AssetKey]:
        """With users' assets that are made from them."""
        return set(REPORTS.downstream().resolve(self._definitions.resolve_asset_graph()))

    def build_reports(self) -> tuple[dict[str, str], list[str]]:
        """The path of each report that was built, by name, and the errors of the others."""
        job = self._definitions.resolve_job_def(REPORTS_JOB)
        result = job.execute_in_process(_QUIET, instance=self._instance, raise_on_error=False)
        built = (event.materialization for event in result.get_asset_materialization_events())
        paths = {each.asset_key.path[-1]: str(each.metadata["path"].value) for each in built}
        failures = (event.step_failure_data.error for event in result.get_step_failure_events())
        errors = [_describe(error) for error in failures if error]
        if not result.success and not errors:
            errors = [event.message or "" for event in result.all_events if event.is_failure]
        return dict(sorted(paths.items())), errors

    def launch(
        self,
        load_date: date,
        keys: Collection[dg.AssetKey],
        *,
        tags: Mapping[str, str],
        on_report: Callable[[LoadReport], None] = lambda report: None,
    ) -> Finished:
        reports: list[LoadReport] = []
        self._runtime.listeners[:] = [reports.append, on_report]
        if self._accepted_losses:
            tags = {**tags, ACCEPT_LOSS_TAG: ",".join(sorted(self._accepted_losses))}
        result = self._definitions.resolve_implicit_global_asset_job_def().execute_in_process(
            _QUIET,
            instance=self._instance,
            partition_key=load_date.isoformat(),
            asset_selection=list(keys),
            tags=tags,
            raise_on_error=False,
        )
        self._accepted_losses -= {r.asset for r in reports if r.used_consent and not r.error}
        explained = [report.error for report in reports if report.error]
        errors = (event.step_failure_data.error for event in result.get_step_failure_events())
        crashes = [
            _describe(error)
            for error in errors
            if error and not any(cause in error.message for cause in explained)
        ]
        if not result.success and not explained and not crashes:
            crashes = [event.message or "" for event in result.all_events if event.is_failure]
        return Finished(result.run_id, load_date, result.success, reports, crashes)


def _describe(error: SerializableErrorInfo) -> str:
    """Our own failures need no traceback; of any other, the frames outside libraries."""
    if error.cls_name == "Failure":
        return error.message.split(": ", 1)[-1].strip()
    cause = error.cause or error
    frames = [frame for frame in cause.stack if "site-packages" not in frame]
    return ("".join(frames[-3:]) + cause.message).strip()
