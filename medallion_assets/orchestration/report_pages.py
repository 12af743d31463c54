"""The built reports, as a web server gives them out."""

import re
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from medallion_assets.errors import MedallionError
from medallion_assets.settings import Settings
from medallion_assets.storage import Folder, open_folder

_PAGE = re.compile(r"(?a)report/\w+\.html\Z")
_HEADERS = {
    # Whoever can write to the lakehouse can write a page. It may draw, but reach nothing.
    "Content-Security-Policy": "sandbox allow-scripts; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'",
    "Cache-Control": "no-store",
}


class ReportPages:
    def __init__(self, settings: Settings) -> None:
        self._root: Folder = open_folder(settings.lakehouse, settings.credentials)
        self.route = Route("/report/{name:path}", self._page)

    def link(self, url: str) -> str:
        """A browser follows no `file://` or `s3://` link, so a report's becomes its route."""
        page = _PAGE.search(url)
        place = unquote(url.removeprefix("file://")) if self._root.is_local else url
        return f"/{page[0]}" if page and place == self._root.url(page[0]) else url

    def _page(self, request: Request) -> Response:
        path = f"report/{request.path_params['name']}"
        try:
            if _PAGE.match(path):
                return HTMLResponse(self._root.read(path), headers=_HEADERS)
        except FileNotFoundError:
            pass
        except (MedallionError, OSError) as error:
            return PlainTextResponse(f"The report cannot be read. {error}", 502)
        return PlainTextResponse(
            "No such report has been built. Launch the job build_reports, or run "
            "`medallion report`, and load this page again.",
            404,
        )
