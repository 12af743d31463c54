"""The check that every landed file of a load date could be used."""

from collections.abc import Iterable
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


def check_files(table: Bronze, dates: Iterable[date], run: Run) -> list[LoadResult]:
    """A file that belongs to no load date, or to one before `start`, fails it on every date."""
    ledger = Ledger.of(run.lakehouse.open(table.asset))
    found = file_problems(table, landed_files(table, ledger, run), ledger, run)
    stray = [files for day, files in found.items() if not day or day < run.project.start]
    sensitivity = sensitivity_version(table, run)

    def result(day: date) -> LoadResult:
        problems = {
            path: why for each in (found.get(day, {}), *stray) for path, why in each.items()
        }
        delivered = {ledger.by_id[each].path for each in ledger.by_date.get(day, ())}
        named = list(problems.items())[:SAMPLE_SIZE]
        samples = tuple({SOURCE_FILE: path, REASON: why} for path, why in named)
        check = CheckResult(FILES, len(delivered | problems.keys()), len(problems), samples=samples)
        more = [f"... and {others} more."] if (others := len(problems) - len(named)) else []
        error = "\n".join([*(why for _, why in named), *more]) or None
        return LoadResult(
            asset=table.asset, load_date=day, results=(check,), error=error, sensitivity=sensitivity
        )

    results = list(map(result, sorted(dates)))
    record_results(run.lakehouse, run.id, results)
    return results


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
