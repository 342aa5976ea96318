"""Delivers notifications in the background, with retries. Of those with one tag, only the newest is worth sending."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from tray_monitor.core.messages import Message, UserError
from tray_monitor.text import say

log = logging.getLogger(__name__)

SENT = "sent"
_RETRY_AFTER_S = (1, 5, 20, 60, 180)
_LONGEST_WAIT_S = 600


class Undelivered(UserError):
    """`cause` is one word for programs. With `retry_after_s` None, another try would end the same way."""

    def __init__(self, cause: str, message: Message | str, *, retry_after_s: float | None = None) -> None:
        super().__init__(say(message))
        self.cause = cause
        self.retry_after_s = retry_after_s


class _Errand(NamedTuple):
    task: asyncio.Task[None]
    overtaken: asyncio.Event


class Courier:
    def __init__(self) -> None:
        self._errands: dict[str, _Errand] = {}

    def post(self, tag: str, attempt: Callable[[], Awaitable[None]], report: Callable[[str], None]) -> None:
        """`attempt` raises `Undelivered`. `report` is called once, with the outcome for the alert's trace."""
        before, overtaken = self._errands.get(tag), asyncio.Event()
        self.recall(tag)

        async def run() -> None:
            try:
                if before:  # It may be on the wire, and must not arrive last.
                    await asyncio.wait([before.task])
                report(await _deliver(attempt, overtaken))
            except Exception:
                log.exception("A notification for the phone failed")
            finally:
                if tag in self._errands and self._errands[tag].overtaken is overtaken:
                    del self._errands[tag]

        self._errands[tag] = _Errand(asyncio.create_task(run()), overtaken)

    def recall(self, tag: str) -> None:
        """Make no further attempt."""
        if errand := self._errands.get(tag):
            errand.overtaken.set()

    async def close(self, patience_s: float) -> None:
        """Gives what is on the wire a moment to arrive."""
        errands = list(self._errands.values())
        if errands:
            for task in (await asyncio.wait([each.task for each in errands], timeout=patience_s))[1]:
                task.cancel()


async def _deliver(attempt: Callable[[], Awaitable[None]], overtaken: asyncio.Event) -> str:
    waits_s = iter(_RETRY_AFTER_S)
    while not overtaken.is_set():
        try:
            await attempt()
        except Undelivered as error:
            wait_s = next(waits_s, None)
            if wait_s is None or error.retry_after_s is None or error.retry_after_s > _LONGEST_WAIT_S:
                log.warning("A notification did not reach the phone: %s", error)
                return f"failed: {error}"
            with suppress(TimeoutError):
                await asyncio.wait_for(overtaken.wait(), max(wait_s, error.retry_after_s))
        else:
            return SENT
    return "suppressed: withdrawn before it was shown"
