"""Applies events in the order of their arrival, though some must wait a moment for files to be read."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple

from tray_monitor.tracking.enricher import Enricher, HookEvent

_TOGETHER = 25  # A hook may have to wait while this many are applied.

Applied = Callable[[set[str]], None]  # Takes the keys of the conversations to announce.


class _Queued(NamedTuple):
    event: HookEvent
    live: bool
    applied: Applied
    done: asyncio.Event


@dataclass
class InOrder:
    enricher: Enricher
    apply: Callable[[list[HookEvent]], set[str]]
    on_fault: Callable[[Exception], None]
    _queue: deque[_Queued] = field(default_factory=deque)
    _worker: asyncio.Task[None] | None = None

    def add(self, event: HookEvent, applied: Applied, *, live: bool) -> None:
        """Queue an event. It is applied in a later turn of the loop, after all earlier ones, and `applied` is told."""
        self._queue.append(_Queued(event, live, applied, asyncio.Event()))
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())

    def queued(self) -> list[HookEvent]:
        return [each.event for each in self._queue]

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
            # Events that wait for no file share one commit and one change signal, which are much of their cost.
            first, ready = self._queue[0], list[_Queued]()
            try:
                ready += takewhile(self._can_join_first, islice(self._queue, _TOGETHER))
                run = [each.event for each in ready] or [await self.enricher.prepare(first.event, live=first.live)]
                first.applied(self.apply(run))
            except Exception as error:
                self.on_fault(error)
            finally:
                for _ in ready or [first]:
                    self._queue.popleft().done.set()
            await asyncio.sleep(0)
        self._worker = None

    def _can_join_first(self, each: _Queued) -> bool:
        return each.applied == self._queue[0].applied and self.enricher.is_ready(each.event, live=each.live)
