"""Connects, disconnects and repairs agents, in the same way for the tray, the dashboard and the command line."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tray_monitor.system.home import Home


class Connector:
    """Any thread may call its methods but the app's own, because they block."""

    def __init__(self, home: Home, on_change: Callable[[], None]) -> None:
        """`on_change` tells the running app that the agents' files were edited."""
        self.home = home
        self._on_change = on_change
        self._lock = threading.Lock()

    @contextmanager
    def editing(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        finally:
            self._on_change()
