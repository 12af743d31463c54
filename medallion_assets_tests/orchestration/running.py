"""Runs definitions as Dagster's launchers do."""

import dagster as dg

import medallion_assets as ma
from medallion_assets.orchestration.runtime import QUIET
from medallion_assets_tests.lake import START


def definitions(*tables, **options):
    return ma.build_definitions(tables, start=START, **options)


def materialize(defs, load_date, selection="*", **options):
    keys = dg.AssetSelection.from_string(selection).resolve(defs.resolve_asset_graph())
    return defs.resolve_implicit_global_asset_job_def().execute_in_process(
        QUIET,
        partition_key=load_date and str(load_date),
        asset_selection=list(keys),
        raise_on_error=False,
        **options,
    )


def materialized(result):
    """The metadata of each materialisation, by asset and partition."""
    events = (event.materialization for event in result.get_asset_materialization_events())
    return {(each.asset_key.to_user_string(), each.partition): each.metadata for each in events}


def checks(result):
    """Each evaluation, by asset, check and partition."""
    return {
        (each.asset_key.to_user_string(), each.check_name, each.partition): each
        for each in result.get_asset_check_evaluations()
    }


def failures(result):
    return [event.step_failure_data.error.message for event in result.get_step_failure_events()]


class Sensor:
    """Each call is a tick, and executes the run that it asks for, unless that is `lost`."""

    def __init__(self, instance, *tables):
        self.instance, self.defs, self.cursor = instance, definitions(*tables), None

    def __call__(self, *, lost=False):
        context = dg.build_sensor_context(
            definitions=self.defs, cursor=self.cursor, instance=self.instance
        )
        result = self.defs.resolve_sensor_def("new_files").evaluate_tick(context)
        self.cursor, self.said = result.cursor or self.cursor, result.skip_message
        for request in result.run_requests:
            return "lost" if lost else execute(self.defs, request, self.instance).success
        return None


def execute(defs, request, instance):
    return defs.resolve_job_def("load_waiting").execute_in_process(
        QUIET, instance=instance, tags=request.tags, raise_on_error=False
    )
