"""The quality report: how a pipeline's tables stand, on one page."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from medallion_assets.declarations.results import Outcome
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.errors import LoadError
from medallion_assets.loads.run import Run
from medallion_assets.operations.health.tables import Health, find_health
from medallion_assets.report.backlog import ages, leading_reasons, worst_files
from medallion_assets.report.findings import find_findings
from medallion_assets.report.flow import silver_flows
from medallion_assets.report.html import render_page
from medallion_assets.report.rule_history import RuleHistory, rule_histories
from medallion_assets.report.samples import sample_sets, withheld
from medallion_assets.report.subject import Subject

_MOST_CHARTS = 200


def quality_report(run: Run) -> str:
    """One HTML file that works offline, and shows no value of a sensitive column."""
    project = run.project
    with run.lakehouse.explained():
        health = find_health(run)
        subjects = list(_readable(health))
        histories = rule_histories(subjects, health.checks())
        broken = sorted((each for each in histories if each.broken), key=lambda each: each.rank)
        charted = broken[:_MOST_CHARTS]
        flows = silver_flows(subjects, health)
        return render_page(
            "quality",
            run.lakehouse,
            title="Data quality",
            data={each.id: _series(each) for each in charted},
            zone=project.timezone,
            states={table.asset: own.state for table, own in health.tables.items()},
            last_load=max((flow.last_load for flow in flows if flow.last_load), default=None),
            findings=list(find_findings(health)),
            open_rows=sum(subject.open.rows for subject in subjects),
            silver_flows=flows,
            golds=[each for each in subjects if isinstance(each.table, Gold)],
            broken=broken,
            charted=_by_table(charted),
            uncharted=len(broken) - len(charted),
            unbroken=[each for each in histories if not each.broken],
            reasons=leading_reasons(subjects),
            files=worst_files(subjects),
            ages=ages(subjects, project.today()),
            samples=sample_sets(subjects, charted, run),
            withheld=withheld(subjects, broken),
        )


def _readable(health: Health) -> Iterator[Subject]:
    for table in health.tables:
        if isinstance(table, Silver | Gold):
            with suppress(LoadError):  # a damaged table is among the findings
                yield Subject(table, health.run)


def _series(history: RuleHistory) -> list[list[Any]]:
    return [[point.load_date, point.failed, point.total] for point in history.points]


def _by_table(histories: list[RuleHistory]) -> dict[str, list[RuleHistory]]:
    """Tables with a failed check come first, then those with the most offences."""
    grouped = defaultdict(list)
    for history in histories:
        grouped[history.table].append(history)
    order = {
        table: (own[0].outcome != Outcome.FAILED, -sum(each.failed for each in own))
        for table, own in grouped.items()
    }
    return {table: grouped[table] for table in sorted(order, key=order.__getitem__)}
