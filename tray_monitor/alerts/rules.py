"""What the user has asked of alerts: the settings, and a pause."""

from collections.abc import Callable

from tray_monitor.core.alerts import Situation
from tray_monitor.core.parts import Clock
from tray_monitor.core.settings import Settings
from tray_monitor.store.database import Database
from tray_monitor.system.local_time import local_time

_PAUSED_UNTIL = "paused_until_us"


class AlertRules:
    def __init__(self, database: Database, settings: Callable[[], Settings], clock: Clock) -> None:
        self._database = database
        self._settings = settings
        self._clock = clock
        self._paused_until_us = int(database.meta(_PAUSED_UNTIL) or 0)

    @property
    def paused_until_us(self) -> int | None:
        return self._paused_until_us if self._paused_until_us > self._clock() else None

    def pause_until(self, until_us: int) -> None:
        self._paused_until_us = until_us
        self._database.set_meta(_PAUSED_UNTIL, until_us)

    def situation(self) -> Situation:
        local = local_time(now_us := self._clock())
        return Situation(now_us, local.tm_hour * 60 + local.tm_min, self._settings(), self._paused_until_us > now_us)
