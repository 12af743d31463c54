"""Dates and timestamps that are written as a number: Excel's serials, and counts since 1970."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from medallion_assets.declarations.columns import COUNTED_FORMATS

_SERIAL_OF_1970 = 25_569
_DAYS_TO_1904 = 1_462
_FIRST_TRUE_SERIAL = 61  # Excel counts a 29 February 1900
_SERIALS_OF_1990_TO_2060 = (32_874, 58_806)
_DAYS_OF_YEARS_1_TO_9999 = (-719_162, 2_932_897)
_MICROSECONDS = {
    "epoch_days": 86_400_000_000,
    "epoch_seconds": 1_000_000,
    "epoch_millis": 1_000,
    "epoch_micros": 1,
}


def is_number(text: Column) -> Column:
    """But not a date of the form `20240305`."""
    return text.rlike(r"^-?[0-9]+(?:[.,][0-9]+)?\z") & ~text.rlike(r"^(?:19|20)[0-9]{6}\z")


def count_advice(text: Column) -> Column:
    """What follows a number in the reason why it is no date."""
    formats = ", ".join(f'"{name}"' for name in COUNTED_FORMATS)
    advice = f'is a number; if it means a date, declare format={formats} or such as "ddMMyy"'
    return F.when(is_number(text), advice)


def is_serial(text: Column) -> Column:
    return text.rlike(r"^[1-7][0-9]{4}(?:[.,][0-9]+)?\z")  # 1927 to 2119


def is_recent_serial(text: Column) -> Column:
    day = F.substring(text, 1, 5).try_cast("int")
    return is_serial(text) & day.between(*_SERIALS_OF_1990_TO_2060)


def from_serial(text: Column, counts_from_1904: Column) -> Column:
    """To the second, since a serial holds its time only roughly."""
    spelt = F.when(text.rlike(r"^[0-9]{1,7}(?:[.,][0-9]+)?\z"), text)
    serial = F.replace(spelt, F.lit(","), F.lit(".")).try_cast("double")
    days = serial - _SERIAL_OF_1970 + F.when(counts_from_1904, _DAYS_TO_1904).otherwise(0)
    seconds = F.floor(days * 86_400 + 0.5)
    fits = (serial >= _FIRST_TRUE_SERIAL) & (seconds < _DAYS_OF_YEARS_1_TO_9999[1] * 86_400)
    return F.timestamp_seconds(F.when(fits, seconds))


def from_epoch(text: Column, format: str) -> Column:
    unit = _MICROSECONDS[format]
    # `19.787` days is more likely a thousands separator than an evening in January 1970.
    fraction = "0*" if format == "epoch_days" else "[0-9]+"
    spelt = F.when(text.rlike(rf"^-?[0-9]{{1,18}}(?:\.{fraction})?\z"), text)
    count = spelt.try_cast("decimal(25,6)")
    first, end = (days * _MICROSECONDS["epoch_days"] // unit for days in _DAYS_OF_YEARS_1_TO_9999)
    within = F.when((count >= first) & (count < end), count)
    return F.timestamp_micros(F.floor(within * F.lit(unit).cast("decimal(11,0)")).cast("bigint"))
