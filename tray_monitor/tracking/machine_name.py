"""Keeps the stored conversations in step with this machine's name, which the user can change."""

import asyncio
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from tray_monitor.core.parts import Changed
from tray_monitor.core.settings import Settings
from tray_monitor.store import tracking
from tray_monitor.store.database import read_aside
from tray_monitor.system.home import Home
from tray_monitor.tracking.conversations import Conversations
from tray_monitor.tracking.steps import in_steps

_RENAMED_AT_ONCE = 100
_host_name = cache(socket.gethostname)


def machine_name(settings: Settings) -> str:
    return settings.machine_name or _host_name()


@dataclass
class MachineName:
    home: Home
    conversations: Conversations
    settings: Callable[[], Settings]
    changed: Changed
    _spread: str | None = None  # The name, once every stored conversation bears it.
    _renamed: asyncio.Event = field(default_factory=asyncio.Event)

    def follow_settings(self) -> None:
        if (name := machine_name(self.settings())) != self.conversations.machine.name:
            self.conversations.rename_machine(name)
            self._renamed.set()

    async def run(self) -> None:
        while True:
            self._renamed.clear()
            await self.spread()
            await self._renamed.wait()

    async def spread(self) -> None:
        """Give the stored conversations the present name, a few at a time."""
        name = self.conversations.machine.name
        if name == self._spread:
            return
        keys = await read_aside(self.home, lambda database: tracking.named_otherwise(database, name))
        async for some in in_steps(keys, _RENAMED_AT_ONCE):
            with self.conversations.changing():
                for key in some:
                    self.conversations.rename(key)
        self._spread = name
        if keys:
            self.changed()
