"""Keeps the latest reading of each plan limit, with the percentage for which that limit last alerted."""

from collections.abc import Iterable

from msgspec.structs import replace

from tray_monitor.core.alerts import is_same_window, limit_step
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.records import PlanLimit
from tray_monitor.store import forgetting
from tray_monitor.store.database import Database
from tray_monitor.store.limits import load_limits, save_limit


class PlanLimits:
    """Holds the readings for the app's thread. Any thread may call `current`."""

    def __init__(self, database: Database, machine_id: str, changed: Changed, clock: Clock) -> None:
        self._database = database
        self._machine_id = machine_id
        self._changed = changed
        self._clock = clock
        self._limits = {each.window: (each, alerted) for each, alerted in load_limits(database)}

    def current(self) -> tuple[PlanLimit, ...]:
        return tuple(limit for _, (limit, _) in sorted(self._limits.items()) if limit.is_current(self._clock()))

    def note(self, limits: Iterable[PlanLimit]) -> None:
        """Store the readings that are newer than the known ones, and differ. Call this outside a transaction."""
        for limit in limits:
            old, alerted = self._limits.get(limit.window, (None, 0))
            if old and (old.at_us > limit.at_us or replace(old, at_us=limit.at_us) == limit):
                continue
            if old is None and limit.at_us <= forgetting.limits_deleted_us(self._database) <= self._clock():
                continue  # It was deleted, and has been read again from a transcript.
            self.save(limit, alerted if old and is_same_window(old, limit) else 0)
            self._changed()

    def due_alerts(self) -> list[tuple[PlanLimit, int]]:
        """List the limits that have passed a percentage for which they have not alerted, each with that percentage."""
        steps = ((limit, limit_step(limit, self._clock()), alerted) for limit, alerted in self._limits.values())
        return [(limit, step) for limit, step, alerted in steps if step > alerted]

    def save(self, limit: PlanLimit, alerted_percent: int) -> None:
        save_limit(self._database, self._machine_id, limit, alerted_percent)
        self._limits = self._limits | {limit.window: (limit, alerted_percent)}

    def delete_all(self) -> None:
        with self._database.transaction():
            forgetting.delete_limits(self._database, self._clock())
        self._limits = {}
        self._changed()
