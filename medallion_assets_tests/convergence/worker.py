"""A process that loads each date that it reads, and answers with a line: its errors, as JSON."""

import json
import sys
from datetime import date

from medallion_assets.errors import LoadError
from medallion_assets.loads.validate import validate
from medallion_assets_tests.convergence.model.shapes import Shape
from medallion_assets_tests.convergence.pipeline import BOTH_GOLDS, declare
from medallion_assets_tests.lake import Lake

PROJECT = (Shape(key=True, sequence=True),), BOTH_GOLDS

if __name__ == "__main__":
    lake, tables = Lake(sys.argv[1]), declare(*PROJECT)
    validate(tables, lake.run_of(*tables))
    print(json.dumps("ready"), flush=True)
    for line in sys.stdin:
        try:
            errors = lake.attempt(date.fromisoformat(line.strip()), *tables).errors
        except LoadError as error:
            errors = str(error)
        print(json.dumps(errors), flush=True)
