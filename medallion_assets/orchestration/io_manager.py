"""Hands our tables to users' own assets."""

import dagster as dg

from medallion_assets.loads.run import Run
from medallion_assets.orchestration.runtime import RESOURCE

IO_MANAGER = "medallion_tables"


@dg.io_manager(
    description="Loads bronze, silver, quarantine and gold tables as inputs.",
    required_resource_keys={RESOURCE},
)
def tables_io_manager(context: dg.InitResourceContext) -> dg.IOManager:
    return _OnFirstUse(Run(getattr(context.resources, RESOURCE).project))


class _OnFirstUse(dg.IOManager):
    """Most runs load no input, and need not import dagster-deltalake."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def load_input(self, context: dg.InputContext) -> object:
        from medallion_assets.orchestration.table_inputs import delta_io_manager

        return delta_io_manager(self._run.lakehouse).load_input(context)

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        if obj is not None:
            raise dg.DagsterInvariantViolationError(f"{IO_MANAGER} only reads tables.")
