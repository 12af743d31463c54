"""What the commands do, as Dagster jobs with no partition."""

from dataclasses import asdict
from datetime import date
from pathlib import Path

import dagster as dg
from pydantic import Field

from medallion_assets.errors import MedallionError
from medallion_assets.operations.forget import plan_withdrawal, rows_at_stake
from medallion_assets.orchestration import actions
from medallion_assets.orchestration.loader import Loader
from medallion_assets.orchestration.runtime import ALSO_DATE_TAG, RESOURCES, our_job


class ReplayConfig(dg.Config):
    table: str = Field(description="A silver table's name.")


class FixConfig(ReplayConfig):
    file: str = Field(description="The edited export, on the machine that runs the job.")
    author: str = Field(description="Who made the corrections.")


class ForgetConfig(dg.Config):
    file: str = Field(description="Its path below the landing folder.")
    load_date: str | None = Field(None, description="Only the versions of this date, YYYY-MM-DD.")
    confirm: bool = Field(False, description="Until this is set, the job only shows what will go.")


@dg.op(name="load_waiting_dates", required_resource_keys=RESOURCES, pool="medallion_load_waiting")
def _load_waiting(context: dg.OpExecutionContext) -> None:
    with Loader.in_job(context) as loader:
        also = _date(context.run.tags.get(ALSO_DATE_TAG), ALSO_DATE_TAG)
        actions.load(loader, loader.graph.ours, full_refresh=loader.run.full_refresh)
        if also and loader.run.project.has_partition(also):
            loaded = {each.asset for each in loader.done.results if each.load_date == also}
            if rest := [table for table in loader.run.project.tables if table.asset not in loaded]:
                loader.load({also: loader.graph.downstream(rest)})
        if not loader.done.dates:
            context.log.info("Nothing is waiting.")


@dg.op(name="fix", required_resource_keys=RESOURCES)
def _fix(context: dg.OpExecutionContext, config: FixConfig) -> None:
    with Loader.in_job(context) as loader:
        table, file = loader.run.project.silver_named(config.table), Path(config.file)
        if not file.is_file():
            raise MedallionError(
                f'There is no file "{file}" on the machine that runs this job. Give the full path '
                "of an edited export."
            )
        _summarise(context, actions.fix(table, file, config.author, loader))


@dg.op(name="replay", required_resource_keys=RESOURCES)
def _replay(context: dg.OpExecutionContext, config: ReplayConfig) -> None:
    with Loader.in_job(context) as loader:
        _summarise(context, actions.replay(loader.run.project.silver_named(config.table), loader))


@dg.op(name="forget", required_resource_keys=RESOURCES)
def _forget(context: dg.OpExecutionContext, config: ForgetConfig) -> None:
    with Loader.in_job(context) as loader:
        withdrawal = plan_withdrawal(config.file, _date(config.load_date, "load_date"), loader.run)
        rows = dict(rows_at_stake(withdrawal, loader.run))
        context.log.info(f"Rows of {withdrawal.path}: {rows}")
        if withdrawal.caveat:
            context.log.warning(withdrawal.caveat)
        context.add_output_metadata({"rows": rows, "forgotten": config.confirm})
        if config.confirm:
            actions.forget(withdrawal, loader)
        else:
            context.log.warning("Nothing was changed. Set confirm to true to withdraw them.")


def _date(text: str | None, option: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise MedallionError(f'{option} "{text}" is not a date. Write YYYY-MM-DD.') from None


def _summarise(context: dg.OpExecutionContext, done: actions.Rejudged) -> None:
    summary = {"corrections": len(done.fix.corrections), **asdict(done.movement)}
    if done.fix.note:
        context.log.warning(done.fix.note)
    context.log.info(str(summary))
    context.add_output_metadata(summary)


@our_job(description="Loads every date that has work waiting, as `medallion run` does.")
def load_waiting() -> None:
    _load_waiting()


@our_job(description="Records the corrections in an edited export, and judges their rows again.")
def fix_rows() -> None:
    _fix()


@our_job(description="Judges a silver table's past loads under today's rules.")
def replay_table() -> None:
    _replay()


@our_job(description="Withdraws a wrong delivery from every layer.")
def forget_file() -> None:
    _forget()
