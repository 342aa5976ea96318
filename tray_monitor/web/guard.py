"""Checks every request, and words every answer. Loopback proves nothing: any program or web page can send to it."""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from tray_monitor.core.messages import Message, UserError
from tray_monitor.store.database import Damaged, StoreError, store_failure
from tray_monitor.store.devices import Device, Role
from tray_monitor.text import Language, encode_json, language_of
from tray_monitor.web.connection_limits import LimitedServer

log = logging.getLogger(__name__)

AT_THE_PC = frozenset({Role.OWNER, Role.COMMAND})
READERS = AT_THE_PC | {Role.VIEWER, Role.MACHINE}
DEVICE = web.RequestKey("device", Device)
# Of the request being handled. A program that sends no Accept-Language gets English.
LANGUAGE = ContextVar[Language]("language", default="en")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}
# msgspec says what is wrong only in an English sentence.
_SHAPE_FAULTS = {
    "field_missing": r"^Object missing required field `(?P<field>[^`]*)`",
    "field_unknown": r"^Object contains unknown field `(?P<field>[^`]*)`",
    "field_too_long": r"^Expected `\w+` of length <= (?P<limit>\d+) - at `\$\.(?P<field>.*)`",
    "field_wrong": r" - at `\$\.(?P<field>[^`]*)`$",
}

Body = TypeVar("Body")


class Route(NamedTuple):
    method: str
    path: str
    handler: Handler
    roles: Collection[Role] | None  # None lets anyone in.


def refusal(status: int, message: Message, headers: dict[str, str] | None = None) -> web.Response:
    return answer({"error": message, "code": message.code}, status, headers)


def answer(document: object = None, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    """Make a JSON response. Each message in the document becomes a sentence in the request's language."""
    body = encode_json(document or {}, LANGUAGE.get())
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


async def read_body(request: web.Request, shape: type[Body]) -> Body:
    try:
        return msgspec.json.decode(await request.read() or b"{}", type=shape)
    except msgspec.ValidationError as error:
        raise _wrong_shape(error) from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError("body_not_json") from error


def read_query(request: web.Request, shape: type[Body]) -> Body:
    try:
        return msgspec.convert(dict(request.query), shape, strict=False)
    except msgspec.ValidationError as error:
        raise _wrong_shape(error) from error


def _wrong_shape(error: msgspec.ValidationError) -> UserError:
    for code, pattern in _SHAPE_FAULTS.items():
        if found := re.search(pattern, str(error)):
            return UserError(code, **found.groupdict())
    return UserError("request_wrong")


def token_of(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" and token.isascii() else ""


def is_loopback_host(host: str, port: int) -> bool:
    return host in (f"127.0.0.1:{port}", f"localhost:{port}")


async def guarded_server(
    routes: Sequence[Route],
    identify: Callable[[str], Device | None],
    *,
    max_body_bytes: int,
    is_own_host: Callable[[str], bool] | None = None,
    allows: Callable[[str], bool] = lambda device: True,
    max_waiting: int = 384,
    on_error: Callable[[BaseException | None], None] = lambda error: None,
) -> LimitedServer:
    """Make a server that refuses another host's name (DNS rebinding), another site's page, and a token's wrong role.

    Without `is_own_host`, a proxy may stand in front. `allows` says whether a device may make another request now.
    `on_error` hears what lay behind a refusal, since a page may be the first to meet damage in the database.
    """
    server = LimitedServer(max_waiting)
    roles_of: dict[object, Collection[Role] | None] = {}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        LANGUAGE.set(language_of(request.headers.get("Accept-Language", "")))
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if is_own_host and not is_own_host(host):
            return refusal(403, Message("unknown_host"))
        hosts = (host,) if is_own_host else (host, request.headers.get("X-Forwarded-Host"))
        if origin is not None and origin.partition("://")[2] not in hosts:
            return refusal(403, Message("other_site"))
        try:
            roles = roles_of.get(request.match_info.route, READERS)
            if roles is not None:
                device = identify(token_of(request))
                if device is None:
                    return refusal(401, Message("token_refused"), {"WWW-Authenticate": "Bearer"})
                if device.role not in roles:
                    return refusal(403, Message("token_not_allowed"))
                if not allows(device.id):
                    return refusal(429, Message("too_many_requests"), {"Retry-After": "1"})
                request[DEVICE] = device
            if request.body_exists:
                await request.read()  # The handler finds it ready.
            with server.handling(request):
                return await handler(request)
        except Damaged as error:
            on_error(error.__cause__)
            return refusal(503, error.message)
        except UserError as error:
            return refusal(400, error.message)
        except StoreError as error:
            on_error(error)
            log.error("The database failed: %s", error)
            return refusal(503, store_failure(error))
        except web.HTTPNotFound:
            return refusal(404, Message("no_such_route"))
        except web.HTTPMethodNotAllowed as error:
            return refusal(405, Message("method_not_allowed", method=request.method), {"Allow": error.headers["Allow"]})
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, Message("body_too_large", limit=max_body_bytes))

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        device = request.get(DEVICE)
        if device is None or device.role is not Role.HOOK:
            response.headers.update(_HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")

    application = web.Application(middlewares=[guard], client_max_size=max_body_bytes)
    application.on_response_prepare.append(add_headers)
    for route in routes:
        roles_of[application.router.add_route(route.method, route.path, route.handler)] = route.roles
    await server.start(application)
    return server
