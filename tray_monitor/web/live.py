"""The event stream. Each reader is sent the latest state when it is ready for it, so none can hold up the others."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import msgspec
from aiohttp import web

from tray_monitor.store.devices import Devices, Role
from tray_monitor.web.guard import DEVICE, refusal, token_of

MAX_STREAMS = 32
_BETWEEN_EVENTS_S = 0.04
_KEEP_ALIVE_S = 15
_WRITE_S = 30


class LiveStream:
    def __init__(
        self,
        name: str,
        document: Callable[[], object],
        devices: Devices,
        *,
        limit: int = MAX_STREAMS,
        pace_s: float = _BETWEEN_EVENTS_S,
    ) -> None:
        self._start = f"event: {name}\ndata: ".encode()
        self._limit = limit
        self._pace_s = pace_s
        self._document = document
        self._devices = devices
        self._readers: set[asyncio.Event] = set()
        self._latest: bytes | None = None
        self._closed = False

    def changed(self) -> None:
        self._latest = None
        for reader in self._readers:
            reader.set()

    def close(self) -> None:
        self._closed = True
        self.changed()

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if len(self._readers) >= self._limit:
            return refusal(429, f"At most {self._limit} event streams may be open.", {"Retry-After": "10"})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        stale = asyncio.Event()
        self._readers.add(stale)
        try:
            await response.prepare(request)
            while not self._closed and self._may_read(request):
                # Without a change the last event's time is old, and its rows may have aged.
                event = self._latest if stale.is_set() and self._latest else self._make_event()
                stale.clear()
                await asyncio.wait_for(response.write(event), _WRITE_S)
                await asyncio.sleep(self._pace_s)
                with suppress(TimeoutError):
                    await asyncio.wait_for(stale.wait(), _KEEP_ALIVE_S)
        except (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()
        finally:
            self._readers.remove(stale)
        return response

    def _may_read(self, request: web.Request) -> bool:
        return request[DEVICE].role is Role.COMMAND or self._devices.identify(token_of(request)) is not None

    def _make_event(self) -> bytes:
        self._latest = self._start + msgspec.json.encode(self._document()) + b"\n\n"
        return self._latest
