"""The time that agents spent waiting for the user."""

from collections import Counter

from tray_monitor.core.records import MINUTE_US
from tray_monitor.store.database import Database
from tray_monitor.system.local_time import local_day

# No time zone's midnight falls inside a quarter of an hour.
_QUARTER_US = 15 * MINUTE_US


def waits_by_day(database: Database, from_us: int, now_us: int) -> dict[str, int]:
    """The microseconds spent in `needs_you`, by the local day on which each wait began."""
    rows = database.execute(
        f"""SELECT at_us / {_QUARTER_US}, sum(coalesce(
                (SELECT min(next.at_us) FROM changes AS next
                 WHERE next.conversation = wait.conversation AND next.at_us > wait.at_us), max(?, at_us)) - at_us)
            FROM changes AS wait WHERE state = 'needs_you' AND at_us >= ? GROUP BY 1""",
        (now_us, from_us),
    )
    days: Counter[str] = Counter()
    for quarter, waited_us in rows:
        days[local_day(quarter * _QUARTER_US)] += waited_us
    return days
