"""The local time of day and date, in the zone that the system has now. The C library keeps the one it first saw."""

import os
import sys
import time
from datetime import date, datetime
from functools import lru_cache

from tray_monitor.core.records import SECOND_US

_LOOKS_PER_S = 20  # A long transcript asks a million times.


def local_time(at_us: int) -> time.struct_time:
    follow_time_zone()
    return time.localtime(max(at_us // SECOND_US, 86_400))  # Windows refuses a local time before 1970.


def local_day(at_us: int) -> str:
    return "{:04}-{:02}-{:02}".format(*local_time(at_us))


def start_of_day_us(day: date) -> int:
    follow_time_zone()
    return int(datetime(day.year, day.month, day.day).timestamp()) * SECOND_US


def follow_time_zone() -> None:
    """Afterwards `time` and `datetime` use the present zone too."""
    _read_zone(int(time.monotonic() * _LOOKS_PER_S))


if sys.platform == "win32":
    import ctypes

    @lru_cache(maxsize=1)
    def _read_zone(period: int) -> None:
        ctypes.cdll.ucrtbase._tzset()

else:

    @lru_cache(maxsize=1)
    def _read_zone(period: int) -> None:
        # glibc reads the file that TZ names only if the variable differs, so it alternates between two spellings.
        if (named := os.environ.get("TZ", "").removeprefix(":")).startswith("/"):
            os.environ["TZ"] = named[2:] if named.startswith("/./") else f"/.{named}"
        time.tzset()
