"""A one-time code is exchanged for a bearer token. No cookies: on loopback they would go to every other port."""

import math
import time
from collections import deque

from aiohttp import web
from msgspec import Struct

from tray_monitor import __version__
from tray_monitor.core.excerpts import plain
from tray_monitor.store.devices import Devices
from tray_monitor.web.guard import READERS, Route, answer, read_body, refusal

_MAX_FAILURES = 10
_FAILURE_WINDOW_S = 60


class _Pairing(Struct):
    code: str
    name: str = ""


def sign_in_routes(devices: Devices, *, host: str) -> list[Route]:
    failures_s: deque[float] = deque(maxlen=_MAX_FAILURES)

    async def pair(request: web.Request) -> web.Response:
        pairing = await read_body(request, _Pairing)
        wait_s = failures_s[0] + _FAILURE_WINDOW_S - time.monotonic() if len(failures_s) == _MAX_FAILURES else 0
        if wait_s > 0:
            return refusal(429, "Too many wrong codes. Try again in a minute.", {"Retry-After": str(math.ceil(wait_s))})
        token = devices.pair(pairing.code, plain(pairing.name) or "unnamed")
        if token is None:
            failures_s.append(time.monotonic())
            return refusal(401, "The code is wrong, used or expired.")
        return answer({"token": token})

    async def me(request: web.Request) -> web.Response:
        return answer({"host": host, "version": __version__})

    return [Route("POST", "/api/v1/pair", pair, None), Route("GET", "/api/v1/me", me, READERS)]
