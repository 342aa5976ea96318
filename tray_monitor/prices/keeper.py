"""Keeps prices ready: looks up each new product before a page asks, tells the server, and updates daily if asked to."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tray_monitor.core.messages import Message, UserError
from tray_monitor.core.parts import Changed, Clock
from tray_monitor.core.price_sheet import PriceSheet
from tray_monitor.core.records import DAY_US, MINUTE_US
from tray_monitor.core.settings import Settings
from tray_monitor.prices.chosen import own_lists, table_lists
from tray_monitor.prices.downloaded import read_downloaded
from tray_monitor.prices.feed import update_table
from tray_monitor.store import usage
from tray_monitor.store.database import Database
from tray_monitor.system.background import is_set_within
from tray_monitor.system.home import Home

log = logging.getLogger(__name__)

_GATHER_S = 1.5  # A busy agent, or an import, changes something many times a second.
_RETRY_US = 60 * MINUTE_US
_LOOK_AGAIN_S = 60


@dataclass
class PriceKeeper:
    """The keeper's methods must be called on the app's thread."""

    _home: Home
    _settings: Callable[[], Settings]
    _has_server: Callable[[], bool]
    _tell_server: Callable[[PriceSheet], Awaitable[None]]
    _changed: Changed
    _clock: Clock

    def __post_init__(self) -> None:
        self.problem: Message | None = None  # Why the last update failed.
        # Its work may wait for the price table, and must not take the threads that transcripts need.
        self.thread = ThreadPoolExecutor(1, "prices")
        self._woken = asyncio.Event()
        self._updating = asyncio.Lock()
        self._told: PriceSheet | None = None
        self._connections = 0
        self._was_connected = False
        self._is_behind = False
        self._due_us = 0

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(_GATHER_S)
                self._woken.clear()
                is_daily = self._settings().update_prices_daily
                if is_daily:
                    await self._update_if_due()
                await self._spread()
                at_most_s = _LOOK_AGAIN_S if is_daily or self._is_behind else None
                await is_set_within(self._woken, at_most_s)
        finally:
            self.thread.shutdown(wait=False)

    async def update(self) -> None:
        """Raises UserError."""
        async with self._updating:
            try:
                await update_table(self._home, self._settings().proxy, self._clock())
                self.problem = None
            except UserError as error:
                self.problem = error.message
                raise
        self._changed()

    def follow_change(self) -> None:
        is_connected = self._has_server()
        if is_connected != self._was_connected:  # The server may be another one now, or restored from a backup.
            self._was_connected, self._told = is_connected, None
            self._connections += 1
        self._woken.set()

    async def _update_if_due(self) -> None:
        now_us = self._clock()
        if now_us < self._due_us <= now_us + DAY_US:  # Further off, the clock has been set back.
            return
        downloaded = await asyncio.get_running_loop().run_in_executor(self.thread, read_downloaded, self._home)
        if downloaded and abs(now_us - downloaded.at_us) < DAY_US:
            self._due_us = min(downloaded.at_us, now_us) + DAY_US
            return
        self._due_us = now_us + _RETRY_US
        try:
            await self.update()
        except UserError as error:
            log.warning("The daily update of prices failed: %s", error)

    async def _spread(self) -> None:
        connections = self._connections
        try:
            sheet = await asyncio.get_running_loop().run_in_executor(self.thread, self._sheet, self._was_connected)
            if sheet is not None and sheet != self._told:
                await self._tell_server(sheet)
                self._told = sheet if connections == self._connections else None
        except Exception as error:  # No price is worth the app's end.
            if not self._is_behind:
                is_expected = isinstance(error, UserError)
                log.warning("Cannot prepare the prices, or tell the server: %s", error, exc_info=not is_expected)
            self._is_behind = True
        else:
            self._is_behind = False

    def _sheet(self, for_server: bool) -> PriceSheet | None:
        """Even with no server to tell, this leaves every product's list in the cache."""
        home = self._home
        with Database.reading(home) as database:
            products = sorted(usage.products(database))
        own = own_lists(home, products)
        table = table_lists(home, [each for each in products if each not in own])
        if not for_server:
            return None
        downloaded = read_downloaded(home)
        return PriceSheet(
            tuple(own.items()),
            tuple((product, prices) for product, prices in table.items() if prices.periods),
            downloaded.at_us if downloaded else 0,
        )
