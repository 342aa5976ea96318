"""The dashboard's routes for WSL distributions."""

import asyncio

from aiohttp import web

from tray_monitor.collector.disconnecting import disconnect
from tray_monitor.collector.monitor import Monitor
from tray_monitor.registration.connection import with_last_notes
from tray_monitor.web.guard import AT_THE_PC, Route, answer
from tray_monitor.wsl import connections


def wsl_routes(monitor: Monitor) -> list[Route]:
    home = monitor.home

    async def listing(request: web.Request) -> web.Response:
        return answer({"distributions": await asyncio.to_thread(connections.offers, home)})

    async def change(request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if request.match_info["change"] == "connect":
            results = await asyncio.to_thread(connections.install, home, name)
        else:
            results = with_last_notes(
                *await asyncio.to_thread(disconnect, home, lambda: connections.uninstall(home, name))
            )
        monitor.alerting.announce(())
        return answer({"distributions": await asyncio.to_thread(connections.offers, home), "agents": results})

    return [
        Route("GET", "/api/v1/wsl", listing, AT_THE_PC),
        Route("POST", "/api/v1/wsl/{name}/{change:connect|disconnect}", change, AT_THE_PC),
    ]
