"""Applies events in the order of their arrival, though some must wait a moment for files to be read."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tray_monitor.tracking.completion import Completion, News

Applied = Callable[[set[str]], None]  # Takes the keys of the conversations to announce.


class _Queued(NamedTuple):
    news: News
    live: bool
    applied: Applied
    done: asyncio.Event


@dataclass
class InOrder:
    completion: Completion
    apply: Callable[[News], set[str]]
    on_fault: Callable[[Exception], None]
    _queue: deque[_Queued] = field(default_factory=deque)
    _worker: asyncio.Task[None] | None = None

    def add(self, news: News, applied: Applied, *, live: bool) -> None:
        """Apply an event and call `applied`: at once, unless this event or an earlier one waits for a file."""
        if not self._queue and self.completion.is_ready(news, live=live):
            applied(self.apply(news))
            return
        self._queue.append(_Queued(news, live, applied, asyncio.Event()))
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())

    async def settled(self) -> None:
        if self._queue:
            await self._queue[-1].done.wait()

    def close(self) -> None:
        if self._worker:
            self._worker.cancel()
        for each in self._queue:
            each.done.set()

    async def _work(self) -> None:
        while self._queue:
            news, live, applied, done = self._queue[0]
            try:
                applied(self.apply(await self.completion.prepare(news, live=live)))
            except Exception as error:
                self.on_fault(error)
            finally:
                self._queue.popleft()
                done.set()
            await asyncio.sleep(0)
        self._worker = None
