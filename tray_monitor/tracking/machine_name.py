"""Keeps the stored conversations in step with this machine's name, which the user can change."""

import asyncio
import socket
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from tray_monitor.core.parts import Changed
from tray_monitor.core.settings import Settings
from tray_monitor.store import tracking
from tray_monitor.store.aside import read_aside
from tray_monitor.system.home import Home
from tray_monitor.tracking.conversations import Conversations

_RENAMED_AT_ONCE = 100
_host_name = cache(socket.gethostname)


def machine_name(settings: Settings) -> str:
    return settings.machine_name or _host_name()


class MachineName:
    def __init__(
        self, home: Home, conversations: Conversations, settings: Callable[[], Settings], changed: Changed
    ) -> None:
        self._home = home
        self._conversations = conversations
        self._settings = settings
        self._changed = changed
        self._spread: str | None = None  # The name, once every stored conversation bears it.
        self._renamed = asyncio.Event()

    def follow_settings(self) -> None:
        if (name := machine_name(self._settings())) != self._conversations.machine.name:
            self._conversations.machine = replace(self._conversations.machine, name=name)
            self._renamed.set()

    async def run(self) -> None:
        while True:
            self._renamed.clear()
            await self.spread()
            await self._renamed.wait()

    async def spread(self) -> None:
        """Give the stored conversations the present name, a few at a time."""
        name = self._conversations.machine.name
        if name == self._spread:
            return
        keys = await read_aside(self._home, lambda database: tracking.named_otherwise(database, name))
        for start in range(0, len(keys), _RENAMED_AT_ONCE):
            with self._conversations.changing():
                for key in keys[start : start + _RENAMED_AT_ONCE]:
                    self._conversations.rename(key)
            await asyncio.sleep(0)
        self._spread = name
        if keys:
            self._changed()
