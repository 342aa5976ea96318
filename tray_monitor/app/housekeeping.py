"""The app's periodic chores: retention, and a look at what no event would bring to its notice."""

import asyncio
from dataclasses import dataclass

from tray_monitor.api.listener import Listener
from tray_monitor.core.records import DAY_US
from tray_monitor.link.link import Link
from tray_monitor.store.database import Database
from tray_monitor.store.timekeeping import Timekeeper
from tray_monitor.system.live_settings import LiveSettings
from tray_monitor.tracking.eraser import Eraser
from tray_monitor.tracking.renaming import Renaming
from tray_monitor.tracking.watcher import Watcher

_EVERY_S = 30
# A hook that found no app just before this one came up spools a moment later.
_SECOND_LOOK_S = 1.5


@dataclass
class Housekeeping:
    database: Database
    settings: LiveSettings
    timekeeper: Timekeeper
    watcher: Watcher
    renaming: Renaming
    eraser: Eraser
    listener: Listener
    link: Link

    async def run(self) -> None:
        """Return when another process, such as the doctor's, has marked the database as damaged."""
        await asyncio.sleep(_SECOND_LOOK_S)
        while not self.database.home.damage_mark.exists():
            self.watcher.wake()
            await asyncio.sleep(_EVERY_S)
            await self.listener.revive()
            await self.tidy(self.link.sent_seq)

    async def tidy(self, sent_seq: int | None = None) -> None:
        """Forget what has come of age. Call it only once the spool has been read, since a hook's retry waits there."""
        # By whole days, or an idle app would write whenever a row came of age.
        today_us = self.timekeeper.trusted_us() // DAY_US * DAY_US
        await self.eraser.forget_envelopes(today_us - 2 * DAY_US)
        await self.renaming.catch_up()  # It needs the folders of conversations that may be about to expire.
        # A mistake in the settings file may hide a longer time.
        if (days := self.settings().keep_days) and self.settings.is_known and not self.settings.problem:
            await self.eraser.expire(today_us - days * DAY_US, sent_seq)
        await self.eraser.finish()
