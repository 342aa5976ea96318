"""Puts the server together, and runs it."""

import asyncio
import itertools
import logging
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from msgspec import Struct

from tray_monitor.core import sync
from tray_monitor.core.messages import UserError, os_cause
from tray_monitor.server.hub import Hub
from tray_monitor.server.machines import Machines
from tray_monitor.server.offers import Offers
from tray_monitor.server.push_routes import push_routes
from tray_monitor.server.routes import server_routes
from tray_monitor.server.web_push import WebPush
from tray_monitor.store import damage, scrubbing
from tray_monitor.store.database import Database, StoreError
from tray_monitor.store.devices import Devices, Role
from tray_monitor.system.clock import system_clock
from tray_monitor.system.home import Home
from tray_monitor.web.documents import now_document
from tray_monitor.web.guard import DEVICE, READERS, Route, guarded_server
from tray_monitor.web.live import LiveStream
from tray_monitor.web.pages import page_routes
from tray_monitor.web.read_routes import read_routes
from tray_monitor.web.sign_in import sign_in_routes

log = logging.getLogger(__name__)

MAX_MACHINE_STREAMS = 256
_REQUESTS_PER_S = 50  # Of one device.
_BURST = 200
_PEERS_EVERY_S = 0.5
_SILENCE_CHECK_S = 2
_CHECKS_BETWEEN_TIDYING = 15


class Options(Struct, frozen=True):
    host: str = "127.0.0.1"
    port: int = 0
    tls: ssl.SSLContext | None = None
    keep_days: int = 90
    push_hosts: tuple[str, ...] = ()


class Server:
    def __init__(
        self, home: Home, options: Options, clock: Callable[[], int] = system_clock, database: Database | None = None
    ) -> None:
        self.database = database or Database.open(home, durable=True)
        self.devices = Devices(self.database, clock)
        self._machines = Machines(self.database, self.devices, clock)
        push = WebPush(self.database, options.push_hosts)
        self.hub = hub = Hub(self.database, self._machines, push, self._tell_readers, clock)
        self._options = options
        self._booked_until_s: dict[str, float] = {}  # By device.
        self._now = LiveStream("now", lambda: now_document(hub.snapshot()), self.devices)
        self._peers = LiveStream("peers", hub.peers, self.devices, limit=MAX_MACHINE_STREAMS, pace_s=_PEERS_EVERY_S)
        self.routes = [
            *server_routes(self.database, hub, self._machines, self.devices, self._now.changed),
            *Offers(self._machines, self.devices, self._now.changed).routes(),
            *push_routes(self.database, hub.phones, push),
            *read_routes(home, clock, hub.view, server=hub.snapshot),
            *sign_in_routes(self.devices, host="server", protocol=sync.PROTOCOL),
            *page_routes(),
            Route("GET", "/api/v1/events", self._now.serve, READERS),
            Route("GET", sync.PEERS_PATH, self._serve_peers, {Role.MACHINE}),
        ]

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[int]:
        """Yields the port."""
        options = self._options
        # Behind a proxy any host name may be ours. Nothing here trusts a request for where it comes from.
        http = await guarded_server(
            self.routes,
            self.devices.identify,
            max_body_bytes=sync.MAX_BATCH_BYTES,
            allows=self._is_within_rate,
            on_error=self.database.note,
        )
        housekeeping = asyncio.create_task(self._keep_house())
        try:
            try:
                port = await http.listen(host=options.host, port=options.port, ssl=options.tls)
            except OSError as error:
                raise UserError(
                    "server_cannot_listen", host=options.host, port=options.port, cause=os_cause(error)
                ) from error
            except UnicodeError as error:
                raise UserError("server_host_is_no_address", host=options.host) from error
            self.hub.phones.changed()  # Takes up the pushes that were due when the server last stopped.
            yield port
        finally:
            housekeeping.cancel()
            self._now.close()
            self._peers.close()
            await http.close()
            await self.hub.phones.close()
            self.database.close()

    async def tidy(self) -> None:
        self._machines.save_last_seen()
        await self.hub.tidy(self._options.keep_days)
        scrubbing.finish_scrubbing(self.database)

    def _is_within_rate(self, device: str) -> bool:
        now_s = time.monotonic()
        booked_s = max(self._booked_until_s.get(device, 0), now_s) + 1 / _REQUESTS_PER_S
        if booked_s - now_s > _BURST / _REQUESTS_PER_S:
            return False
        self._booked_until_s[device] = booked_s
        return True

    def _tell_readers(self) -> None:
        self._now.changed()
        self._peers.changed()

    async def _serve_peers(self, request: web.Request) -> web.StreamResponse:
        if sync.MACHINE_HEADER in request.headers or request.transport is None:
            return await self._peers.serve(request)
        with self.hub.roll_call.old_stream(request[DEVICE].id, request.transport.abort):
            return await self._peers.serve(request)

    async def _keep_house(self) -> None:
        for check in itertools.count(1):
            await asyncio.sleep(_SILENCE_CHECK_S)
            try:
                self.hub.notice_silence()
                if check % _CHECKS_BETWEEN_TIDYING == 0:
                    await self.tidy()
            except StoreError as error:
                self.database.note(error)
                log.error("The database failed: %s", error)


def load_server(home: Home, options: Options) -> Server:
    """Damage that is met while loading is mended at once."""
    database = Database.open(home, durable=True)
    try:
        return Server(home, options, database=database)
    except StoreError as error:
        database.note(error)
        database.close()
        if not damage.is_damage(error):
            raise
    return Server(home, options)
