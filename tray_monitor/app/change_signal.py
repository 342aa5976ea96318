"""The one signal by which a part of the app tells the others that something has changed."""

import logging
from collections.abc import Callable, Collection, Iterable

from tray_monitor.store.database import Database, StoreError, may_pass

log = logging.getLogger(__name__)


class ChangeSignal:
    """Implements `Changed`. Listeners are called in the order in which they were added, and never inside each other."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: list[Callable[[Collection[str]], None]] = []
        self._keys: set[str] = set()
        self._is_due = False
        self._is_telling = False

    def listen_for_keys(self, *listeners: Callable[[Collection[str]], None]) -> None:
        """Add listeners that take the keys of the conversations that changed."""
        self._listeners += listeners

    def listen(self, *listeners: Callable[[], None]) -> None:
        """Add listeners that look for themselves at what has changed."""
        self.listen_for_keys(*map(_ignoring_keys, listeners))

    def close(self) -> None:
        self._listeners.clear()

    def __call__(self, keys: Iterable[str] = ()) -> None:
        self._keys.update(keys)
        self._is_due = True
        if self._is_telling:  # A listener's own change gets the next round.
            return
        self._is_telling, untold = True, set[str]()
        try:
            while self._is_due:
                told, self._keys, self._is_due = self._keys, set(), False
                if not self._tell(told):
                    untold |= told
        finally:
            self._is_telling = False
            self._keys |= untold

    def _tell(self, keys: set[str]) -> bool:
        """Call the listeners. Return False if the store failed one: the keys then come again with the next change."""
        is_whole = True
        for listener in self._listeners:
            try:
                with self._database.watched():
                    listener(keys)
            except StoreError as error:
                is_whole = False
                if not may_pass(error):
                    log.error("A change could not be followed up: %s", error)
        return is_whole


def _ignoring_keys(listener: Callable[[], None]) -> Callable[[Collection[str]], None]:
    return lambda keys: listener()
