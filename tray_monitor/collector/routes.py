"""The routes that only the collector has: the hook's, and those that commands use."""

from collections.abc import Callable

import msgspec
from aiohttp import web

from tray_monitor.collector.answering.service import Answering
from tray_monitor.collector.listener import Listener
from tray_monitor.collector.monitor import Monitor
from tray_monitor.hook.endpoint import HOOK_PATH
from tray_monitor.store.devices import Role
from tray_monitor.web.guard import AT_THE_PC, Route, read_body, refusal


class _Reveal(msgspec.Struct):
    key: str | None = None


def collector_routes(
    monitor: Monitor, listener: Listener, answering: Answering, quit: Callable[[], None]
) -> list[Route]:
    async def hook(request: web.Request) -> web.StreamResponse:
        envelope, endpoint = await request.read(), listener.endpoint
        if not await monitor.take(envelope):
            return refusal(503, "The event could not be stored.")
        if waiting := await answering.desk.open_once_applied(envelope):
            return await answering.hold_hook(request, endpoint, waiting)
        return web.Response(body=endpoint.stored_reply)

    async def diagnostics(request: web.Request) -> web.Response:
        intake = monitor.intake
        return web.json_response(
            {
                "probes": list(intake.interpreter.probes),
                "unusable": intake.interpreter.unusable,
                "lost": intake.backlog.lost,
                "paused_until_us": monitor.alerting.paused_until_us,
                "desktop": monitor.alerting.frontend is not None,
            }
        )

    async def reveal(request: web.Request) -> web.Response:
        key = (await read_body(request, _Reveal)).key
        if frontend := monitor.alerting.frontend:
            frontend.reveal(key)
        return web.json_response({"desktop": frontend is not None})

    async def stop(request: web.Request) -> web.Response:
        quit()
        return web.json_response({})

    async def link(request: web.Request) -> web.Response:
        return web.json_response({"link": listener.dashboard_link(None)})

    return [
        Route("POST", HOOK_PATH, hook, {Role.HOOK}),
        Route("GET", "/api/v1/diagnostics", diagnostics, {Role.COMMAND}),
        Route("POST", "/api/v1/reveal", reveal, {Role.COMMAND}),
        Route("POST", "/api/v1/link", link, {Role.COMMAND}),
        Route("POST", "/api/v1/quit", stop, AT_THE_PC),
    ]
