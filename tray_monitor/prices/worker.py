"""Starts the short-lived process that holds the price library. Each call blocks, and raises WorkerFailed."""

import os
import subprocess
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from tray_monitor.core.messages import Message, UserError, os_cause
from tray_monitor.core.pricing import PriceList, Product
from tray_monitor.system.home import HOME_VARIABLE, Home
from tray_monitor.system.launch import NO_WINDOW, console_words

_TIMEOUT_S = 15  # Less than `quit` waits for the app.

_Answer = TypeVar("_Answer")


class WorkerFailed(UserError):
    """The process gave no answer."""


class Verdict(Struct, frozen=True):
    """What the library makes of a downloaded feed. A feed with no prices has no `models`."""

    library: str
    models: int = 0
    fault: str | None = None  # The library's own complaint.


def read_price_lists(home: Home, products: Sequence[Product]) -> list[PriceList]:
    return _ask(home, [], msgspec.json.encode(products), list[PriceList])


def check_feed(home: Home, feed: bytes) -> Verdict:
    """Raises a UserError unless the library can use the feed."""
    verdict = _ask(home, ["--check-feed"], feed, Verdict)
    if not verdict.models:
        raise UserError("feed_unusable", cause=verdict.fault or Message("feed_has_no_prices"))
    return verdict


def _ask(home: Home, options: list[str], question: bytes, shape: type[_Answer]) -> _Answer:
    try:
        run = subprocess.run(
            [*console_words(), "list-prices", *options],
            input=question,
            env=os.environ | {HOME_VARIABLE: str(home.root)},
            capture_output=True,
            timeout=_TIMEOUT_S,
            creationflags=NO_WINDOW,
        )
        if run.returncode:
            last_words = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise WorkerFailed("price_worker_exited", status=run.returncode, said=last_words)
        return msgspec.json.decode(run.stdout, type=shape)
    except OSError as error:
        raise WorkerFailed.of(os_cause(error)) from error
    except (subprocess.TimeoutExpired, msgspec.DecodeError) as error:
        raise WorkerFailed("price_worker_silent", seconds=_TIMEOUT_S) from error
