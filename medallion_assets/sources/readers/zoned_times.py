"""Instants as the local time of their zone, so that both the day and the instant can be read."""

import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DAY = 86_400
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def as_local(moments: pa.Array, in_utc: pa.Array) -> pa.Array:
    """`in_utc` is the same moments in ISO 8601, with no offset."""
    zulu = pc.binary_join_element_wise(in_utc, "Z", "")
    if moments.type.tz == "UTC":
        return zulu
    seconds = np.asarray(moments.cast(pa.int64()).fill_null(0)) // _PER_SECOND[moments.type.unit]
    minutes = _whole_minutes(seconds, _offsets(seconds, _zone(moments.type.tz)))
    distinct, which = np.unique(minutes, return_inverse=True)
    spelt = [
        f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}" for each in distinct
    ]
    clock = pa.array(seconds + minutes * 60, pa.timestamp("s")).cast(pa.string())
    fraction = pc.utf8_slice_codeunits(in_utc, 19, 29)
    local = pc.binary_join_element_wise(
        pc.replace_substring(clock, " ", "T"),
        fraction,
        pa.array(spelt, pa.string()).take(which),
        "",
    )
    return pc.if_else(minutes == 0, zulu, local)


def _zone(name: str) -> tzinfo | None:
    return datetime.strptime(name, "%z").tzinfo if re.match("[-+]", name) else ZoneInfo(name)


def _offsets(seconds: np.ndarray, zone: tzinfo | None) -> np.ndarray:
    """Arrow's own zones know no summer time after 2037. Most days need one look, not each value."""

    def look_up(instants: np.ndarray) -> np.ndarray:
        return np.array([_offset(each, zone) for each in instants.tolist()], np.int64)

    days, day_of = np.unique(seconds // _DAY * _DAY, return_inverse=True)
    at_start = look_up(days)
    offsets, changing = at_start[day_of], (at_start != look_up(days + _DAY - 1))[day_of]
    offsets[changing] = look_up(seconds[changing])
    return np.asarray(offsets)


def _offset(instant: int, zone: tzinfo | None) -> int:
    try:
        offset = datetime.fromtimestamp(instant, zone).utcoffset()
    except (OverflowError, ValueError, OSError):  # past the years 1 to 9999, so left in UTC
        return 0
    return (offset or timedelta()) // timedelta(seconds=1)


def _whole_minutes(seconds: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Old offsets have seconds, which ISO 8601 cannot spell. The clock moves, but within its day.

    An instant on a whole minute comes from a writer that rounded the offset too.
    """
    up = -(-offsets // 60)
    same_day = (seconds + up * 60) // _DAY == (seconds + offsets) // _DAY
    return np.asarray(np.where(same_day | (seconds % 60 == 0), up, up - 1))
