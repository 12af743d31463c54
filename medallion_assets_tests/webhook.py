"""A real server that takes alerts."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from medallion_assets.sources.downloads import retries


@pytest.fixture
def troubles():
    """What the webhook does with its next requests: a status, "drop" or "hang"."""
    return []


@pytest.fixture
def webhook(monkeypatch, troubles):
    """The messages that a local server has taken."""
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0)
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = troubles.pop(0) if troubles else 200
            if status == 200:
                received.append(message)
            if status in ("drop", "hang"):
                time.sleep(0.5 * (status == "hang"))
                return
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "0.3")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv(
            "MEDALLION_ALERT_WEBHOOK", f"http://127.0.0.1:{server.server_port}/s3cret"
        )
        yield received
        server.shutdown()
