import os
import signal
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import pytest

from medallion_assets.cli.init import write_starter


@pytest.mark.long
def test_a_dropped_file_reaches_gold_with_no_click(lake):
    project = lake.root / "project"
    write_starter(project, date(2024, 11, 1))
    with (lake.root / "daemon.log").open("w") as log:
        daemon = subprocess.Popen(
            [Path(sys.executable).with_name("dagster-daemon"), "run", "-m", "pipeline"],
            cwd=project,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        header = "order_id,customer_id,amount,order_date"
        lake.deliver("orders/2024-12-24/late.csv", header, "1,C1,12.50,2024-12-24")
        deadline = time.monotonic() + 150
        while not (lake.has("gold/customer_spend") and lake.table("gold/customer_spend").num_rows):
            running = daemon.poll() is None and time.monotonic() < deadline
            assert running, (lake.root / "daemon.log").read_text()
            time.sleep(0.5)
    finally:
        os.killpg(daemon.pid, signal.SIGKILL)
        daemon.wait()
    assert lake.rows("gold/customer_spend", "customer_id", "total_spend") == [("C1", 12.5)]
