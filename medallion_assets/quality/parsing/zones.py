"""Local times as instants, in any year from 1 to 9999."""

from pyspark.sql import Column
from pyspark.sql import functions as F

_LAST_YEAR_OF_SUMMER_TIME = 2099  # that the embedded engine knows
# Leap years whose 1 March is a Sunday, a Monday, and so on.
_STAND_IN_YEARS = ("2076", "2088", "2072", "2084", "2096", "2080", "2092")


def in_zone(local: Column, zone: str) -> Column:
    """A later year takes the offset of an earlier one whose days fall on the same weekdays."""
    weekday = F.dayofweek(F.make_date(F.year(local), F.lit(3), F.lit(1)))
    year = F.element_at(F.array(*map(F.lit, _STAND_IN_YEARS)), weekday)
    stand_in = F.concat(year, F.substring(local.cast("string"), 5, 15)).try_cast("timestamp")
    offset = F.unix_micros(F.to_utc_timestamp(stand_in, zone)) - F.unix_micros(stand_in)
    is_far = F.year(local) > _LAST_YEAR_OF_SUMMER_TIME
    return F.when(is_far, F.timestamp_micros(F.unix_micros(local) + offset)).otherwise(
        F.to_utc_timestamp(local, zone)
    )


def within_calendar(moment: Column) -> Column:
    """A zone can push `9999-12-31 23:59:59` into a year that readers cannot convert."""
    first, last = (
        F.lit(text).cast("timestamp") for text in ("0001-01-01", "9999-12-31 23:59:59.999999")
    )
    return F.when(moment > last, last).when(moment < first, first).otherwise(moment)
