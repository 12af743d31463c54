"""A process that loads each place and date that it reads, and answers with its errors as JSON."""

import json
import os
import sys
import tempfile
from datetime import date

from medallion_assets.engine.session import session
from medallion_assets_tests.examples import POSITIVE, items, total_of
from medallion_assets_tests.object_stores.bucket_lake import BucketLake
from medallion_assets_tests.object_stores.server import Server

ITEMS = items(rules=[POSITIVE])
TOTAL = total_of(ITEMS)

if __name__ == "__main__":
    server = Server(os.environ["AWS_ENDPOINT_URL"])
    session()
    print(json.dumps("ready"), flush=True)
    for line in sys.stdin:
        place, day = line.split()
        lake = BucketLake(tempfile.gettempdir(), server, place)
        print(json.dumps(lake.attempt(date.fromisoformat(day), TOTAL).errors), flush=True)
