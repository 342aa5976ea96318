"""Holds the ended conversations that are no longer watched, but are still listed."""

import threading
from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import chain

from msgspec.structs import replace

from tray_monitor.core.overview import Overview, Row, group_of, make_overview
from tray_monitor.core.records import SECOND_US, Conversation, State

_Shelf = tuple[tuple[str, ...], State]  # The conversations of one row that are in one state.


class EndedConversations:
    """Keeps them sorted on shelves, so that thousands of scripted runs cost what one does. Any thread may use it."""

    def __init__(self) -> None:
        self._by_key: dict[str, Conversation] = {}
        self._shelves: dict[_Shelf, list[tuple[int, str]]] = {}  # Each one's `since_us` and key, oldest first.
        self._keys: dict[_Shelf, tuple[str, ...]] = {}  # The same, newest first. Made when asked for.
        self._expired: set[str] = set()
        self._lock = threading.RLock()

    def get(self, key: str) -> Conversation | None:
        return self._by_key.get(key)

    def keys(self) -> list[str]:
        with self._lock:
            return list(self._by_key)

    def add(self, conversation: Conversation) -> None:
        """Add a conversation that has ended in a finished state, and has not been seen."""
        with self._lock:
            self.discard(conversation.key)
            shelf = (group_of(conversation), conversation.state)
            self._by_key[conversation.key] = conversation
            insort(self._shelves.setdefault(shelf, []), (conversation.since_us, conversation.key))
            self._keys.pop(shelf, None)

    def discard(self, key: str) -> None:
        with self._lock:
            self._expired.discard(key)
            if conversation := self._by_key.pop(key, None):
                shelf = (group_of(conversation), conversation.state)
                runs = self._shelves[shelf]
                del runs[bisect_left(runs, (conversation.since_us, key))]
                self._keys.pop(shelf, None)
                if not runs:
                    del self._shelves[shelf]

    def take_expired(self, now_us: int, counts_for_s: int) -> set[str]:
        """Return the keys of the conversations that have dropped out of the list since the last call."""
        with self._lock:
            self._expire(now_us, counts_for_s)
            expired, self._expired = self._expired, set()
        return expired

    def overview(self, others: Iterable[Conversation], now_us: int, counts_for_s: int) -> Overview:
        """Make the overview of these conversations and the others. A shelf's newest stands for all on that shelf."""

        def filled(row: Row) -> Row:
            parts = [self._keys_on(shelf_of[key]) if key in shelf_of else (key,) for key in row.keys]
            keys = parts[0] if len(parts) == 1 else tuple(chain.from_iterable(parts))
            return replace(row, keys=keys, runs=row.runs + len(keys) - len(row.keys))

        with self._lock:
            self._expire(now_us, counts_for_s)
            shelf_of = {runs[-1][1]: shelf for shelf, runs in self._shelves.items()}
            overview = make_overview(chain(others, map(self._by_key.__getitem__, shelf_of)), now_us, counts_for_s)
            ageing = [runs[0][0] + counts_for_s * SECOND_US for runs in self._shelves.values()]
            stale_at_us = min(filter(None, (overview.stale_at_us, *ageing)), default=None)
            return replace(overview, rows=tuple(map(filled, overview.rows)), stale_at_us=stale_at_us)

    def _expire(self, now_us: int, counts_for_s: int) -> None:
        first_counting = (now_us - counts_for_s * SECOND_US + 1, "")
        for key in [key for runs in self._shelves.values() for _, key in runs[: bisect_left(runs, first_counting)]]:
            self.discard(key)
            self._expired.add(key)

    def _keys_on(self, shelf: _Shelf) -> tuple[str, ...]:
        if shelf not in self._keys:
            self._keys[shelf] = tuple(key for _, key in reversed(self._shelves[shelf]))
        return self._keys[shelf]
