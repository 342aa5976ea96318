"""A one-time code is exchanged for a bearer token. No cookies: on loopback they would go to every other port."""

import math
import time
from collections import deque

from aiohttp import web
from msgspec import Struct

from tray_monitor import __version__
from tray_monitor.core.excerpts import plain
from tray_monitor.core.messages import Message
from tray_monitor.store.devices import Caller, Devices, Role, is_browsers_name
from tray_monitor.web.guard import DEVICE, READERS, Route, answer, read_body, refusal, token_of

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
        address = _address(request) if host == "server" else ""
        failed_s = [at_s for who, at_s in failures if who == address][-_MAX_FAILURES:]
        wait_s = failed_s[0] + _FAILURE_WINDOW_S - time.monotonic() if len(failed_s) == _MAX_FAILURES else 0
        if wait_s > 0:
            return refusal(429, Message("too_many_wrong_codes"), {"Retry-After": str(math.ceil(wait_s))})
        name = plain(pairing.name) or "unnamed"
        caller = _caller(request, name)
        role = pairing.role or (Role.VIEWER if host == "server" and caller.is_browser else None)
        if token := devices.pair(pairing.code, name, role, caller):
            return answer({"token": token})
        if (invited := devices.role_of(pairing.code)) and role not in (None, invited):
            return refusal(401, Message("other_kind_of_device", kind=Message(f"device_kind_{invited.value}")))
        failures.append((address, time.monotonic()))
        return refusal(401, Message("wrong_code"))

    async def me(request: web.Request) -> web.Response:
        return answer({"host": host, "version": __version__, "device": request[DEVICE].id} | about)

    return [Route("POST", "/api/v1/pair", pair, None), Route("GET", "/api/v1/me", me, READERS)]


def _caller(request: web.Request, name: str) -> Caller:
    # A browser adds these headers by itself. Not Sec-Fetch-Mode, which Node's fetch sends too.
    is_browser = "Origin" in request.headers or "Sec-Fetch-Site" in request.headers or is_browsers_name(name)
    own_address = request.get_extra_info("sockname")
    return Caller(is_browser, own_address[1] if own_address else None, token_of(request))


def _address(request: web.Request) -> str:
    """Counted apart, so that a stranger's guesses do not lock the owner out. Only a local proxy is believed."""
    remote = request.remote or ""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded[:64] if forwarded and remote in ("127.0.0.1", "::1") else remote
