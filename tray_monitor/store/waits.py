"""The time that agents spent waiting for the user."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date, timedelta

from tray_monitor.core.records import Conversation
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode
from tray_monitor.system.local_time import local_day, start_of_day_us

# The second half finds a wait that was under way at :from_us. Its conversation still waits, or has changed since.
_WAITS = """
    WITH wait AS (
        SELECT rowid AS id, conversation, at_us FROM changes WHERE state = 'needs_you' AND at_us >= :from_us
        UNION ALL
        SELECT rowid, conversation, at_us FROM changes WHERE :from_us AND state = 'needs_you' AND rowid IN (
            SELECT (SELECT rowid FROM changes WHERE conversation = key AND at_us < :from_us
                    ORDER BY at_us DESC, rowid DESC LIMIT 1)
            FROM (SELECT key FROM conversations WHERE record IS NOT NULL AND since_us >= :from_us
                  UNION ALL SELECT key FROM conversations WHERE NOT ended))
    )
    SELECT conversation, at_us, (
        SELECT min(next.at_us) FROM changes AS next WHERE next.conversation = wait.conversation
            AND next.at_us >= wait.at_us AND (next.at_us > wait.at_us OR next.rowid > wait.id))
    FROM wait ORDER BY at_us
"""


def waits_by_day(database: Database, from_us: int, known_until_us: Callable[[Conversation], int]) -> dict[str, int]:
    """The microseconds spent in `needs_you` on each local day. A wait that has no end yet lasts `known_until_us`."""

    def open_end_us(key: str) -> int:
        row = database.execute("SELECT record FROM conversations WHERE key = ? AND record NOT NULL", (key,)).fetchone()
        return known_until_us(decode(row[0], Conversation)) if row else 0

    rows = database.execute(_WAITS, {"from_us": from_us}).fetchall()
    return _split_by_day((max(at_us, from_us), end_us or open_end_us(key)) for key, at_us, end_us in rows)


def _split_by_day(spans: Iterable[tuple[int, int]]) -> dict[str, int]:
    """In order of time, most spans fall on the day of the one before, which spares looking that day up."""
    days: Counter[str] = Counter()
    day, day_from_us, midnight_us = "", 0, 0
    for at_us, end_us in spans:
        while at_us < end_us:
            if not day_from_us <= at_us < midnight_us:
                day, day_from_us = local_day(at_us), at_us
                midnight_us = start_of_day_us(date.fromisoformat(day) + timedelta(days=1))
            # Where clocks go back across midnight, a day can return after the next has begun.
            until_us = min(end_us, midnight_us) if midnight_us > at_us else end_us
            days[day] += until_us - at_us
            at_us = until_us
    return days
