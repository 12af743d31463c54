"""The check that every landed file of a load date could be used."""

from datetime import date

from medallion_assets.declarations.checks import FILES
from medallion_assets.declarations.names import REASON, SOURCE_FILE
from medallion_assets.declarations.results import SAMPLE_SIZE, CheckResult, LoadResult
from medallion_assets.declarations.tables import Bronze
from medallion_assets.lakehouse.results_log import record_results
from medallion_assets.loads.bronze.due_files import landed_files
from medallion_assets.loads.run import Run
from medallion_assets.loads.sensitive import sensitivity_version, touches_sensitive
from medallion_assets.sources.deliveries import Feed, unreadable
from medallion_assets.sources.discovery import LandedFile
from medallion_assets.sources.ledger import Ledger


def check_files(table: Bronze, load_date: date, run: Run) -> LoadResult:
    """A file that belongs to no load date, or to one before `start`, fails it on every date."""
    ledger = Ledger.of(run.lakehouse.open(table.asset))
    landed = landed_files(table, ledger, run)
    found = file_problems(table, landed, ledger, run)
    days = (day for day in found if day in (None, load_date) or (day and day < run.project.start))
    problems = {path: problem for day in days for path, problem in found[day].items()}
    delivered = {ledger.by_id[each].path for each in ledger.by_date.get(load_date, ())}
    samples = tuple({SOURCE_FILE: path, REASON: problem} for path, problem in problems.items())
    result = CheckResult(
        FILES, len(delivered | problems.keys()), len(problems), samples=samples[:SAMPLE_SIZE]
    )
    more = [f"... and {len(problems) - SAMPLE_SIZE} more."] if samples[SAMPLE_SIZE:] else []
    error = "\n".join([*problems.values()][:SAMPLE_SIZE] + more) or None
    report = LoadResult(
        asset=table.asset,
        load_date=load_date,
        results=(result,),
        error=error,
        sensitivity=sensitivity_version(table, run),
    )
    record_results(run.lakehouse, run.id, [report])
    return report


def file_problems(
    table: Bronze, landed: list[LandedFile], ledger: Ledger, run: Run
) -> dict[date | None, dict[str, str]]:
    """By load date and path, what is wrong with the files that still lie in the landing folder."""
    discreet = touches_sensitive(table, run)
    feeds = [Feed(reader, ledger, discreet=discreet) for reader in run.project.readers_of(table)]
    problems: dict[date | None, dict[str, str]] = {}
    for file in landed:
        path = file.entry.path
        if file.problem:
            problems.setdefault(None, {})[path] = f"{path} {file.problem}"
        elif delivery := ledger.latest.get(path):
            lack = next(filter(None, (feed.problem(delivery) for feed in feeds)), None)
            if problem := unreadable(delivery, discreet) if delivery.error else lack:
                problems.setdefault(delivery.load_date, {})[path] = problem
    return problems
