"""The time that agents spent waiting for the user."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date

import msgspec

from tray_monitor.core.records import DAY_US, Conversation
from tray_monitor.core.sync import LATEST_US
from tray_monitor.core.zones import Zone, utc_midnight_us
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode
from tray_monitor.store.usage_schema import machine_of

_OWN = f"(:machine IS NULL OR {machine_of('conversation')} = :machine)"
_NEXT_START = f"SELECT at_us FROM wait_spans WHERE at_us >= :from_us AND {_OWN} ORDER BY at_us LIMIT 1"
# Of the waits that begin in a span of time: the length of those that also end in it, and a list of the others.
_BEGUN = f"""
    SELECT total(until_us - at_us) FILTER (WHERE until_us <= :until_us),
        json_group_array(json_array(conversation, at_us, until_us)) FILTER (WHERE (until_us <= :until_us) IS NOT 1)
    FROM wait_spans WHERE at_us >= :from_us AND at_us < :until_us AND {_OWN}
"""
_UNDER_WAY = f"""
    SELECT conversation, :from_us, until_us FROM wait_spans
    WHERE at_us < :from_us AND (until_us <= :from_us) IS NOT 1 AND {_OWN}
"""
_Wait = tuple[str, int, int | None]
_read_waits = msgspec.json.Decoder(list[_Wait]).decode


def waits_by_day(
    database: Database,
    zone: Zone,
    machine_id: str | None,
    dates: tuple[date | None, date | None],
    known_until_us: Callable[[Conversation], int],
) -> dict[str, int]:
    """The microseconds spent in `needs_you` on each of a machine's days, or with None, of all machines'.

    A wait that has no end yet lasts `known_until_us`.
    """

    def open_end_us(key: str) -> int:
        row = database.execute("SELECT record FROM conversations WHERE key = ? AND record NOT NULL", (key,)).fetchone()
        return known_until_us(decode(row[0], Conversation)) if row else 0

    first, last = dates[0] or date.min, dates[1] or date.max
    # In any zone, a date begins and ends within a day of when it does in UTC.
    from_us, until_us = max(utc_midnight_us(first) - DAY_US, 0), min(utc_midnight_us(last) + 2 * DAY_US, LATEST_US)
    days: Counter[date] = Counter()
    long: list[_Wait] = database.execute(_UNDER_WAY, {"machine": machine_id, "from_us": from_us}).fetchall()
    while row := database.execute(_NEXT_START, {"machine": machine_id, "from_us": from_us}).fetchone():
        if row[0] >= until_us:
            break
        from_us = zone.same_day_until_us(row[0])
        span = {"machine": machine_id, "from_us": row[0], "until_us": from_us}
        short_us, others = database.execute(_BEGUN, span).fetchone()
        days[zone.day_of(row[0])] += int(short_us)
        long += _read_waits(others)
    for key, at_us, end_us in long:
        for day, waited_us in _by_day(zone, at_us, min(end_us or open_end_us(key), until_us)):
            days[day] += waited_us
    return {day.isoformat(): waited_us for day, waited_us in days.items() if waited_us and first <= day <= last}


def _by_day(zone: Zone, at_us: int, end_us: int) -> Iterator[tuple[date, int]]:
    while at_us < end_us:
        until_us = min(end_us, zone.same_day_until_us(at_us))
        yield zone.day_of(at_us), until_us - at_us
        at_us = until_us
