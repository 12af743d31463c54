from starlette.requests import Request

from medallion_assets.orchestration.report_pages import ReportPages
from medallion_assets.settings import Settings
from medallion_assets.storage import open_folder


def test_a_report_in_a_bucket_is_linked_and_served(s3):
    settings = Settings.from_environment()
    root, pages = open_folder(settings.lakehouse, settings.credentials), ReportPages(settings)
    root.write("report/quality.html", b"<p>Fine")

    def get(name):
        return pages.route.endpoint(Request({"type": "http", "path_params": {"name": name}}))

    assert pages.link(root.url("report/quality.html")) == "/report/quality.html"
    assert pages.link(elsewhere := root.url("other/report/quality.html")) == elsewhere
    assert get("quality.html").body == b"<p>Fine"
    assert get("unbuilt.html").status_code == 404
