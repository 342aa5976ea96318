"""A one-time code is exchanged for a bearer token. No cookies: on loopback they would go to every other port."""

import math
import time
from collections import deque

from aiohttp import web
from msgspec import Struct

from tray_monitor import __version__
from tray_monitor.core.excerpts import plain
from tray_monitor.store.devices import Devices, Role
from tray_monitor.web.guard import DEVICE, READERS, Route, answer, read_body, refusal

_MAX_FAILURES = 10
_FAILURE_WINDOW_S = 60
_REMEMBERED_FAILURES = 1000


class _Pairing(Struct):
    code: str
    name: str = ""
    role: Role | None = None  # So that a phone's code is not spent on a machine by mistake.


def sign_in_routes(devices: Devices, *, host: str, **about: object) -> list[Route]:
    """`about` is whatever else `me` should say."""
    failures: deque[tuple[str, float]] = deque(maxlen=_REMEMBERED_FAILURES)

    async def pair(request: web.Request) -> web.Response:
        pairing = await read_body(request, _Pairing)
        caller = _caller(request) if host == "server" else ""
        failed_s = [at_s for who, at_s in failures if who == caller][-_MAX_FAILURES:]
        wait_s = failed_s[0] + _FAILURE_WINDOW_S - time.monotonic() if len(failed_s) == _MAX_FAILURES else 0
        if wait_s > 0:
            return refusal(429, "Too many wrong codes. Try again in a minute.", {"Retry-After": str(math.ceil(wait_s))})
        token = devices.pair(pairing.code, plain(pairing.name) or "unnamed", pairing.role)
        if token is None:
            failures.append((caller, time.monotonic()))
            return refusal(401, "The code is wrong, used, expired, or for another kind of device.")
        return answer({"token": token})

    async def me(request: web.Request) -> web.Response:
        return answer({"host": host, "version": __version__, "device": request[DEVICE].id} | about)

    return [Route("POST", "/api/v1/pair", pair, None), Route("GET", "/api/v1/me", me, READERS)]


def _caller(request: web.Request) -> str:
    """Counted apart, so that a stranger's guesses do not lock the owner out. Only a local proxy is believed."""
    remote = request.remote or ""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded[:64] if forwarded and remote in ("127.0.0.1", "::1") else remote
