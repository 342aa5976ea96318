"""Reads beside the collector, on a connection of their own."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from tray_monitor.store.database import Database
from tray_monitor.system.home import Home

_PREFIX = "last_hook_event:"
_Result = TypeVar("_Result")


async def read_aside(home: Home, query: Callable[[Database], _Result]) -> _Result:
    """For a query whose time grows with the history, and that no hook may wait for."""

    def run() -> _Result:
        with Database.reading(home) as database:
            database.execute("PRAGMA cache_size = 16")  # A scan reads each page once, and the memory would be kept.
            return query(database)

    return await asyncio.to_thread(run)


def note_hook_event(database: Database, agent: str, at_us: int) -> None:
    database.set_meta(_PREFIX + agent, at_us)


def last_hook_events(home: Home) -> dict[str, int]:
    """Microseconds since the epoch, to within a few seconds, by agent. Needs no collector."""
    with Database.reading(home, any_format=True) as database:
        rows = database.execute("SELECT name, value FROM meta WHERE name LIKE ?", (_PREFIX + "%",))
        return {name.removeprefix(_PREFIX): at_us for name, at_us in rows}
