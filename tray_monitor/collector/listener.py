"""The loopback socket, kept alive, and the files that say where it is."""

import asyncio
import logging
import os
import secrets
import socket
import sys
from contextlib import suppress

from aiohttp import web

from tray_monitor.core.errors import UserError
from tray_monitor.hook.endpoint import HOOK_PATH, Endpoint
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES
from tray_monitor.store.database import Database, StoreError
from tray_monitor.system.control import Control
from tray_monitor.system.home import Home
from tray_monitor.system.processes import find_process
from tray_monitor.web.guard import loopback_guard

log = logging.getLogger(__name__)

_LAST_PORT = "port"


class Listener:
    def __init__(self, home: Home, database: Database) -> None:
        self.endpoint = Endpoint(int(database.meta(_LAST_PORT) or 0))
        self._home = home
        self._database = database
        self._control_token = secrets.token_hex(32)
        self._runner: web.AppRunner | None = None
        self._site: web.SockSite | None = None

    async def start(self, routes: list[web.RouteDef]) -> None:
        guard = loopback_guard(lambda: self.endpoint.port, self._token_for)
        application = web.Application(middlewares=[guard], client_max_size=MAX_ENVELOPE_BYTES)
        application.add_routes(routes)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.5, keepalive_timeout=30)
        await self._runner.setup()
        await self._listen()

    async def revive(self) -> None:
        """Listen again if nothing answers on the port, as can happen on Windows after a failed accept."""
        try:
            _, writer = await asyncio.wait_for(asyncio.open_connection("127.0.0.1", self.endpoint.port), 5)
            writer.close()
        except OSError as error:
            log.warning("The listener has died (%s); starting it again", error)
            if self._site:
                with suppress(OSError, ValueError, RuntimeError):
                    await self._site.stop()
            await self._listen()

    async def stop(self) -> None:
        withdraw_endpoint(self._home)
        if self._runner:
            await self._runner.cleanup()

    def _token_for(self, path: str) -> str:
        return self.endpoint.token if path == HOOK_PATH else self._control_token

    async def _listen(self) -> None:
        assert self._runner
        try:
            listening = _bind(self.endpoint.port)
        except OSError as error:
            log.info("Port %d cannot be had (%s); letting the system choose", self.endpoint.port, error)
            try:
                listening = _bind(0)
            except OSError as error:
                raise UserError(f"Cannot listen on 127.0.0.1: {error.strerror}.") from error
        self.endpoint = Endpoint(listening.getsockname()[1])
        self._site = web.SockSite(self._runner, listening, backlog=512)
        await self._site.start()
        with suppress(StoreError):  # The port is only a preference.
            self._database.set_meta(_LAST_PORT, self.endpoint.port)
        self.endpoint.publish(self._home)
        own = find_process(os.getpid())
        Control(self.endpoint.port, self._control_token, os.getpid(), own.start if own else None).publish(self._home)
        log.info("Listening on 127.0.0.1:%d", self.endpoint.port)


def withdraw_endpoint(home: Home) -> None:
    """While the lock is held, a hook believes these files. They must not name a port that is not ours."""
    for path in (home.endpoint, home.control):
        try:
            path.unlink(missing_ok=True)
        except PermissionError:  # On Windows, while a hook is reading it.
            path.write_bytes(b"")


def _bind(port: int) -> socket.socket:
    listening = socket.socket()
    try:
        if sys.platform == "win32":
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        else:
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind(("127.0.0.1", port))
        listening.listen()
    except OSError:
        listening.close()
        raise
    return listening
