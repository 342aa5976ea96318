"""Keeps the API, but no page, on the ports at which scripts got their tokens: a script may have remembered its port."""

import logging
from collections.abc import Callable, Sequence

from aiohttp import web

from tray_monitor.api.ports import listen_on
from tray_monitor.store.devices import Device
from tray_monitor.web.guard import Route, guarded_runner, is_loopback_host
from tray_monitor.web.pages import moved_route

log = logging.getLogger(__name__)

_MAX_BODY_BYTES = 1024 * 1024
_MAX_WAITING = 32


class OldPorts:
    def __init__(
        self,
        routes: Sequence[Route],
        identify: Callable[[str], Device | None],
        on_error: Callable[[BaseException | None], None],
    ) -> None:
        self._open: set[int] = set()
        self._runner = guarded_runner(
            [*(route for route in routes if route.path.startswith("/api/")), moved_route()],
            identify,
            is_own_host=lambda host: any(is_loopback_host(host, port) for port in self._open),
            max_body_bytes=_MAX_BODY_BYTES,
            max_waiting=_MAX_WAITING,
            on_error=on_error,
        )

    async def open(self, ports: set[int]) -> None:
        """A port that another program has is left out, and may be tried again later."""
        if self._runner.server is None:
            await self._runner.setup()
        for port in ports - self._open:
            try:
                await web.SockSite(self._runner, listen_on(port)).start()
                self._open.add(port)
            except OSError as error:
                log.debug("Port %d, which a script may remember, cannot be had: %s", port, error)

    async def close(self) -> None:
        await self._runner.cleanup()
