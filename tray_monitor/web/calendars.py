"""Whose days a report counts in: a PC's own, and on a server each machine's. The server's zone plays no part."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from tray_monitor.core.sync import MachineStatus
from tray_monitor.core.zones import Zone, likely_zone
from tray_monitor.store import usage
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import StoredMachine, decode
from tray_monitor.system.local_time import local_zone

_DAYS_TO_GUESS_FROM = 30


class Calendar(NamedTuple):
    machine_id: str | None  # None for every machine.
    zone: Zone
    today: date


def calendars(database: Database, now_us: int, paired: Sequence[MachineStatus] | None) -> tuple[date, list[Calendar]]:
    """The date to call today, and a calendar for each machine. `paired` is given by a running server.

    Where the machines' dates differ, today is the latest among those online, or that of the one last heard from.
    """
    machines = [decode(record, StoredMachine) for (record,) in database.execute("SELECT record FROM machines")]
    if not machines:
        zone = local_zone(now_us) if paired is None else Zone()
        return zone.day_of(now_us), [Calendar(None, zone, zone.day_of(now_us))]
    own = {each.id: _calendar(database, each, now_us) for each in machines}
    last_heard = max(machines, key=lambda each: each.last_seen_us)
    online = (own[each.id].today for each in paired or () if each.online and each.id in own)
    today = max(online, default=own[last_heard.id].today)
    if len({(each.zone, each.today) for each in own.values()}) == 1:
        return today, [own[last_heard.id]._replace(machine_id=None)]
    return today, list(own.values())


def _calendar(database: Database, machine: StoredMachine, now_us: int) -> Calendar:
    """A PC of the first protocol does not name its zone."""
    zone = machine.zone or likely_zone(usage.latest_days(database, machine.id, _DAYS_TO_GUESS_FROM))
    return Calendar(machine.id, zone, zone.day_of(now_us - machine.behind_us))
