"""Applies news in the order of its arrival, though some of it must wait a moment for files."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from tray_monitor.tracking.completion import Completion, News

Applied = Callable[[set[str]], None]  # Takes the keys of the conversations to announce.


class _Queued(NamedTuple):
    news: News
    live: bool
    applied: Applied
    done: asyncio.Event


class InOrder:
    def __init__(
        self, completion: Completion, apply: Callable[[News], set[str]], on_fault: Callable[[Exception], None]
    ) -> None:
        self._completion = completion
        self._apply = apply
        self._on_fault = on_fault
        self._queue: deque[_Queued] = deque()
        self._worker: asyncio.Task[None] | None = None

    def add(self, news: News, applied: Applied, *, live: bool) -> None:
        """Nearly always it is applied before this returns."""
        if not self._queue and self._completion.is_ready(news, live=live):
            applied(self._apply(news))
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
                applied(self._apply(await self._completion.prepare(news, live=live)))
            except Exception as error:
                self._on_fault(error)
            finally:
                self._queue.popleft()
                done.set()
            await asyncio.sleep(0)
        self._worker = None
