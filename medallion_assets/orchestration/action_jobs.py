"""Fix, replay and forget as Dagster jobs. The loads that follow get runs of their own."""

from dataclasses import asdict
from datetime import date
from pathlib import Path

import dagster as dg
from pydantic import Field

from medallion_assets.layers.review.forget import plan_withdrawal, rows_at_stake
from medallion_assets.orchestration import actions
from medallion_assets.orchestration.catch_up import launcher_within, require_success
from medallion_assets.orchestration.runtime import RESOURCE, plain_failures


class ReplayConfig(dg.Config):
    table: str = Field(description="A silver table's name.")


class FixConfig(ReplayConfig):
    file: str = Field(description="The edited export, on the machine that runs the job.")
    author: str = Field(description="Who made the corrections.")


class ForgetConfig(dg.Config):
    file: str = Field(description="Its path below the landing folder.")
    load_date: str | None = Field(None, description="Only the versions of this date, YYYY-MM-DD.")
    confirm: bool = Field(False, description="Until this is set, the job only shows what will go.")


@dg.op(name="fix", required_resource_keys={RESOURCE})
def _fix(context: dg.OpExecutionContext, config: FixConfig) -> None:
    launcher, launch_all = launcher_within(context)
    with plain_failures():
        table = launcher.run.project.silver_named(config.table)
        done = actions.fix(table, Path(config.file), config.author, launcher, launch_all)
    _finish(context, done)


@dg.op(name="replay", required_resource_keys={RESOURCE})
def _replay(context: dg.OpExecutionContext, config: ReplayConfig) -> None:
    launcher, launch_all = launcher_within(context)
    with plain_failures():
        done = actions.replay(launcher.run.project.silver_named(config.table), launcher, launch_all)
    _finish(context, done)


@dg.op(name="forget", required_resource_keys={RESOURCE})
def _forget(context: dg.OpExecutionContext, config: ForgetConfig) -> None:
    launcher, launch_all = launcher_within(context)
    load_date = date.fromisoformat(config.load_date) if config.load_date else None
    with plain_failures():
        withdrawal = plan_withdrawal(config.file, load_date, launcher.run)
        rows = dict(rows_at_stake(withdrawal, launcher.run))
        context.log.info(f"Rows of {withdrawal.path}: {rows}")
        if withdrawal.caveat:
            context.log.warning(withdrawal.caveat)
        context.add_output_metadata({"rows": rows, "forgotten": config.confirm})
        if config.confirm:
            require_success(actions.forget(withdrawal, launcher, launch_all))
        else:
            context.log.warning("Nothing was changed. Set confirm to true to withdraw them.")


def _finish(context: dg.OpExecutionContext, done: actions.Rejudged) -> None:
    summary = {"corrections": len(done.fix.corrections), **asdict(done.movement)}
    if done.fix.note:
        context.log.warning(done.fix.note)
    context.log.info(str(summary))
    context.add_output_metadata(summary)
    require_success(done.runs)


@dg.job(description="Records the corrections in an edited export, and judges their rows again.")
def fix_rows() -> None:
    _fix()


@dg.job(description="Judges a silver table's past loads under today's rules.")
def replay_table() -> None:
    _replay()


@dg.job(description="Withdraws a wrong delivery from every layer.")
def forget_file() -> None:
    _forget()
