"""What Dagster's UI shows, through the GraphQL fields that its pages ask for."""

import json
import os
import sys
from datetime import date, timedelta

import dagster as dg
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster_graphql.test.utils import execute_dagster_graphql

_QUERY = """{
  assetNodes {
    assetKey { path }
    assetPartitionStatuses { ... on TimePartitionStatuses { ranges { startKey endKey status } } }
    assetChecksOrError { ... on AssetChecks { checks {
      name
      executionForLatestMaterialization { status }
      partitionStatuses {
        ... on AssetCheckTimePartitionStatuses { ranges { startKey endKey status } }
      }
    } } }
  }
}"""


def _by_day(statuses):
    days = {}
    for each in (statuses or {}).get("ranges", ()):
        first, last = map(date.fromisoformat, (each["startKey"], each["endKey"]))
        for offset in range((last - first).days + 1):
            days[str(first + timedelta(offset))] = each["status"]
    return days


def shown_in_dagster():
    """For each asset of `pipeline.py`: its partitions, and each check's partitions and headline."""
    sys.modules.pop("pipeline", None)
    code = LoadableTargetOrigin(
        executable_path=sys.executable, python_file=os.path.abspath("pipeline.py"), attribute="defs"
    )
    target = InProcessTestWorkspaceLoadTarget(InProcessCodeLocationOrigin(code))
    with dg.DagsterInstance.get() as instance, WorkspaceProcessContext(instance, target) as server:
        answer = execute_dagster_graphql(server.create_request_context(), _QUERY)
    return {
        "/".join(node["assetKey"]["path"]): (
            _by_day(node["assetPartitionStatuses"]),
            {
                check["name"]: (
                    _by_day(check["partitionStatuses"]),
                    (check["executionForLatestMaterialization"] or {}).get("status"),
                )
                for check in node["assetChecksOrError"]["checks"]
            },
        )
        for node in answer.data["assetNodes"]
    }


def agreed_status(medallion):
    """`medallion status`, by table, once Dagster has been found to show the same."""
    tables = {each["table"]: each for each in json.loads(medallion("status", "--json"))["tables"]}
    shown = shown_in_dagster()
    for asset, table in tables.items():
        partitions, checks = shown[asset]
        unpublished = {day for day, state in table["load_dates"].items() if state != "published"}
        red = {day for day, status in partitions.items() if status != "MATERIALIZED"}
        if table["held_back_by"]:  # so is any date that a run tried, even one with no rows
            unpublished |= red - table["load_dates"].keys()
        assert red <= unpublished, asset
        assert table["load_dates"].keys() - unpublished <= partitions.keys(), asset
        for name, outcomes in table["checks"].items():
            days, headline = checks[name]
            stated = {d: "SUCCEEDED" if o == "passed" else "FAILED" for d, o in outcomes.items()}
            for day in stated.keys() | days.keys():
                not_judged = {None, "SUCCEEDED"} if day not in stated else {stated[day]}
                if day not in stated and "FAILED" in stated.values():
                    not_judged.add("FAILED")  # what fails for a whole table fails on any date
                not_run = {"SKIPPED", "EXECUTION_FAILED"} if day in unpublished else set()
                assert days.get(day) in not_judged | not_run, (asset, name, day)
            if stated and not unpublished:
                worst = "FAILED" if "FAILED" in stated.values() else "SUCCEEDED"
                assert headline == worst, (asset, name)
    return tables
