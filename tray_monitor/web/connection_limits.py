"""Bounds the connections that wait on their client: in time, and in number, so that descriptors never run out."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from aiohttp import web

REQUEST_S = 30
# Longer than a proxy keeps an idle connection, so that it is not closed under the proxy's next request.
BETWEEN_REQUESTS_S = 130


class LimitedServer:
    """Serves an aiohttp application, and drops the connection that has waited longest when too many wait.

    A connection waits on its client at all times, except while a handler has its whole request. aiohttp itself limits
    neither the number of connections nor the time that a body may take.
    """

    def __init__(self, max_waiting: int) -> None:
        self._max_waiting = max_waiting
        self._waiting: dict[asyncio.Transport, asyncio.TimerHandle] = {}  # Oldest first.
        self._listeners: list[asyncio.Server] = []

    async def start(self, application: web.Application) -> None:
        self._runner = web.AppRunner(application, handler_cancellation=True, access_log=None, shutdown_timeout=0.5)
        await self._runner.setup()

    def new_connection(self) -> asyncio.Protocol:
        assert self._runner.server
        return _Connection(self._runner.server(), self)

    async def listen(self, **address: Any) -> int:
        """Accept connections at an address, given as for asyncio's `create_server`. Return its port."""
        listener = await asyncio.get_running_loop().create_server(self.new_connection, backlog=512, **address)
        self._listeners.append(listener)
        return int(listener.sockets[0].getsockname()[1])

    async def close(self) -> None:
        for listener in self._listeners:
            listener.close()
        await self._runner.cleanup()

    @contextmanager
    def handling(self, request: web.Request) -> Iterator[None]:
        """Exempt a request's connection from the limits while its handler runs."""
        if request.transport:
            self.stop_waiting(request.transport)
        try:
            yield
        finally:
            if request.transport:
                self.start_waiting(request.transport, BETWEEN_REQUESTS_S)

    def start_waiting(self, transport: asyncio.Transport, seconds: float) -> None:
        if len(self._waiting) >= self._max_waiting:
            self._drop(next(iter(self._waiting)))
        self._waiting[transport] = asyncio.get_running_loop().call_later(seconds, self._drop, transport)

    def stop_waiting(self, transport: asyncio.Transport) -> None:
        if timer := self._waiting.pop(transport, None):
            timer.cancel()

    def _drop(self, transport: asyncio.Transport) -> None:
        self.stop_waiting(transport)
        transport.abort()  # `close` would wait for a client that does not read.


class _Connection(asyncio.Protocol):
    """Passes everything on to aiohttp's protocol, and tells the server when the connection begins and ends."""

    def __init__(self, http: asyncio.Protocol, server: LimitedServer) -> None:
        self._http = http
        self._server = server

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._http.connection_made(transport)
        self._server.start_waiting(self._transport, REQUEST_S)

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.stop_waiting(self._transport)
        self._http.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._http.data_received(data)

    def eof_received(self) -> bool | None:
        return self._http.eof_received()

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()
