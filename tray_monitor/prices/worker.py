"""Starts the short-lived process that holds the price library. Each call blocks, and raises WorkerFailed."""

import os
import subprocess
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from tray_monitor.core.pricing import PriceList, Product
from tray_monitor.system.home import HOME_VARIABLE, Home
from tray_monitor.system.launch import NO_WINDOW, console_words

_PATIENCE_S = 15  # Less than `quit` waits for the app.

_Answer = TypeVar("_Answer")


class WorkerFailed(Exception):
    pass


class Verdict(Struct, frozen=True):
    """On a downloaded feed."""

    library: str
    models: int = 0
    fault: str | None = None


def read_price_lists(home: Home, products: Sequence[Product]) -> list[PriceList]:
    return _ask(home, [], msgspec.json.encode(products), list[PriceList])


def check_feed(home: Home, feed: bytes) -> Verdict:
    return _ask(home, ["--check-feed"], feed, Verdict)


def _ask(home: Home, options: list[str], question: bytes, shape: type[_Answer]) -> _Answer:
    try:
        run = subprocess.run(
            [*console_words(), "list-prices", *options],
            input=question,
            env=os.environ | {HOME_VARIABLE: str(home.root)},
            capture_output=True,
            timeout=_PATIENCE_S,
            creationflags=NO_WINDOW,
        )
        if run.returncode:
            last_words = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise WorkerFailed(f"exit code {run.returncode}: {last_words}")
        return msgspec.json.decode(run.stdout, type=shape)
    except (OSError, subprocess.SubprocessError, msgspec.DecodeError) as error:
        raise WorkerFailed(str(error)) from error
