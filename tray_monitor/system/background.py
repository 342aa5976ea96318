"""Calls that may hang on a stalled drive. An executor's thread that hangs would keep the app from exiting."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

_Result = TypeVar("_Result")


def in_background(call: Callable[[], _Result], name: str = "background") -> Future[_Result]:
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, name=name, daemon=True).start()
    return future


async def ends_within(future: Future[_Result], seconds: float) -> bool:
    """The call goes on if it does not."""
    if seconds > 0 and not future.done():
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake(future: object) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(ended.set)

        future.add_done_callback(wake)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await ended.wait()
    return future.done()
