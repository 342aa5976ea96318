"""Conversations that have ended, but still count in the overview. Thousands of scripted runs cost what one does."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import chain

from msgspec.structs import replace

from tray_monitor.core.overview import Overview, Row, group_of, make_overview
from tray_monitor.core.records import SECOND_US, Conversation, State

_Shelf = tuple[tuple[str, ...], State]  # Those of one row that are in one state.


class FinishedRuns:
    def __init__(self) -> None:
        self.by_key: dict[str, Conversation] = {}
        self._shelves: dict[_Shelf, list[tuple[int, str]]] = {}  # Each one's `since_us` and key, oldest first.
        self._keys: dict[_Shelf, tuple[str, ...]] = {}  # The same, newest first. Made when asked for.

    def add(self, conversation: Conversation) -> None:
        """It has ended in a finished state, and has not been seen."""
        self.discard(conversation.key)
        shelf = (group_of(conversation), conversation.state)
        self.by_key[conversation.key] = conversation
        insort(self._shelves.setdefault(shelf, []), (conversation.since_us, conversation.key))
        self._keys.pop(shelf, None)

    def discard(self, key: str) -> None:
        if conversation := self.by_key.pop(key, None):
            shelf = (group_of(conversation), conversation.state)
            runs = self._shelves[shelf]
            del runs[bisect_left(runs, (conversation.since_us, key))]
            self._keys.pop(shelf, None)
            if not runs:
                del self._shelves[shelf]

    def expire(self, now_us: int, counts_for_s: int) -> list[str]:
        """Discard those that no longer count, and return their keys."""
        first_counting = (now_us - counts_for_s * SECOND_US + 1, "")
        keys = [key for runs in self._shelves.values() for _, key in runs[: bisect_left(runs, first_counting)]]
        for key in keys:
            self.discard(key)
        return keys

    def overview(self, others: Iterable[Conversation], now_us: int, counts_for_s: int) -> Overview:
        """Of these and the others. Call `expire` first."""
        shelf_of = {runs[-1][1]: shelf for shelf, runs in self._shelves.items()}  # By its newest, which stands for it.
        overview = make_overview(chain(others, map(self.by_key.__getitem__, shelf_of)), now_us, counts_for_s)

        def filled(row: Row) -> Row:
            parts = [self._keys_on(shelf_of[key]) if key in shelf_of else (key,) for key in row.keys]
            keys = parts[0] if len(parts) == 1 else tuple(chain.from_iterable(parts))
            return replace(row, keys=keys, runs=row.runs + len(keys) - len(row.keys))

        ageing = [runs[0][0] + counts_for_s * SECOND_US for runs in self._shelves.values()]
        stale_at_us = min(filter(None, (overview.stale_at_us, *ageing)), default=None)
        return replace(overview, rows=tuple(map(filled, overview.rows)), stale_at_us=stale_at_us)

    def _keys_on(self, shelf: _Shelf) -> tuple[str, ...]:
        if shelf not in self._keys:
            self._keys[shelf] = tuple(key for _, key in reversed(self._shelves[shelf]))
        return self._keys[shelf]
