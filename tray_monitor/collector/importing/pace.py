"""Keeps the import out of the hooks' way. They are answered on the same thread, between its steps."""

import asyncio
from collections.abc import Collection

from tray_monitor.collector.watcher import Watcher

_ROWS_AT_ONCE = 250
_ROWS_AMONG_HOOKS = 30
_PAUSE_AMONG_HOOKS_S = 0.003
# A hook's connection is accepted, set up and read in separate turns of the event loop.
_TURNS_OF_A_HOOK = 5


class Pace:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def rows_at_once(self) -> int:
        return _ROWS_AT_ONCE if self._watcher.is_lull() else _ROWS_AMONG_HOOKS

    async def rest(self, changed: Collection[str] = ()) -> None:
        """After each step. `changed` are the listed conversations that it touched."""
        if changed:
            self._watcher.announce_later(changed)
            self._watcher.touch(())
        for _ in range(_TURNS_OF_A_HOOK):
            await asyncio.sleep(0)
        if not self._watcher.is_lull():
            await asyncio.sleep(_PAUSE_AMONG_HOOKS_S)
        await self._watcher.checkpoints.run_if_due()
