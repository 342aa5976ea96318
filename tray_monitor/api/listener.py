"""Keeps the app listening on loopback, and writes the files that tell hooks and commands where."""

import asyncio
import hmac
import logging
import os
import secrets
import socket
from contextlib import suppress
from functools import partial

from tray_monitor.api.local_devices import LocalDevices
from tray_monitor.api.ports import listen_on, listen_on_new_port
from tray_monitor.core.messages import UserError
from tray_monitor.core.parts import Clock
from tray_monitor.hook.endpoint import Endpoint, withdraw_endpoint
from tray_monitor.hook.envelope import MAX_ENVELOPE_BYTES
from tray_monitor.store.database import Database
from tray_monitor.store.devices import Device, Role
from tray_monitor.system.control import Control
from tray_monitor.system.processes import find_process
from tray_monitor.web.guard import Route, guarded_server, is_loopback_host
from tray_monitor.web.pages import moved_route

log = logging.getLogger(__name__)

# With the event streams and the waiting hooks, these stay well under the 512 sockets that Windows can watch at once.
_MAX_WAITING = 256
_MAX_WAITING_ON_OLD_PORTS = 32
_ACCEPTED_AT_ONCE = 16  # Few enough that a hook's request is read before newer connections can push it out.
_HOOK = Device("hook", "hook", Role.HOOK)
_COMMAND = Device("command", "command line", Role.COMMAND)


class Listener:
    """Serves the PC's routes. Whenever it begins to listen, the port and every secret but the scripts' tokens are new.

    A script may remember the port at which it got its token, so those old ports go on serving the API, but no page.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self.devices = LocalDevices(database, clock)
        self.endpoint = Endpoint(0)
        self._database = database
        self._control_token = secrets.token_hex(32)
        self._socket: socket.socket | None = None  # None while the port is not ours.
        self._accepted: set[asyncio.Task[None]] = set()
        self._old_ports: set[int] = set()
        self._is_started = False

    async def start(self, routes: list[Route]) -> None:
        serve = partial(guarded_server, max_body_bytes=MAX_ENVELOPE_BYTES, on_error=self._database.note)
        self._http = await serve(
            routes,
            self._identify,
            is_own_host=lambda host: is_loopback_host(host, self.endpoint.port),
            max_waiting=_MAX_WAITING,
        )
        self._old_http = await serve(
            [*(route for route in routes if route.path.startswith("/api/")), moved_route()],
            self._identify,
            is_own_host=lambda host: any(is_loopback_host(host, port) for port in self._old_ports),
            max_waiting=_MAX_WAITING_ON_OLD_PORTS,
        )
        self._is_started = True
        await self._open_old_ports()  # First, or the new port might be one of them.
        if self._socket is None:  # Unless a link was asked for meanwhile.
            self._listen()

    async def revive(self) -> None:
        """Listen again if the port was lost or nothing answers on it, and try for the old ports that were taken."""
        if not (self._socket and await _answers(self.endpoint.port)):
            log.warning("The listener has died; starting it again")
            self._listen()
        await self._open_old_ports()

    async def stop(self) -> None:
        self._give_up_port()
        if self._is_started:
            self._is_started = False
            await asyncio.gather(*self._accepted)
            await asyncio.gather(self._http.close(), self._old_http.close())

    def dashboard_link(self, key: str | None) -> str:
        if not self._is_started:
            raise UserError("still_starting")
        if self._socket is None:
            self._listen()
        link = f"http://127.0.0.1:{self.endpoint.port}/#code={self.devices.invite(Role.OWNER)}"
        return f"{link}&open={key}" if key else link

    def _identify(self, token: str) -> Device | None:
        if hmac.compare_digest(token, self.endpoint.token):
            return _HOOK
        return _COMMAND if hmac.compare_digest(token, self._control_token) else self.devices.identify(token)

    def _listen(self) -> None:
        self._give_up_port()
        self._socket = listen_on_new_port(self._database)
        self._socket.setblocking(False)
        asyncio.get_running_loop().add_reader(self._socket, self._accept, self._socket)
        self.endpoint = Endpoint(self._socket.getsockname()[1])
        self.devices.move_to(self.endpoint.port)
        own = find_process(os.getpid())
        control = Control(self.endpoint.port, self._control_token, os.getpid(), own.start if own else None)
        try:
            self.endpoint.publish(self._database.home)
            control.publish(self._database.home)
        except OSError:
            self._give_up_port()  # Nobody could find the port, and `revive` would take it for alive.
            raise
        log.info("Listening on 127.0.0.1:%d", self.endpoint.port)

    def _give_up_port(self) -> None:
        """Close the port. Another program may have it next, so every secret that might be sent there ends first."""
        self.devices.move_to(None)
        self._control_token = secrets.token_hex(32)
        with suppress(OSError):  # A read-only folder. No hook believes the files once the lock is released.
            withdraw_endpoint(self._database.home)
        if self._socket:
            asyncio.get_running_loop().remove_reader(self._socket)
            self._socket.close()
            self._socket = None

    def _accept(self, listening: socket.socket) -> None:
        """Hand new connections to aiohttp. asyncio's own server hides a failure here, and each hook would then hang."""
        for _ in range(_ACCEPTED_AT_ONCE):
            try:
                connection, _address = listening.accept()
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:  # Such as no descriptors left. Hooks spool until `revive`.
                log.error("Cannot accept a connection: %s", error)
                self._give_up_port()
                return
            task = asyncio.create_task(self._hand_over(connection))
            self._accepted.add(task)
            task.add_done_callback(self._accepted.discard)

    async def _hand_over(self, connection: socket.socket) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(self._http.new_connection, connection)
        except OSError:
            connection.close()

    async def _open_old_ports(self) -> None:
        for port in self.devices.script_ports() - self._old_ports - {self.endpoint.port}:
            try:
                self._old_ports.add(await self._old_http.listen(sock=listen_on(port)))
            except OSError as error:
                log.debug("Port %d, which a script may remember, cannot be had: %s", port, error)


async def _answers(port: int) -> bool:
    try:
        async with asyncio.timeout(5):
            _, writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return False
    writer.close()
    return True
