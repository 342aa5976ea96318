"""Loopback is not authentication: any program, and any web page, can send to it."""

import hmac
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware


def refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)


def loopback_guard(port: Callable[[], int], token_for: Callable[[str], str]) -> Middleware:
    """Refuses another host's name (DNS rebinding), another site's page, and a request without its path's token."""

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        headers = request.headers
        host = headers.get("Host")
        if host not in (f"127.0.0.1:{port()}", f"localhost:{port()}"):
            return refusal(403, "Unknown host name.")
        if headers.get("Origin") not in (None, f"http://{host}"):
            return refusal(403, "Requests from other sites are refused.")
        offered = headers.get("Authorization", "")
        if not (offered.isascii() and hmac.compare_digest(offered, f"Bearer {token_for(request.path)}")):
            return refusal(401, "The token is missing or wrong.")
        return await handler(request)

    return guard
