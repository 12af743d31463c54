"""Nested values as text, to compare or to show."""

import json
import re

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, StructType


def exact_json(value: Column, data_type: DataType) -> Column:
    """Decimals are quoted. Else the embedded engine drops their last digits, and -0.25's sign."""
    given = StructType().add("value", data_type).json()
    wanted = re.sub(r'(?<!"name":)"decimal\(\d+,\d+\)"', '"string"', given)
    if wanted != given:
        value = value.cast(StructType.fromJson(json.loads(wanted))[0].dataType)
    return F.to_json(value)
