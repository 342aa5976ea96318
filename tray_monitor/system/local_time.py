"""The local time of day and date."""

import time
from datetime import date, datetime

from tray_monitor.core.records import SECOND_US


def local_time(at_us: int) -> time.struct_time:
    return time.localtime(max(at_us // SECOND_US, 86_400))  # Windows refuses a local time before 1970.


def local_day(at_us: int) -> str:
    return time.strftime("%Y-%m-%d", local_time(at_us))


def start_of_day_us(day: date) -> int:
    return int(datetime(day.year, day.month, day.day).timestamp()) * SECOND_US
