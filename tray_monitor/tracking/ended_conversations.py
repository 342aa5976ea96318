"""Holds the ended conversations that are no longer watched, but are still listed."""

import threading
from collections.abc import Iterable

from tray_monitor.core.finished_runs import FinishedRuns
from tray_monitor.core.overview import Overview
from tray_monitor.core.records import Conversation


class EndedConversations:
    """Guards `FinishedRuns` with a lock, so that any thread may use it."""

    def __init__(self) -> None:
        self._runs = FinishedRuns()
        self._expired: set[str] = set()
        self._lock = threading.Lock()

    def get(self, key: str) -> Conversation | None:
        return self._runs.by_key.get(key)

    def keys(self) -> list[str]:
        with self._lock:
            return list(self._runs.by_key)

    def add(self, conversation: Conversation) -> None:
        with self._lock:
            self._runs.add(conversation)

    def discard(self, key: str) -> None:
        with self._lock:
            self._runs.discard(key)
            self._expired.discard(key)

    def take_expired(self, now_us: int, counts_for_s: int) -> set[str]:
        """Return the keys of the conversations that have dropped out of the list since the last call."""
        with self._lock:
            expired, self._expired = self._expired.union(self._runs.expire(now_us, counts_for_s)), set()
        return expired

    def overview(self, others: Iterable[Conversation], now_us: int, counts_for_s: int) -> Overview:
        with self._lock:
            self._expired.update(self._runs.expire(now_us, counts_for_s))
            return self._runs.overview(others, now_us, counts_for_s)
