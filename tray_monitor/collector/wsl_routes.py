"""The dashboard's routes for WSL distributions."""

import asyncio

from aiohttp import web

from tray_monitor.collector.monitor import Monitor
from tray_monitor.web.guard import AT_THE_PC, Route, answer
from tray_monitor.wsl import connections


def wsl_routes(monitor: Monitor) -> list[Route]:
    home = monitor.home

    async def listing(request: web.Request) -> web.Response:
        return answer({"distributions": await asyncio.to_thread(connections.offers, home)})

    async def change(request: web.Request) -> web.Response:
        act = connections.install if request.match_info["change"] == "connect" else connections.uninstall
        results = await asyncio.to_thread(act, home, request.match_info["name"])
        monitor.alerting.announce(())
        return answer({"distributions": await asyncio.to_thread(connections.offers, home), "agents": results})

    return [
        Route("GET", "/api/v1/wsl", listing, AT_THE_PC),
        Route("POST", "/api/v1/wsl/{name}/{change:connect|disconnect}", change, AT_THE_PC),
    ]
