"""The local time of day and date, in the zone that the system has now. The C library keeps the one it first saw."""

import os
import sys
import time
from bisect import bisect_left
from functools import lru_cache

from tray_monitor.core.records import DAY_US, SECOND_US
from tray_monitor.core.zones import MAX_CHANGES, Zone

_LOOKS_PER_S = 20  # A long transcript asks a million times.
_DAY_S = DAY_US // SECOND_US
_WEEK_S, _YEAR_S = 7 * _DAY_S, 365 * _DAY_S


def local_time(at_us: int) -> time.struct_time:
    follow_time_zone()
    return time.localtime(max(at_us // SECOND_US, _DAY_S))  # Windows refuses a local time before 1970.


def local_day(at_us: int) -> str:
    return "{:04}-{:02}-{:02}".format(*local_time(at_us))


def local_zone(now_us: int) -> Zone:
    """With the changes of its clocks from two years ago to a year from now."""
    follow_time_zone()
    today_s = now_us // DAY_US * _DAY_S
    return _zone_around(today_s, tuple(_offset_s(today_s + quarter * _YEAR_S // 4) for quarter in range(4)))


@lru_cache(maxsize=1)
def _zone_around(today_s: int, seasons: tuple[int, ...]) -> Zone:
    """The offsets of the `seasons` tell the cache when the system has moved to another zone."""
    weeks = range(today_s - 2 * _YEAR_S, today_s + _YEAR_S, _WEEK_S)
    first_s = offset_s = _offset_s(weeks[0])
    changes = []
    for week_s in weeks:
        if (later_s := _offset_s(week_s + _WEEK_S)) != offset_s:
            seconds = range(week_s, week_s + _WEEK_S + 1)
            change_s = seconds[bisect_left(seconds, True, key=lambda at_s: _offset_s(at_s) == later_s)]
            changes.append((change_s * SECOND_US, offset_s := later_s))
    return Zone(first_s, tuple(changes[:MAX_CHANGES]))


def _offset_s(at_s: int) -> int:
    return time.localtime(max(at_s, _DAY_S)).tm_gmtoff


def follow_time_zone() -> None:
    """Afterwards `time` and `datetime` use the present zone too."""
    _read_zone(int(time.monotonic() * _LOOKS_PER_S))


@lru_cache(maxsize=1)
def _read_zone(period: int) -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.cdll.ucrtbase._tzset()
    else:
        # glibc reads the file that TZ names only if the variable differs, so it alternates between two spellings.
        if (named := os.environ.get("TZ", "").removeprefix(":")).startswith("/"):
            os.environ["TZ"] = named[2:] if named.startswith("/./") else f"/.{named}"
        time.tzset()
