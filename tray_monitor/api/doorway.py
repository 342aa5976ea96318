"""Accepts connections, and answers the usual hook request on the spot.

An agent waits for each hook, and aiohttp's way to a handler takes longer than storing the event. So a request that has
arrived whole, and begins with exactly the bytes that our hook sends, is answered here. All others go to aiohttp unread,
as does a permission request, whose hook may have to wait, and a payload that Windows PowerShell may have garbled.
"""

import asyncio
import codecs
import hmac
import logging
import os
import re
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from tray_monitor.answers.waiting_requests import may_wait
from tray_monitor.hook.endpoint import HOOK_PATH, Endpoint

log = logging.getLogger(__name__)

Receive = Callable[[bytes, Callable[[], None]], object]  # An envelope, and what to call once it is stored.

_PEEK_BYTES = 65_536
_LENGTH = re.compile(rb"(\d{1,5})\r\n\r\n")
_WITH_BOM = b"\n\n" + codecs.BOM_UTF8  # Where the payload begins.
_SILENCE_S = 20
_MAX_SILENT = 128
_MAX_AT_ONCE = 16


class Doorway:
    def __init__(
        self,
        listening: socket.socket,
        endpoint: Endpoint,
        receive: Receive,
        http: Callable[[], asyncio.Protocol],
        on_lost: Callable[[], None] = lambda: None,
    ) -> None:
        self._listening = listening
        self._receive = receive
        self._http = http
        self._on_lost = on_lost
        self._start = (
            f"POST {HOOK_PATH} HTTP/1.0\r\nHost: 127.0.0.1:{endpoint.port}\r\n"
            f"Authorization: Bearer {endpoint.token}\r\nContent-Length: "
        ).encode()
        self._reply = b"HTTP/1.0 200 OK\r\n\r\n" + endpoint.stored_reply
        self._loop = asyncio.get_running_loop()
        self._silent: dict[socket.socket, asyncio.TimerHandle] = {}
        self._handovers: set[asyncio.Task[None]] = set()
        listening.setblocking(False)
        self._loop.add_reader(listening.fileno(), self._accept)

    def close(self) -> None:
        if self._listening.fileno() != -1:
            self._loop.remove_reader(self._listening.fileno())
            self._listening.close()
        for connection in list(self._silent):
            self._drop(connection)

    def _accept(self) -> None:
        """All who wait, or each would wait for another round of the loop's other work."""
        for _ in range(_MAX_AT_ONCE):
            try:
                connection, _address = self._listening.accept()
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:
                # Such as no descriptors left. Hooks spool until the listener has been revived.
                log.error("Cannot accept a connection: %s", error)
                self._on_lost()
                self.close()
                return
            connection.setblocking(False)
            self._look(connection)

    def _look(self, connection: socket.socket) -> None:
        try:
            request = connection.recv(_PEEK_BYTES, socket.MSG_PEEK)
        except BlockingIOError:
            self._await_data(connection)
            return
        except OSError:
            request = b""
        self._stop_waiting(connection)
        if not request:
            connection.close()
        elif (envelope := self._envelope_in(request)) is None or may_wait(envelope) or _WITH_BOM in envelope:
            handover = self._loop.create_task(self._hand_over(connection))
            self._handovers.add(handover)
            handover.add_done_callback(self._handovers.discard)
        else:
            with connection:
                self._receive(envelope, lambda: self._acknowledge(connection, len(request)))

    def _envelope_in(self, request: bytes) -> bytes | None:
        if not hmac.compare_digest(request[: len(self._start)], self._start):
            return None
        length = _LENGTH.match(request, len(self._start))
        return request[length.end() :] if length and len(request) - length.end() == int(length[1]) else None

    def _acknowledge(self, connection: socket.socket, size: int) -> None:
        with suppress(OSError):  # The hook has given up, and its copy in the spool will count once.
            connection.recv(size)  # Closing with unread data would reset the connection.
            connection.send(self._reply)
        if sys.platform == "linux":
            os.sched_yield()  # The hook is often woken on this core, behind the rest of our work.
        connection.close()

    async def _hand_over(self, connection: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(self._http, connection)
        except OSError:
            connection.close()

    def _await_data(self, connection: socket.socket) -> None:
        if connection not in self._silent:
            if len(self._silent) >= _MAX_SILENT:
                self._drop(next(iter(self._silent)))
            self._silent[connection] = self._loop.call_later(_SILENCE_S, self._drop, connection)
            self._loop.add_reader(connection.fileno(), self._look, connection)

    def _stop_waiting(self, connection: socket.socket) -> None:
        if timer := self._silent.pop(connection, None):
            timer.cancel()
            self._loop.remove_reader(connection.fileno())

    def _drop(self, connection: socket.socket) -> None:
        self._stop_waiting(connection)
        connection.close()
