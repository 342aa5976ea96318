"""Estimated cost at list prices.

The price table takes 15 MiB, which Python never gives back. So a short-lived process reads it, and only the lists of
the models in use are kept here.
"""

import logging
import subprocess
import threading
import time
from collections.abc import Sequence
from functools import cache

import msgspec

from tray_monitor.core.usage import PricedSlice, PriceList, Rates, UsageSlice, cost_of
from tray_monitor.store import usage
from tray_monitor.store.database import Database
from tray_monitor.system.launch import NO_WINDOW, console_words

log = logging.getLogger(__name__)

_PATIENCE_S = 15  # Less than `quit` waits for the app.
_RETRY_S = 60


class Prices:
    """For any thread. While the table cannot be read, costs are unknown."""

    def __init__(self) -> None:
        self._by_model: dict[str, list[PriceList]] = {}
        self._reading = threading.Lock()
        self._not_before_s = 0.0

    def apply(self, database: Database, slices: Sequence[UsageSlice]) -> list[PricedSlice]:
        if any(each.model and each.model not in self._by_model for each in slices):
            self._look_up(usage.models(database))

        @cache
        def rates(model: str | None, day: str, band: int) -> Rates | None:
            lists = reversed(self._by_model.get(model or "", []))
            return next((each.by_band.get(band) for each in lists if each.from_day <= day), None)

        return [(each, cost_of(each.usage, rates(each.model, each.day, each.band))) for each in slices]

    def _look_up(self, models: set[str]) -> None:
        with self._reading:
            new = models - self._by_model.keys()
            if new and time.monotonic() >= self._not_before_s:
                try:
                    self._by_model |= read_price_lists(sorted(new))
                except (OSError, subprocess.SubprocessError, msgspec.DecodeError) as error:
                    log.error("Cannot read the price table, so some costs are unknown: %s", error)
                    self._not_before_s = time.monotonic() + _RETRY_S


def read_price_lists(models: list[str]) -> dict[str, list[PriceList]]:
    """Each model's, oldest first."""
    run = subprocess.run(
        [*console_words(), "list-prices"],
        input=msgspec.json.encode(models),
        capture_output=True,
        timeout=_PATIENCE_S,
        creationflags=NO_WINDOW,
    )
    if run.returncode:
        raise subprocess.SubprocessError(f"exit code {run.returncode}: {run.stderr.splitlines()[-1:]}")
    return msgspec.json.decode(run.stdout, type=dict[str, list[PriceList]])
