"""Calls that may hang on a stalled drive. An executor's thread that hangs would keep the app from exiting."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeVar

_Result = TypeVar("_Result")

_MAX_RESTING = 2
_resting: list[SimpleQueue[Callable[[], None]]] = []  # The inboxes of threads that have nothing to do.


def in_background(call: Callable[[], _Result], name: str | None = None) -> Future[_Result]:
    """It starts at once, however many other calls hang. With a `name` it gets a thread of its own."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    if name:
        threading.Thread(target=run, name=name, daemon=True).start()
    else:
        _idle_inbox().put(run)
    return future


def _idle_inbox() -> SimpleQueue[Callable[[], None]]:
    """Starting a thread costs more than most of these calls do."""
    with suppress(IndexError):
        return _resting.pop()
    inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def work() -> None:
        inbox.get()()
        while len(_resting) < _MAX_RESTING:
            _resting.append(inbox)
            inbox.get()()

    threading.Thread(target=work, name="background", daemon=True).start()
    return inbox


async def ends_within(future: Future[_Result], seconds: float) -> bool:
    """Wait for a call of `in_background`, and return whether it has ended. If not, it goes on."""
    if seconds > 0 and not future.done():
        with suppress(Exception):  # The caller finds the call's own failure in the future.
            async with asyncio.timeout(seconds):
                await asyncio.wrap_future(future)
    return future.done()


async def is_set_within(event: asyncio.Event, seconds: float | None) -> bool:
    """Wait for an event, and return whether it is set. With None, wait without limit."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
