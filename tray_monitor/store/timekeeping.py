"""Notices that the clock was changed, even while the app was not running, by holding it against the steady clock."""

from collections.abc import Callable

from msgspec import Struct

from tray_monitor.core.records import DAY_US, SECOND_US
from tray_monitor.store.database import Database

_NAME = "clock"
_SLACK_US = 2 * SECOND_US


class _Noted(Struct, frozen=True):
    offset_us: int  # The clock less the steady clock. A sleep and a restart raise it; only a set-back lowers it.
    at_us: int
    leap_us: int = 0  # When the clock was last found more than a day further on,
    before_leap_us: int = 0  # and a time from before that.

    def is_in_doubt(self, now_us: int) -> bool:
        return 0 <= now_us - self.leap_us < DAY_US


class Timekeeper:
    def __init__(self, database: Database, clock: Callable[[], int], steady: Callable[[], int]) -> None:
        self._database = database
        self._clock = clock
        self._steady = steady
        self._noted = database.meta_record(_NAME, _Noted)

    def set_back_us(self) -> int:
        """By how much the clock has been set back since the last `note`."""
        by_us = self._noted.offset_us - self._offset_us() if self._noted else 0
        return by_us if by_us > _SLACK_US else 0

    def note(self) -> None:
        """Store how the clock stands against the steady clock. Nothing is written unless that has changed."""
        old, offset_us, now_us = self._noted, self._offset_us(), self._clock()
        if old is None:
            new = _Noted(offset_us, now_us)
        elif offset_us - old.offset_us > DAY_US:
            # A restart after days of running looks like a leap too, and must not vouch for one just before it.
            new = _Noted(offset_us, now_us, now_us, old.before_leap_us if old.is_in_doubt(now_us) else old.at_us)
        elif abs(offset_us - old.offset_us) > _SLACK_US:
            new = _Noted(offset_us, now_us, old.leap_us, old.before_leap_us)
        else:
            return
        self._database.set_meta_record(_NAME, new)
        self._noted = new

    def on_this_clock(self, wall_us: int, steady_us: int) -> int:
        """Correct a time since the system started, if the clock has been set back after it was stamped."""
        restamped_us = steady_us + self._offset_us()
        return restamped_us if wall_us - restamped_us > _SLACK_US and steady_us <= self._steady() else wall_us

    def trusted_us(self) -> int:
        """The time to delete by. A leap forward may be a mistake, so it counts only once it has stood for a day."""
        self.note()
        noted, now_us = self._noted, self._clock()
        return min(now_us, noted.before_leap_us) if noted and noted.is_in_doubt(now_us) else now_us

    def _offset_us(self) -> int:
        return self._clock() - self._steady()
