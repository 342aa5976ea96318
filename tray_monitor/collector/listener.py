"""The loopback socket, kept alive, and the files that say where it is."""

import asyncio
import hmac
import logging
import os
import secrets
import socket
import sys
from contextlib import suppress

from aiohttp import web

from tray_monitor.collector.conversations import Clock
from tray_monitor.collector.doorway import Doorway, Receive
from tray_monitor.core.errors import UserError
from tray_monitor.hook.endpoint import Endpoint
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES
from tray_monitor.store.database import Database
from tray_monitor.store.devices import Device, Devices, Role
from tray_monitor.system.control import Control
from tray_monitor.system.home import Home
from tray_monitor.system.processes import find_process
from tray_monitor.web.guard import Route, guarded_runner

log = logging.getLogger(__name__)

_LAST_PORT = "port"
# With the doorway's, well under the 512 sockets that Windows can watch at once.
_MAX_WAITING = 192
_HOOK = Device("hook", "hook", Role.HOOK)
_COMMAND = Device("command", "command line", Role.COMMAND)


class Listener:
    def __init__(self, home: Home, database: Database, clock: Clock, receive: Receive) -> None:
        self._receive = receive
        self.devices = Devices(database, clock)
        self.endpoint = Endpoint(int(database.meta(_LAST_PORT) or 0))
        self._home = home
        self._database = database
        self._control_token = secrets.token_hex(32)
        self._runner: web.AppRunner | None = None
        self._doorway: Doorway | None = None

    async def start(self, routes: list[Route]) -> None:
        self._runner = guarded_runner(
            routes,
            self._identify,
            is_own_host=self._is_own_host,
            max_body_bytes=MAX_ENVELOPE_BYTES,
            max_waiting=_MAX_WAITING,
            on_error=self._database.note,
        )
        await self._runner.setup()
        self._listen()

    async def revive(self) -> None:
        """Listen again if nothing answers on the port."""
        try:
            _, writer = await asyncio.wait_for(asyncio.open_connection("127.0.0.1", self.endpoint.port), 5)
            writer.close()
        except OSError as error:
            log.warning("The listener has died (%s); starting it again", error)
            self._listen()

    async def stop(self) -> None:
        with suppress(OSError):  # A read-only folder. No hook believes the files once the lock is released.
            withdraw_endpoint(self._home)
        if self._doorway:
            self._doorway.close()
        if self._runner:
            await self._runner.cleanup()

    def dashboard_link(self, key: str | None) -> str:
        link = f"http://127.0.0.1:{self.endpoint.port}/#code={self.devices.invite(Role.OWNER)}"
        return f"{link}&open={key}" if key else link

    def _identify(self, token: str) -> Device | None:
        if hmac.compare_digest(token, self.endpoint.token):
            return _HOOK
        return _COMMAND if hmac.compare_digest(token, self._control_token) else self.devices.identify(token)

    def _is_own_host(self, host: str) -> bool:
        return host in (f"127.0.0.1:{self.endpoint.port}", f"localhost:{self.endpoint.port}")

    def _listen(self) -> None:
        assert self._runner
        assert self._runner.server
        if self._doorway:
            self._doorway.close()
        withdraw_endpoint(self._home)
        try:
            listening = _bind(self.endpoint.port)
        except OSError as error:
            log.info("Port %d cannot be had (%s); letting the system choose", self.endpoint.port, error)
            try:
                listening = _bind(0)
            except OSError as error:
                raise UserError(f"Cannot listen on 127.0.0.1: {error.strerror}.") from error
        last_port, self.endpoint = self.endpoint.port, Endpoint(listening.getsockname()[1])
        self._doorway = Doorway(listening, self.endpoint, self._receive, self._runner.server)
        if self.endpoint.port != last_port:
            # Whatever has the old port can serve a page that reads the tokens which browsers keep for it.
            self.devices.revoke_all(Role.OWNER)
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
        listening.listen(512)
    except OSError:
        listening.close()
        raise
    return listening
