"""Bounds the connections that wait on their client: in time, and in number, so that descriptors never run out."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import web
from aiohttp.web_protocol import RequestHandler

REQUEST_S = 30
# Longer than a proxy keeps an idle connection, so that it is not closed under the proxy's next request.
BETWEEN_REQUESTS_S = 130


class Patience:
    """A connection waits on its client at all times, except while a handler has its whole request."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._waiting: dict[RequestHandler, tuple[asyncio.Transport, asyncio.TimerHandle]] = {}  # Oldest first.

    def wait(self, connection: RequestHandler, seconds: float) -> None:
        self.forget(connection)
        if transport := connection.transport:
            if len(self._waiting) >= self._limit:
                self._drop(next(iter(self._waiting)))
            timer = asyncio.get_running_loop().call_later(seconds, self._drop, connection)
            self._waiting[connection] = (transport, timer)

    def forget(self, connection: RequestHandler) -> None:
        if waiting := self._waiting.pop(connection, None):
            waiting[1].cancel()

    @contextmanager
    def handling(self, connection: RequestHandler) -> Iterator[None]:
        self.forget(connection)
        try:
            yield
        finally:
            self.wait(connection, BETWEEN_REQUESTS_S)

    def _drop(self, connection: RequestHandler) -> None:
        transport, _ = self._waiting[connection]
        self.forget(connection)
        transport.abort()  # `close` would wait for a client that does not read.


class PatientRunner(web.AppRunner):
    def __init__(self, application: web.Application, patience: Patience, **options: Any) -> None:
        super().__init__(application, **options)
        self._patience = patience

    async def _make_server(self) -> web.Server:
        plain = await super()._make_server()
        return _Server(plain, self._patience)


class _Server(web.Server):
    def __init__(self, plain: web.Server, patience: Patience) -> None:
        super().__init__(
            plain.request_handler, request_factory=plain.request_factory, handler_cancellation=True, access_log=None
        )
        self._patience = patience

    def connection_made(self, handler: RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        self._patience.wait(handler, REQUEST_S)

    def connection_lost(self, handler: RequestHandler, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        self._patience.forget(handler)
