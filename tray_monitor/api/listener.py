"""The loopback socket, kept alive, and the files that say where it is."""

import asyncio
import hmac
import logging
import os
import secrets
from contextlib import suppress

from aiohttp import web

from tray_monitor.api.doorway import Doorway, Receive
from tray_monitor.api.local_devices import LocalDevices
from tray_monitor.api.old_ports import OldPorts
from tray_monitor.api.ports import listen_on_new_port
from tray_monitor.core.messages import UserError
from tray_monitor.core.parts import Clock
from tray_monitor.hook.endpoint import Endpoint, withdraw_endpoint
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES
from tray_monitor.store.database import Database
from tray_monitor.store.devices import Device, Role
from tray_monitor.system.control import Control
from tray_monitor.system.processes import find_process
from tray_monitor.web.guard import Route, guarded_runner, is_loopback_host

log = logging.getLogger(__name__)

# With the doorway's and the old ports', well under the 512 sockets that Windows can watch at once.
_MAX_WAITING = 192
_HOOK = Device("hook", "hook", Role.HOOK)
_COMMAND = Device("command", "command line", Role.COMMAND)


class Listener:
    """Each time it begins to listen, the port is new, and so is every secret but the scripts' tokens."""

    def __init__(self, database: Database, clock: Clock, receive: Receive) -> None:
        self._receive = receive
        self.devices = LocalDevices(database, clock)
        self.endpoint = Endpoint(0)
        self._home = database.home
        self._database = database
        self._control_token = secrets.token_hex(32)
        self._runner: web.AppRunner | None = None
        self._doorway: Doorway | None = None  # None while the port is not ours.
        self._old_ports: OldPorts | None = None
        self._is_started = False

    async def start(self, routes: list[Route]) -> None:
        self._runner = guarded_runner(
            routes,
            self._identify,
            is_own_host=lambda host: is_loopback_host(host, self.endpoint.port),
            max_body_bytes=MAX_ENVELOPE_BYTES,
            max_waiting=_MAX_WAITING,
            on_error=self._database.note,
        )
        await self._runner.setup()
        self._old_ports = OldPorts(routes, self._identify, self._database.note)
        await self._old_ports.open(self.devices.script_ports())
        self._listen()
        self._is_started = True

    async def revive(self) -> None:
        """Listen again if the port was lost, or nothing answers on it."""
        if not (self._doorway and await _answers(self.endpoint.port)):
            log.warning("The listener has died; starting it again")
            self._listen()
        if self._old_ports:
            await self._old_ports.open(self.devices.script_ports() - {self.endpoint.port})

    async def stop(self) -> None:
        self._is_started = False
        self._give_up_port()
        if self._old_ports:
            await self._old_ports.close()
        if self._runner:
            await self._runner.cleanup()

    def dashboard_link(self, key: str | None) -> str:
        if not self._is_started:
            raise UserError("still_starting")
        if self._doorway is None:
            self._listen()
        link = f"http://127.0.0.1:{self.endpoint.port}/#code={self.devices.invite(Role.OWNER)}"
        return f"{link}&open={key}" if key else link

    def _identify(self, token: str) -> Device | None:
        if hmac.compare_digest(token, self.endpoint.token):
            return _HOOK
        return _COMMAND if hmac.compare_digest(token, self._control_token) else self.devices.identify(token)

    def _give_up_port(self) -> None:
        """Another program may have the port from now on, so whatever might be sent there must be of no use."""
        self.devices.move_to(None)
        self._control_token = secrets.token_hex(32)
        with suppress(OSError):  # A read-only folder. No hook believes the files once the lock is released.
            withdraw_endpoint(self._home)
        if self._doorway:
            self._doorway.close()
            self._doorway = None

    def _listen(self) -> None:
        assert self._runner
        assert self._runner.server
        self._give_up_port()
        listening = listen_on_new_port(self._database)
        self.endpoint = Endpoint(listening.getsockname()[1])
        self._doorway = Doorway(listening, self.endpoint, self._receive, self._runner.server, self._give_up_port)
        self.devices.move_to(self.endpoint.port)
        own = find_process(os.getpid())
        control = Control(self.endpoint.port, self._control_token, os.getpid(), own.start if own else None)
        try:
            self.endpoint.publish(self._home)
            control.publish(self._home)
        except OSError:
            self._give_up_port()  # Nobody could find it, and `revive` would take it for alive.
            raise
        log.info("Listening on 127.0.0.1:%d", self.endpoint.port)


async def _answers(port: int) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection("127.0.0.1", port), 5)
    except OSError:
        return False
    writer.close()
    return True
