"""Runs a long query on a thread and a connection of its own."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from tray_monitor.store.database import Database
from tray_monitor.system.home import Home

_Result = TypeVar("_Result")


async def read_aside(home: Home, query: Callable[[Database], _Result]) -> _Result:
    """Run a query whose time grows with the history, so that no hook has to wait for it."""

    def run() -> _Result:
        with Database.reading(home) as database:
            database.execute("PRAGMA cache_size = 16")  # A scan reads each page once, and the memory would be kept.
            return query(database)

    return await asyncio.to_thread(run)
